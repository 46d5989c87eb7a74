"""Finds and checks the topics of a run, and creates those of its own that are missing."""

import logging
from collections.abc import Mapping
from contextlib import suppress

from stream_dedup.kafka.cluster import own_topics
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.cluster.own_topics import OwnTopic
from stream_dedup.kafka.cluster.topics import Topic, Topics
from stream_dedup.kafka.failures import Denied
from stream_dedup.settings.kafka import PROBES, REPARTITION

log = logging.getLogger(__name__)


def set_up(
    cluster: Cluster, division: Division, window_ms: int, between: Mapping[str, OwnTopic]
) -> Topics:
    """`between` are the topics between the tasks, by their endings."""
    settings = cluster.settings
    matched = cluster.follow_patterns()
    inputs = {name: cluster.require(name) for name in settings.input_names} | matched
    outputs = [cluster.with_settings(cluster.require(name)) for name in settings.verdict_topics]
    existing = cluster.find(settings.changelog_topic)
    division = fitted(division, list(inputs.values()), existing)
    own = [own_topics.changelog(settings.changelog_topic, division, window_ms)]
    if existing:  # first, so that a worker which is refused leaves no topics behind
        own[0].check(existing)
        if division.by == "nothing" and existing.partitions > 1:
            _require_undivided(cluster, division, existing)

    own.append(own_topics.dead_letters(settings.dead_letter_topic))
    own += between.values()
    if settings.counts_topic:
        own.append(own_topics.counts(settings.counts_topic, outputs[0].partitions))
    cluster.create([each for each in own if not cluster.find(each.name)])
    changelog, letters, *rest = found = [cluster.once_known(each.name) for each in own]
    internal = dict(zip(between, rest, strict=False))
    counts = rest[-1] if settings.counts_topic else None

    for each, topic in zip(own, found, strict=True):
        if doubt := each.check(topic):
            log.warning("%s", doubt)
    written = outputs[0], outputs[-1], changelog, letters
    return Topics(inputs, *written, division, counts, frozenset(matched), internal)


def _require_undivided(cluster: Cluster, division: Division, changelog: Topic) -> None:
    """A group that has just begun has no commit yet to say what it was made with."""
    for ending, flag in (
        () if cluster.is_embedded else ((REPARTITION, "--tasks"), (PROBES, "--shards"))
    ):
        with suppress(Denied):  # a worker of such a group would have the right
            if cluster.find(cluster.settings.group_id + ending):
                division.require_same(f"{flag} {changelog.partitions - 1}", changelog.name)


def fitted(division: Division, inputs: list[Topic], changelog: Topic | None) -> Division:
    partitions = {topic.name: topic.partitions for topic in inputs}
    return division.fitted(partitions, changelog.partitions if changelog else None)
