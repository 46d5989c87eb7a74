"""The records of the counts topic."""

import msgspec

from stream_dedup.engine.engine import Decision
from stream_dedup.formats.shown import summary_shown
from stream_dedup.kafka.output.producing import BY_KEY, Outgoing


def count_records(topic: str, decision: Decision, scope_parts: int) -> Outgoing:
    values = [msgspec.json.encode(summary_shown(each, scope_parts)) for each in decision.summaries]
    names = [*(each.name for each in decision.summaries), *decision.ended]
    tombstones = [None] * len(decision.ended)
    return Outgoing.of(topic, [*values, *tombstones], list(map(str.encode, names)), BY_KEY)
