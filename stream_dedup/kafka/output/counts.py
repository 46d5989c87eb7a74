"""The records of the counts topic."""

from collections.abc import Iterator

import msgspec

from stream_dedup.engine.engine import Decision
from stream_dedup.formats.shown import summary_shown
from stream_dedup.kafka.output.publisher import OutputRecord

_BY_KEY, _NOW = -1, 0  # as librdkafka takes a partition and a timestamp


def count_records(topic: str, decision: Decision, scope_parts: int) -> Iterator[OutputRecord]:
    for summary in decision.summaries:
        value = msgspec.json.encode(summary_shown(summary, scope_parts))
        yield topic, value, summary.name.encode(), _BY_KEY, _NOW, None
    for name in decision.ended:
        yield topic, None, name.encode(), _BY_KEY, _NOW, None
