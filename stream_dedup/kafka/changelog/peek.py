"""Learns how a changelog was last written, before a worker with other settings joins the group."""

import time
from collections.abc import Sequence
from contextlib import closing

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, TopicPartition
from msgspec.structs import replace

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.changelog.commit import Commit
from stream_dedup.kafka.changelog.records import Assembler
from stream_dedup.kafka.changelog.replica import NEW_INDEX
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Topic
from stream_dedup.kafka.failures import stop_if_unreadable
from stream_dedup.kafka.job import Job
from stream_dedup.settings.stored import version_for
from stream_dedup.sketch.recipe import RECIPE_VERSION

_PATIENCE_S = 15  # without a record
_POLL_S = 0.1
_FIRST_REACH, _GROWTH = 8, 16  # in offsets before the end


def last_commits(cluster: Cluster, clients: Clients, changelog: Topic) -> list[Commit]:
    """The last whole commit of each partition that has one, without its originals.

    Joins no group and writes nothing. Raises BrokerError rather than guess, and StateError for a
    record that is not ours.
    """
    ends, reach, found = cluster.used_partitions(changelog), _FIRST_REACH, dict[int, Commit]()
    if not ends:
        return []
    with closing(clients.reader()) as reader:
        while ends:
            starts = {number: max(end - reach, 0) for number, end in ends.items()}
            found |= _last_from(reader, changelog.name, starts)
            ends = {n: end for n, end in ends.items() if starts[n] and n not in found}
            reach *= _GROWTH
    return list(found.values())


def version_after(job: Job, commits: Sequence[Commit]) -> int:
    """Of the oldest recipe that a task would have. Raises SettingsError if any cannot go on."""
    versions = [RECIPE_VERSION]
    for commit in commits:
        job.division.require_same(commit.division, "the changelog")
        stored = commit.recipe, commit.changes.ledger
        versions.append(version_for(job.config, *stored, "the changelog", NEW_INDEX))
    return min(versions)


def _last_from(reader: Consumer, topic: str, starts: dict[int, int]) -> dict[int, Commit]:
    found: dict[int, Commit] = {}
    unread, heard_at = _assigned(reader, topic, starts), time.monotonic()
    while unread:
        if time.monotonic() - heard_at > _PATIENCE_S:
            raise BrokerError(f"cannot learn the settings of {topic}: its records did not arrive")
        if (message := reader.poll(_POLL_S)) is None:
            continue
        error, partition = message.error(), message.partition() or 0
        if error is None and (assembler := unread.get(partition)):
            written, heard_at = (
                assembler.add(message.offset() or 0, message.value()),
                time.monotonic(),
            )
            if written and isinstance(commit := written.commit, Commit):
                found[partition] = replace(
                    commit, changes=replace(commit.changes, records=b"", postings=b"")
                )
        elif error and error.code() == KafkaError._PARTITION_EOF:
            unread.pop(partition, None)
        elif error and error.code() == KafkaError._AUTO_OFFSET_RESET:  # it has been trimmed
            starts = {n: starts[n] for n in unread} | {partition: OFFSET_BEGINNING}
            unread = _assigned(reader, topic, starts)
        elif error and error.code() != KafkaError.GROUP_AUTHORIZATION_FAILED:  # it needs no group
            stop_if_unreadable(error, topic)
    return found


def _assigned(reader: Consumer, topic: str, starts: dict[int, int]) -> dict[int, Assembler]:
    reader.assign([TopicPartition(topic, *each) for each in starts.items()])
    return {number: Assembler(topic, term=0) for number in starts}
