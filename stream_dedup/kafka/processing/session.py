"""Runs a worker, does the chores between its steps, and replaces it when a topic changes."""

import logging
import threading
import time
from contextlib import ExitStack, closing
from dataclasses import dataclass, field, replace
from functools import partial

from stream_dedup.engine.known import KnownLists
from stream_dedup.errors import BrokerError, SettingsError
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.membership import Membership
from stream_dedup.kafka.cluster.setup import set_up
from stream_dedup.kafka.cluster.topics import Partition, Topics
from stream_dedup.kafka.cluster.topology import Topology
from stream_dedup.kafka.cluster.watch import ClusterWatch
from stream_dedup.kafka.failures import Denied, Displaced
from stream_dedup.kafka.input.fetcher import Fetcher
from stream_dedup.kafka.input.limits import InputLimits
from stream_dedup.kafka.input.partition_group import PartitionGroup
from stream_dedup.kafka.input.preload import read_preload
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.processing.assembly import Assembly
from stream_dedup.kafka.processing.capacity import Budgets
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.finish import Finish
from stream_dedup.kafka.processing.live_index import LiveIndex
from stream_dedup.kafka.processing.tagger import Tagger
from stream_dedup.kafka.processing.worker import Worker
from stream_dedup.kafka.repartition.envelopes import Repartitioned
from stream_dedup.kafka.repartition.spreader import Spreader
from stream_dedup.kafka.takeover.old_group import OldGroup
from stream_dedup.monitor.observer import Observer
from stream_dedup.settings.kafka import REPARTITION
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
        settings, manifest = self.job.kafka, self.directory.manifest()
        finish = Finish(self.clients, settings, topics) if settings.exit_at_end else None
        with (
            closing(Membership(self.clients, Topology.of(topics).seats.name)) as member,
            closing(ClusterWatch(self.cluster, topics, self.observer.connected)) as watch,
        ):
            is_done = False
            while not is_done:
                known = watch.topics
                if finish:
                    finish.follow(known)
                # New clients too, as librdkafka keeps what it knew of a topic that has gone.
                with ExitStack() as resources:
                    context, spreading = self._contexts(watch, member, finish, resources)
                    parts = (
                        self.directory.task_path,
                        budgets,
                        self.known,
                        manifest,
                        self.directory.remove_tasks_but,
                    )
                    worker = Worker(Assembly(self.job, context, spreading, *parts), self.stop)
                    resources.callback(worker.close)
                    is_done = self._work(worker, watch, finish)
                    if not watch.has_lost(known):  # else no batch can commit
                        worker.drain()
                    if is_done:
                        worker.level()
                    worker.report()
                    self._trim(worker)

    def _contexts(
        self, watch: ClusterWatch, member: Membership, finish: Finish | None, resources: ExitStack
    ) -> tuple[TaskContext, TaskContext | None]:
        """The second is the spreader's."""
        job, topics = self.job, watch.topics
        repartition = topics.internal.get(REPARTITION)
        memory_bytes = job.config.memory_bytes // (2 if repartition else 1)

        def inputs(kind: type[PartitionGroup], partitions: int) -> PartitionGroup:
            limits = InputLimits.within(memory_bytes, self.cluster.brokers, partitions)
            return kind(resources.enter_context(closing(Fetcher(self.clients, limits))), limits)

        has_summaries = topics.counts is not None
        predecessor = OldGroup(self.clients, self.directory.path, has_summaries=has_summaries)
        context = TaskContext(
            clients=self.clients,
            topics=topics,
            topology=Topology.of(topics),
            member=member,
            inputs=inputs(PartitionGroup, len(topics.input_partitions)),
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
        )
        if not repartition:
            return context, None
        # Each has queues of its own, or a spreader that waits would leave the others no room.
        spreading = replace(
            context,
            processor=Spreader(job, topics, self.decoder),
            preload=None,
            may_read=lambda: watch.has_room,
            stops=finish.ends if finish else None,
        )
        return replace(context, inputs=inputs(Repartitioned, repartition.partitions)), spreading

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
            watch.follow(set_up(self.cluster, known.division))
        except SettingsError as error:  # it is the topic that has changed
            raise BrokerError(str(error)) from None
        except BrokerError:
            if not watch.obstacle:
                raise
            self.stop.wait(_REREAD_WAIT_S)
        return watch.topics != known
