"""The part of an original that changes. An original has none until it is first copied."""

from collections.abc import Mapping
from typing import NamedTuple

import msgspec

from stream_dedup.engine.authors import Authors
from stream_dedup.engine.batch import NO_TIME


class Counted(NamedTuple):
    """Offsets in one log. Persisted."""

    last: int = -1
    last_allowed: int = -1


class Tally(msgspec.Struct, array_like=True, gc=False):
    """Persisted. It has only what its policy reads."""

    copies: int = 0
    logs: dict[int, Counted] | None = None  # by source, so that a replay is not counted again
    last_ms: int = NO_TIME
    # Of a summary: its key, and the index key under which other originals may share that.
    name: str = ""
    id_key: int = 0
    authors: Authors | None = None

    def count(self, source: int, offset: int, allow: int) -> bool:
        """Takes a copy from a place in a log, or from source 0. Returns whether it is allowed."""
        counted = self.logs.get(source, Counted()) if self.logs else Counted()
        if offset <= counted.last:
            return offset <= counted.last_allowed
        self.copies += 1
        is_allowed = self.copies < allow
        if source:
            self.logs = self.logs or {}
            self.logs[source] = Counted(offset, offset if is_allowed else counted.last_allowed)
        return is_allowed


_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Tally).decode


def encoded(tallies: Mapping[int, Tally]) -> dict[int, bytes]:
    return dict(zip(tallies, map(_encode, tallies.values()), strict=True))


def decoded(stored: Mapping[int, bytes]) -> dict[int, Tally]:
    return dict(zip(stored, map(_decode, stored.values()), strict=True))
