"""The part of an original that changes. An original has none until it is first copied."""

from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import msgspec
import numpy as np

from stream_dedup.engine.batch import NO_TIME

_LISTED = 256  # as many bytes as the registers take
_REGISTERS = 2048  # the standard error is 0.83 / sqrt of this, or 1.8%
_RANK_BITS = 53  # what is left of a hash beside its register


class Authors(msgspec.Struct, array_like=True, gc=False):
    """Counts distinct authors in 2 KB. `seen` lists hashes, and later is a HyperLogLog. Persisted.

    The count then rises by the inverse of the chance that a new author raises a register (Cohen's
    historic inverse probability), so it never falls, and has no seam where the list ends.
    """

    count: float = 0
    seen: bytes = b""

    def add(self, author: int) -> None:
        """0 is no author."""
        if not author:
            return
        if self.count > _LISTED:
            place, rank = _register_of(author)
            if rank > self.seen[place]:
                self.count += _REGISTERS / float((0.5 ** np.frombuffer(self.seen, np.uint8)).sum())
                self.seen = self.seen[:place] + bytes([rank]) + self.seen[place + 1 :]
        elif (written := author.to_bytes(8, "little")) not in self.seen:
            self.count, self.seen = self.count + 1, self.seen + written
            if self.count > _LISTED:
                self.seen = _registers(np.frombuffer(self.seen, "<u8").tolist())


def _register_of(author: int) -> tuple[int, int]:
    rest, place = divmod(author, _REGISTERS)
    return place, _RANK_BITS + 1 - rest.bit_length()


def _registers(authors: Iterable[int]) -> bytes:
    registers = bytearray(_REGISTERS)
    for place, rank in map(_register_of, authors):
        registers[place] = max(registers[place], rank)
    return bytes(registers)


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


def may_count(author: int) -> Callable[[bytes], bool]:
    """False of a stored tally only if this author is not among its own. It decodes nothing."""
    written = author.to_bytes(8, "little")
    return lambda stored: written in stored or len(stored) > _REGISTERS


def encoded(tallies: Mapping[int, Tally]) -> dict[int, bytes]:
    return dict(zip(tallies, map(_encode, tallies.values()), strict=True))


def decoded(stored: Mapping[int, bytes]) -> dict[int, Tally]:
    return dict(zip(stored, map(_decode, stored.values()), strict=True))
