"""The records of the counts topic."""

from collections.abc import Iterator

import msgspec

from stream_dedup.engine.batch import LONGEST_ID, SCOPE_SEPARATOR
from stream_dedup.engine.engine import Decision
from stream_dedup.engine.groups.summaries import Summary
from stream_dedup.formats.members import membership
from stream_dedup.formats.scalars import spelled
from stream_dedup.kafka.output.publisher import OutputRecord

_BY_KEY, _NOW = -1, 0  # as librdkafka takes a partition and a timestamp


def count_records(topic: str, decision: Decision, scope_parts: int) -> Iterator[OutputRecord]:
    for summary in decision.summaries:
        yield topic, _value(summary, scope_parts), summary.name.encode(), _BY_KEY, _NOW, None
    for name in decision.ended:
        yield topic, None, name.encode(), _BY_KEY, _NOW, None


def _value(summary: Summary, scope_parts: int) -> bytes:
    """A scope's parts are cut to the length of an id, so that any topic takes the record."""
    parts = summary.scope.split(SCOPE_SEPARATOR, scope_parts - 1)
    scope = [spelled(part)[:LONGEST_ID] or None for part in parts]
    value = {
        "id": summary.id,
        "scope": scope if scope_parts > 1 else scope[0],
        "copies": summary.copies,
        "authors": summary.authors,
        "first_time": summary.first_ms,
        "last_time": summary.last_ms,
    }
    if summary.messages:
        value |= membership(summary.messages, summary.members)
    return msgspec.json.encode(value)
