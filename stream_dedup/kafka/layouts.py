"""The one place that knows the ways of spreading an index by name."""

from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.cluster.setup import set_up
from stream_dedup.kafka.cluster.topics import Topics
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.processing.layout import Layout
from stream_dedup.kafka.repartition.layout import ScopesLayout
from stream_dedup.kafka.shards.layout import ShardsLayout


def layout_of(division: Division) -> type[Layout]:
    return {"tasks": ScopesLayout, "shards": ShardsLayout}.get(division.by, Layout)


def topics_of(cluster: Cluster, job: Job, division: Division) -> Topics:
    """Creates those of its own that are missing."""
    return set_up(cluster, division, job.config.window_ms, layout_of(division).between(job))
