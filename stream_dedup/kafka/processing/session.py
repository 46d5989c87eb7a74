"""Runs a worker, does the chores between its steps, and replaces it when a topic changes."""

import logging
import threading
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from functools import partial

from stream_dedup.engine.known import KnownLists
from stream_dedup.errors import BrokerError, SettingsError
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Partition, Topics
from stream_dedup.kafka.cluster.watch import ClusterWatch
from stream_dedup.kafka.failures import Denied, Displaced
from stream_dedup.kafka.group.membership import Membership
from stream_dedup.kafka.input.fetcher import Fetcher
from stream_dedup.kafka.input.limits import InputLimits
from stream_dedup.kafka.input.partition_group import PartitionGroup
from stream_dedup.kafka.input.preload import read_preload
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.layouts import layout_of, topics_of
from stream_dedup.kafka.processing.capacity import Budgets
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.finish import Finish
from stream_dedup.kafka.processing.live_index import LiveIndex
from stream_dedup.kafka.processing.local_indexes import LocalIndexes
from stream_dedup.kafka.processing.tagger import Tagger
from stream_dedup.kafka.processing.worker import Worker
from stream_dedup.kafka.takeover.old_group import OldGroup
from stream_dedup.monitor.observer import Observer
from stream_dedup.store.disk.directory import StateDirectory

log = logging.getLogger(__name__)

_REREAD_WAIT_S = 1
_TRIM_EVERY_S = 2


@dataclass
class Session:
    job: Job
    clients: Clients
    cluster: Cluster
    decoder: ValueDecoder
    directory: StateDirectory
    observer: Observer
    stop: threading.Event
    known: KnownLists
    live: LiveIndex | None
    _trimmed: dict[Partition, int] = field(default_factory=dict)
    _trimmed_at: float = 0

    def run(self, topics: Topics, budgets: Budgets) -> None:
        settings, kind = self.job.kafka, layout_of(topics.division)
        indexes = LocalIndexes(self.job, topics.division, self.directory, budgets, self.known)
        finish = Finish(self.clients, settings, topics) if settings.exit_at_end else None
        seats = topics.internal[kind.seats] if kind.seats else topics.changelog
        group = self.clients, seats.name, topics.division, settings.replicas
        with (
            closing(Membership(*group)) as member,
            closing(ClusterWatch(self.cluster, topics, self.observer.connected)) as watch,
        ):
            is_done = False
            while not is_done:
                known = watch.topics
                if finish:
                    finish.follow(known)
                # New clients too, as librdkafka keeps what it knew of a topic that has gone.
                with ExitStack() as resources:
                    inputs = partial(self._inputs, resources, kind.readers)
                    reader = inputs(PartitionGroup, len(known.input_partitions))
                    context = self._context(watch, member, reader, finish, resources)
                    worker = Worker(kind(self.job, context, inputs), indexes, self.stop)
                    watch.look_further = worker.layout.look
                    with closing(worker):
                        is_done = self._work(worker, watch, finish)
                        if not watch.has_lost(known):  # else no batch can commit
                            worker.drain()
                        if is_done:
                            member.leave()
                            worker.level()
                        worker.report()
                        self._trim(worker)

    def _inputs(
        self, resources: ExitStack, readers: int, kind: type[PartitionGroup], partitions: int
    ) -> PartitionGroup:
        memory_bytes = self.job.config.memory_bytes // readers
        limits = InputLimits.within(memory_bytes, self.cluster.brokers, partitions)
        return kind(resources.enter_context(closing(Fetcher(self.clients, limits))), limits)

    def _context(
        self,
        watch: ClusterWatch,
        member: Membership,
        inputs: PartitionGroup,
        finish: Finish | None,
        resources: ExitStack,
    ) -> TaskContext:
        job, topics = self.job, watch.topics
        has_summaries = topics.counts is not None
        predecessor = OldGroup(self.clients, self.directory.path, has_summaries=has_summaries)
        return TaskContext(
            clients=self.clients,
            topics=topics,
            member=member,
            inputs=inputs,
            processor=Tagger(job, topics, self.decoder),
            observer=self.observer,
            transactional=job.kafka.transactional,
            obstacle=lambda: watch.obstacle,
            live=self.live,
            preload=partial(read_preload, job) if job.kafka.preload else None,
            old_group=job.kafka.take_over_from,
            predecessor=resources.enter_context(closing(predecessor)),
            follows_patterns=bool(job.kafka.input_patterns),
            has_lost_input=partial(watch.has_lost, topics),
            confirm_topics=partial(watch.confirm, topics),
            ends=finish.ends if finish else None,
        )

    def _work(self, worker: Worker, watch: ClusterWatch, finish: Finish | None) -> bool:
        """Returns true when it is time to exit, and false when the tasks must start afresh."""
        known, self._trimmed = watch.topics, {}
        while not self.stop.is_set() and not (finish and finish.is_reached_by(worker)):
            try:
                worker.step()
            except Displaced as partition:
                log.warning("%s no longer has our offset; taking up the tasks afresh", partition)
                self._reread(watch)
                return False
            except Denied:
                worker.close()
                # Under --exit-at-end, going on would report success with records unread.
                if known.matched and not finish and self._reread(watch) and watch.has_lost(known):
                    return False
                raise
            if time.monotonic() - self._trimmed_at > _TRIM_EVERY_S:
                self._trim(worker)
            is_suspect, worker.has_been_rejected = worker.has_been_rejected, False
            if (watch.has_changed() or is_suspect) and self._reread(watch):
                log.warning("a topic has changed; taking up the tasks afresh")
                return False
        return True

    def _trim(self, worker: Worker) -> None:
        spent = {each: at for task in worker.tasks.values() for each, at in task.spent.items()}
        moved = {each: at for each, at in spent.items() if at > self._trimmed.get(each, 0)}
        self.cluster.trim(moved)
        self._trimmed, self._trimmed_at = spent, time.monotonic()

    def _reread(self, watch: ClusterWatch) -> bool:
        """Returns whether the topics or their limits differ from those known."""
        known = watch.topics
        try:
            watch.follow(topics_of(self.cluster, self.job, known.division))
        except SettingsError as error:  # it is the topic that has changed
            raise BrokerError(str(error)) from None
        except BrokerError:
            if not watch.obstacle:
                raise
            self.stop.wait(_REREAD_WAIT_S)
        return watch.topics != known
