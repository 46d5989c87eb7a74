"""Checks what a new index would start from."""

from collections.abc import Callable, Iterator

from stream_dedup.errors import InputError
from stream_dedup.kafka.changelog.peek import last_commits
from stream_dedup.kafka.check.findings import Finding
from stream_dedup.kafka.cluster import groups
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Topic
from stream_dedup.kafka.failures import Aborted
from stream_dedup.kafka.input.preload import read_preload
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.repartition import leftovers
from stream_dedup.kafka.takeover.fencing import WAITS
from stream_dedup.kafka.takeover.legacy import GONE
from stream_dedup.settings.kafka import CHANGELOG


def check_preload(job: Job, subject: str) -> Iterator[Finding]:
    try:
        first = next(read_preload(job), None)
    except InputError as error:
        yield Finding("failed", subject, str(error))
    else:
        detail = "its first rows can be read" if first else "it has no rows"
        yield Finding("ok" if first else "warning", subject, detail)


def check_old_group(
    clients: Clients, group: str, inputs: list[Topic], subject: str
) -> Iterator[Finding]:
    """A group that still runs is only a warning, since `check` comes before the switch."""
    partitions = [each for topic in inputs for each in topic.all_partitions]
    try:
        stopped = groups.stopped_at(clients, group, partitions)
        leftovers.require_none(clients, group, list(stopped))
    except (groups.StillRunning, Aborted) as error:
        yield Finding("warning", subject, str(error))
        return
    if not stopped:
        raise groups.no_offsets(group)
    detail = f"has stopped, with offsets for {len(stopped)} of {len(partitions)} partition(s)"
    yield Finding("ok" if len(stopped) == len(partitions) else "warning", subject, detail)


def check_old_changelog(
    cluster: Cluster, clients: Clients, group: str, subject: str
) -> Iterator[Finding]:
    if (topic := cluster.find(group + CHANGELOG)) is None:
        yield Finding("warning", subject, GONE)
    elif last_commits(cluster, clients, topic):
        yield Finding("ok", subject, "may Read")
    else:
        yield Finding("warning", subject, "has no commit, so the new index starts empty")


def check_fencing(may_write: Callable[[], bool], subject: str) -> Iterator[Finding]:
    if may_write():
        yield Finding("ok", subject, "may Write")
    else:
        yield Finding("warning", subject, f"without the right Write the take-over {WAITS}")
