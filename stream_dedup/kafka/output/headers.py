"""The headers that carry a verdict."""

from typing import Any

from stream_dedup.engine.verdict import Reason, Verdict, Verdicts
from stream_dedup.kafka.headers import Header, named, pack
from stream_dedup.sketch.columns import ByteColumn, Column

PREFIX = "dedup."


def verdict_headers(verdict: Verdict) -> list[Header]:
    names = "status", "reason", "similar_to", "duplicate_of", "similarity", "copy", "story"
    members = ((name, getattr(verdict, name)) for name in names)
    return [(PREFIX + name, str(each).encode()) for name, each in members if each is not None]


_BY_REASON = ByteColumn.of(
    [pack(verdict_headers(Verdict(r.status, r.name.lower()))) for r in Reason]
)


def batch_headers(verdicts: Verdicts) -> list[Column[Any]]:
    """The same for a batch, as columns that zip into each message's packed headers."""
    count, rows = len(verdicts.reasons), verdicts.duplicate_rows
    members: dict[str, ByteColumn] = {}
    if similar := verdicts.similar_to:
        members["similar_to"] = ByteColumn.of(list(similar.values())).spread(list(similar), count)
    if len(rows):
        members["duplicate_of"] = ByteColumn.of(verdicts.duplicate_of).spread(rows, count)
        written = ByteColumn.of_json(verdicts.similarities.tolist())
        members["similarity"] = written.spread(rows, count)
    if (numbers := verdicts.copy_numbers) is not None:
        written = ByteColumn.of_json(numbers[numbers > 0].tolist())
        members["copy"] = written.spread(rows[numbers > 0], count)
    if verdicts.stories:
        members["story"] = ByteColumn.of(verdicts.stories)
    parts = (part for name, values in members.items() for part in named(PREFIX + name, values))
    return [_BY_REASON[verdicts.reasons], *parts]
