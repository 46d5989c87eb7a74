"""The one place that knows the ways of spreading an index by name."""

from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.processing.layout import Layout
from stream_dedup.kafka.repartition.layout import ScopesLayout
from stream_dedup.kafka.shards.layout import ShardsLayout


def layout_of(division: Division) -> type[Layout]:
    return {"tasks": ScopesLayout, "shards": ShardsLayout}.get(division.by, Layout)
