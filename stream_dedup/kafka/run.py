"""Sets a worker up, runs it until it is stopped or done, and does the chores between its steps."""

import logging
import threading
import time
from collections.abc import Mapping
from contextlib import ExitStack, closing
from dataclasses import dataclass

from stream_dedup.errors import BrokerError, DamagedStateError, SettingsError
from stream_dedup.formats.paths import KEY
from stream_dedup.formats.values import ValueDecoder
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.membership import Membership
from stream_dedup.kafka.cluster.properties import user_properties
from stream_dedup.kafka.cluster.topics import Partition, Topics
from stream_dedup.kafka.failures import Aborted, Displaced
from stream_dedup.kafka.input import offsets
from stream_dedup.kafka.input.partition_group import PartitionGroup
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.tagger import Tagger
from stream_dedup.kafka.processing.worker import Worker
from stream_dedup.monitor.observer import Observer
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.output import Output
from stream_dedup.store.budget import Budget
from stream_dedup.store.directory import StateDirectory

log = logging.getLogger(__name__)

_CHECK_TOPICS_EVERY_S = 10
_CLIENT_BUFFER_BYTES = 64 * 10**6  # librdkafka's queues and the waiting queues


@dataclass(frozen=True)
class Job:
    """Raises SettingsError if the sections do not fit together."""

    config: Config
    fields: Fields
    output: Output
    kafka: KafkaSettings

    def __post_init__(self) -> None:
        self.kafka.require_topics()
        if self.output.drop_duplicates and self.kafka.duplicates_topic:
            raise SettingsError("choose one of --drop-duplicates and --duplicates-topic")
        if self.kafka.forget_tombstones and self.fields.id_field != KEY:
            raise SettingsError(
                "--forget-tombstones needs --id-field @key: a tombstone has no more"
            )


def run(
    job: Job, environment: Mapping[str, str], observer: Observer, stop: threading.Event
) -> None:
    """Returns once `stop` is set, or at the end of the input under `exit_at_end`."""
    clients = Clients(job.kafka, user_properties(job.kafka, environment))
    decoder = ValueDecoder(job.fields, job.config)
    with StateDirectory(job.output.state_dir) as directory:
        is_new = _check_before_connecting(directory, job.config)
        cluster = Cluster(clients, job.kafka)
        topics = cluster.topics(is_keyed=job.config.scope == "key")
        changelog = f"{topics.changelog.name} (id {topics.changelog.id})"
        owner = {"cluster": cluster.id, "group": job.kafka.group_id, "changelog": changelog}
        directory.claim(resolve(job.config)[0], owner)
        try:
            _Session(job, clients, cluster, decoder, directory, observer, stop).run(topics)
        except SettingsError:
            # The changelog has another recipe, and a second try should not find this one here.
            if is_new:
                directory.clear()
            raise


def _check_before_connecting(directory: StateDirectory, config: Config) -> bool:
    """Returns whether the directory is new."""
    try:
        manifest = directory.manifest()
    except DamagedStateError as error:
        log.warning("%s; rebuilding it from the changelog", error)
        directory.clear()
        return True
    if manifest:
        remedy = "another state directory and --group"
        resolve(config)[0].require_same(manifest.recipe, str(directory.path), remedy)
    return manifest is None


@dataclass
class _Session:
    job: Job
    clients: Clients
    cluster: Cluster
    decoder: ValueDecoder
    directory: StateDirectory
    observer: Observer
    stop: threading.Event

    def run(self, topics: Topics) -> None:
        budget = Budget(self.job.config.memory_bytes - _CLIENT_BUFFER_BYTES)
        with ExitStack() as resources:
            reader = resources.enter_context(closing(self.clients.reader()))
            member = resources.enter_context(
                closing(Membership(self.clients, topics.changelog.name))
            )
            inputs = PartitionGroup(reader)
            ends = _ends(inputs, topics) if self.job.kafka.exit_at_end else None
            current: Topics | None = topics
            while current:
                with closing(self._worker(current, member, inputs, budget)) as worker:
                    current = self._work(worker, current, ends)
                    worker.drain()
                    worker.report()

    def _worker(
        self, topics: Topics, member: Membership, inputs: PartitionGroup, budget: Budget
    ) -> Worker:
        job = self.job
        tagger = Tagger(job.kafka, topics, self.decoder, drops=job.output.drop_duplicates)
        context = TaskContext(
            self.clients, topics, member, inputs, tagger, self.observer, job.kafka.transactional
        )

        def open_replica(task: int) -> Replica:
            return Replica(self.directory.task_path(task), job.config, budget, topics.tasks)

        return Worker(context, open_replica, self.stop)

    def _work(
        self, worker: Worker, topics: Topics, ends: dict[Partition, int] | None
    ) -> Topics | None:
        """Returns the topics if they have changed, and None when it is time to exit."""
        check_at, trimmed = time.monotonic() + _CHECK_TOPICS_EVERY_S, dict[int, int]()
        while not self.stop.is_set() and not (ends is not None and worker.has_reached(ends)):
            try:
                worker.step()
            except Displaced as partition:
                log.warning("%s no longer has our offset; taking up the tasks afresh", partition)
                return self.cluster.topics(is_keyed=topics.is_keyed)
            for number, task in worker.tasks.items():
                if task.pipeline and task.replica.trim_offset > trimmed.get(number, 0):
                    trimmed[number] = task.replica.trim_offset
                    self.cluster.trim_changelog(number, trimmed[number])
            if time.monotonic() > check_at:
                if self.cluster.has_changed(topics):
                    log.warning("a topic has changed; taking up the tasks afresh")
                    return self.cluster.topics(is_keyed=topics.is_keyed)
                check_at = time.monotonic() + _CHECK_TOPICS_EVERY_S
        return None


def _ends(inputs: PartitionGroup, topics: Topics) -> dict[Partition, int]:
    """Of the input partitions that hold anything."""
    partitions = [each for task in range(topics.tasks) for each in topics.partitions_of(task)]
    try:
        spans = {each: offsets.watermarks(inputs.consumer, each) for each in partitions}
    except Aborted as error:
        raise BrokerError(str(error)) from None
    return {partition: end for partition, (first, end) in spans.items() if end > first}
