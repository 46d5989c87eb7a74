"""Runs a worker, does the chores between its steps, and replaces it when a topic changes."""

import logging
import threading
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial

from stream_dedup.engine.known import KnownList
from stream_dedup.errors import BrokerError
from stream_dedup.formats.values import ValueDecoder
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.membership import Membership
from stream_dedup.kafka.cluster.patterns import no_match
from stream_dedup.kafka.cluster.topics import Partition, Topics
from stream_dedup.kafka.cluster.watch import ClusterWatch
from stream_dedup.kafka.failures import Denied, Displaced
from stream_dedup.kafka.input import offsets
from stream_dedup.kafka.input.fetcher import Fetcher
from stream_dedup.kafka.input.limits import InputLimits
from stream_dedup.kafka.input.partition_group import PartitionGroup
from stream_dedup.kafka.input.preload import read_preload
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.live_index import LiveIndex
from stream_dedup.kafka.processing.tagger import Tagger
from stream_dedup.kafka.processing.worker import Worker
from stream_dedup.monitor.observer import Observer
from stream_dedup.store.budget import Budget
from stream_dedup.store.directory import StateDirectory

log = logging.getLogger(__name__)

_REREAD_WAIT_S = 1


@dataclass
class Session:
    job: Job
    clients: Clients
    cluster: Cluster
    decoder: ValueDecoder
    directory: StateDirectory
    observer: Observer
    stop: threading.Event
    known: KnownList | None
    live: LiveIndex | None

    def run(self, topics: Topics, budget: Budget) -> None:
        with ExitStack() as resources:
            inputs = self._inputs(topics)
            resources.callback(lambda: inputs.fetcher.close())
            ends = self._ends(inputs, topics) if self.job.kafka.exit_at_end else None
            member = Membership(self.clients, topics.changelog.name)
            resources.callback(member.close)
            watch = ClusterWatch(self.cluster, topics, self.observer.connected)
            resources.callback(watch.close)

            while True:
                known = watch.topics
                awaited = ends and offsets.remaining(ends, topics, known)
                with closing(self._worker(watch, member, inputs, budget)) as worker:
                    is_done = self._work(worker, watch, awaited)
                    if not watch.has_lost(known):  # else no batch can commit
                        worker.drain()
                    worker.report()
                if is_done:
                    return
                # A new client too, as librdkafka keeps what it knew of a topic that has gone.
                inputs.fetcher.close()
                inputs = self._inputs(watch.topics)

    def _ends(self, inputs: PartitionGroup, topics: Topics) -> dict[Partition, int]:
        if not topics.inputs:
            raise BrokerError(f"{no_match(self.job.kafka)}, and --exit-at-end waits for none")
        return offsets.ends(inputs.fetcher.consumer, topics)

    def _inputs(self, topics: Topics) -> PartitionGroup:
        partitions = sum(topic.partitions for topic in topics.inputs.values())
        limits = InputLimits.within(self.job.config.memory_bytes, self.cluster.brokers, partitions)
        return PartitionGroup(Fetcher(self.clients, limits), limits)

    def _worker(
        self, watch: ClusterWatch, member: Membership, inputs: PartitionGroup, budget: Budget
    ) -> Worker:
        job, topics = self.job, watch.topics
        context = TaskContext(
            clients=self.clients,
            topics=topics,
            member=member,
            inputs=inputs,
            tagger=Tagger(job, topics, self.decoder),
            observer=self.observer,
            transactional=job.kafka.transactional,
            obstacle=lambda: watch.obstacle,
            live=self.live,
            preload=partial(read_preload, job) if job.kafka.preload else None,
            old_group=job.kafka.take_over_from,
            follows_patterns=bool(job.kafka.input_patterns),
            has_lost_input=partial(watch.has_lost, topics),
        )

        def open_replica(task: int) -> Replica:
            path, summarises = self.directory.task_path(task), job.kafka.summarises
            return Replica(
                path, job.config, budget, topics.tasks, summarises=summarises, known=self.known
            )

        return Worker(context, open_replica, self.stop)

    def _work(self, worker: Worker, watch: ClusterWatch, ends: dict[Partition, int] | None) -> bool:
        """Returns true when it is time to exit, and false when the tasks must start afresh."""
        trimmed, known = dict[int, int](), watch.topics
        while not self.stop.is_set() and not (ends is not None and worker.has_reached(ends)):
            try:
                worker.step()
            except Displaced as partition:
                log.warning("%s no longer has our offset; taking up the tasks afresh", partition)
                self._reread(watch)
                return False
            except Denied:
                worker.close()
                # Under --exit-at-end, going on would report success with records unread.
                if known.matched and ends is None and self._reread(watch) and watch.has_lost(known):
                    return False
                raise
            for number, task in worker.tasks.items():
                if task.pipeline and task.replica.trim_offset > trimmed.get(number, 0):
                    trimmed[number] = task.replica.trim_offset
                    self.cluster.trim_changelog(number, trimmed[number])
            is_suspect, worker.has_been_rejected = worker.has_been_rejected, False
            if (watch.has_changed() or is_suspect) and self._reread(watch):
                log.warning("a topic has changed; taking up the tasks afresh")
                return False
        return True

    def _reread(self, watch: ClusterWatch) -> bool:
        """Returns whether the topics or their limits differ from those known."""
        known = watch.topics
        try:
            watch.follow(self.cluster.topics(is_keyed=known.is_keyed))
        except BrokerError:
            if not watch.obstacle:
                raise
            self.stop.wait(_REREAD_WAIT_S)
        return watch.topics != known
