"""The tasks of `--tasks`: deciders, and the spreader that feeds them."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

from stream_dedup.engine.batch import Batch
from stream_dedup.errors import BrokerError
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.groups import SPREAD_TO
from stream_dedup.kafka.cluster.own_topics import OwnTopic, relay
from stream_dedup.kafka.cluster.topics import Partition, Plan, Topic
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.layout import Layout
from stream_dedup.kafka.processing.live_index import Routes
from stream_dedup.kafka.processing.role import Role
from stream_dedup.kafka.repartition.broadcast import broadcast_erasure
from stream_dedup.kafka.repartition.envelopes import Repartitioned, tasks_of
from stream_dedup.kafka.repartition.spreader import Spreader, SpreaderRole
from stream_dedup.settings.kafka import REPARTITION

log = logging.getLogger(__name__)

_MOST_UNREAD = 1_000_000  # offsets of one task; the rest of a backlog waits in the input


class ScopesLayout(Layout):
    readers = 2  # or a spreader that waits would leave the others no room
    seats = REPARTITION
    _has_room = True

    @staticmethod
    def between(job: Job) -> dict[str, OwnTopic]:
        name = job.kafka.group_id + REPARTITION
        return {REPARTITION: relay(name, job.division, job.config.window_ms)}

    @property
    def routes(self) -> Routes:
        via = self._via
        return Routes(
            frozenset(range(via.partitions)),
            homes_of=lambda scopes: tasks_of(scopes, via.partitions).tolist(),
            broadcast_erasure=partial(broadcast_erasure, self.context.clients, via),
        )

    @property
    def relays(self) -> list[Partition]:
        return self._via.all_partitions

    def role(self, task: int) -> Role:
        topics, via = self.context.topics, self._via
        if task < via.partitions:
            preload = self.context.preload and partial(self._share_of_preload, task)
            plan = Plan([(via.name, task)], self.outputs, is_fed=True)
            return Role(task, plan, replace(self._fed, preload=preload))
        writes, marks = [topics.changelog, topics.dead_letters, via], topics.log_name((via.name, 0))
        plan = Plan(topics.input_partitions, writes, note=SPREAD_TO + via.name, marks=(marks,))
        return SpreaderRole(task, plan, self._spreading)

    def look(self, cluster: Cluster) -> None:
        try:
            has_room = cluster.most_unread(self._via) < _MOST_UNREAD
        except BrokerError as error:
            log.warning("%s", error)
            return
        if self._has_room and not has_room:
            log.info("a task has a backlog in %s, so the spreader pauses", self._via.name)
        self._has_room = has_room

    @property
    def _via(self) -> Topic:
        return self.context.topics.internal[REPARTITION]

    @cached_property
    def _fed(self) -> TaskContext:
        return replace(self.context, inputs=self.open_inputs(Repartitioned, self._via.partitions))

    @cached_property
    def _spreading(self) -> TaskContext:
        context = self.context
        spreader = Spreader(self.job, context.topics, context.processor.decoder)
        return replace(context, processor=spreader, preload=None, may_read=lambda: self._has_room)

    def _share_of_preload(self, task: int) -> Iterator[Batch]:
        """The rows of other tasks store nothing here, but their deletions count."""
        assert self.context.preload is not None
        for batch in self.context.preload():
            homes = tasks_of(batch.scopes or (), self._via.partitions)
            yield replace(batch, is_unshown=homes != task)
