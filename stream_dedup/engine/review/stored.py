"""A stored original as a plain object, for those who ask about a few and cannot wait for NumPy."""

import struct
from collections import namedtuple
from typing import Any, NamedTuple, Self

import numpy as np

from stream_dedup.engine.groups.rows import member_key
from stream_dedup.engine.index.records import (
    HAS_FIELDS,
    HAS_NOTES,
    HAS_TEXT,
    HEADER,
    RULING,
    Details,
    details_of,
)
from stream_dedup.engine.verdict import Reason

_Header: Any = namedtuple("_Header", HEADER.names or ())  # type: ignore[misc]
_STORY_ID_LENGTH = struct.Struct("<8xH")  # see native/judge/story.h


class Stored(NamedTuple):
    number: int
    id: str
    key: bytes  # of its id in its scope
    time_ms: int
    reading: tuple[int, ...]  # equal in a replay or a renewal
    is_empty: bool
    text: str | None
    details: Details
    reason: Reason | None  # a record without text does not say
    similar: int  # the number of the original that it changes
    story: str | None  # None if it is the first of its own

    @classmethod
    def of(cls, number: int, record: bytes) -> Self:
        """Any text must be in the record."""
        header, lengths, id_at, trailer_at = _layout(record)
        text_length, details_length, _, notes_length = lengths
        notes_at = trailer_at + 8 * header.trailer_length
        notes, text_at = record[notes_at:][:notes_length], notes_at + _padded(notes_length)
        story, has_text = notes[: -RULING.size], header.flags & HAS_TEXT
        similar, reason = divmod(RULING.unpack(notes[-RULING.size :])[0] if notes else 0, 256)
        text = record[text_at : text_at + text_length].decode(errors="surrogatepass")
        return cls(
            number,
            record[id_at : id_at + header.id_length].decode(),
            member_key(header.id_hash, header.scope),
            header.time_ms,
            (header.source, header.offset, header.fingerprint, header.scope, header.time_ms),
            is_empty=not header.size,
            text=text if has_text else None,
            details=details_of(record[text_at + text_length :][:details_length]),
            reason=Reason(reason) if has_text else None,
            similar=similar,
            story=story[-_STORY_ID_LENGTH.unpack_from(story)[0] :].decode() if story else None,
        )

    def after(self, earlier: object) -> Self:
        """A replay stores an original again, and the first reading has its verdict."""
        if isinstance(earlier, Stored) and earlier.reading == self.reading and self.reading[0]:
            return self._replace(reason=earlier.reason, similar=earlier.similar)
        return self


def hashes_in(record: bytes) -> tuple[int, int]:
    """Of its id and its author. A blank has neither, and 0 is none."""
    header, _, _, trailer_at = _layout(record)
    has_author = header.trailer_length > bool(header.flags & HAS_FIELDS)
    return header.id_hash, int.from_bytes(
        record[trailer_at : trailer_at + 8 * has_author], "little"
    )


def _layout(record: bytes) -> tuple[Any, tuple[int, ...], int, int]:
    """Its header, the lengths of its four parts, and where its id and its trailer start."""
    header: Any = _Header._make(np.frombuffer(record, HEADER, 1).item())
    parts = 3 + bool(header.flags & HAS_NOTES) if header.flags & HAS_TEXT else 0
    lengths = struct.unpack_from(f"<{parts}I", record, HEADER.itemsize) + (0,) * (4 - parts)
    id_at = HEADER.itemsize + 4 * (parts + header.sample_length + header.fact_count)
    return header, lengths, id_at, id_at + _padded(header.id_length)


def _padded(length: int) -> int:
    return -(-length // 4) * 4
