"""A stored original as a plain object, for those who ask about a few."""

from typing import NamedTuple

from stream_dedup.engine.groups.roster import member_key
from stream_dedup.engine.index.records import HAS_TEXT, Details, ruling_in, story_in, unpacked
from stream_dedup.engine.verdict import Reason

_READING = ["source", "offset", "fingerprint", "scope", "time_ms"]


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

    def after(self, earlier: object) -> "Stored":
        """A replay stores an original again, and the first reading has its verdict."""
        if isinstance(earlier, Stored) and earlier.reading == self.reading and self.reading[0]:
            return self._replace(reason=earlier.reason, similar=earlier.similar)
        return self


def stored_in(records: bytes, numbers: list[int]) -> list[Stored]:
    """The records must have their texts in them."""
    parts, found = unpacked(records, len(numbers)), []
    headers = parts.headers[["id_hash", "scope", "time_ms", "size", "flags"]].tolist()
    columns = numbers, parts.ids.as_bytes(), headers, parts.headers[_READING].tolist()
    for row, (number, id, header, reading) in enumerate(zip(*columns, strict=True)):
        hashed_id, scope, time_ms, size, flags = header
        notes, has_text = parts.notes[row] if parts.notes else b"", flags & HAS_TEXT
        similar, reason = ruling_in(notes)
        stored = Stored(
            number,
            id.decode(),
            member_key(hashed_id, scope),
            time_ms,
            reading,
            is_empty=not size,
            text=parts.texts[row].decode(errors="surrogatepass") if has_text else None,
            details=parts.details[row] if parts.details else Details(),
            reason=Reason(reason) if has_text else None,
            similar=similar,
            story=story_in(notes),
        )
        found.append(stored)
    return found
