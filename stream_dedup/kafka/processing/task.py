"""One task: it follows its changelog, and once it is ours and restored, processes its input."""

import logging
from typing import Literal

from stream_dedup.kafka.changelog.follower import Follower
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.input import offsets
from stream_dedup.kafka.output.bisection import Bisection
from stream_dedup.kafka.output.publisher import AtLeastOnce, ExactlyOnce, Publisher
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.pipeline import Pipeline

log = logging.getLogger(__name__)


class Task:
    def __init__(self, number: int, replica: Replica, context: TaskContext) -> None:
        self.number = number
        self.replica = replica
        self.is_owned = False
        self.follower: Follower | None = None
        self.pipeline: Pipeline | None = None
        self._context = context
        self._publisher: Publisher | None = None
        self._term: int | None = None
        self._bisection = Bisection(context.topics.dead_letters.name)

    @property
    def state(self) -> Literal["active", "restoring", "standby"]:
        if self.pipeline:
            return "active"
        is_current = self.follower and self.follower.has_caught_up and not self.is_owned
        return "standby" if is_current else "restoring"

    def follow(self, wait_s: float) -> None:
        """Replays a slice of the changelog. An owned task turns active on reaching its claim."""
        context = self._context
        if self.is_owned and self._term is None:
            self._claim()
        if self.follower is None:
            topic = context.topics.changelog.name
            self.follower = Follower(context.clients.follower(), topic, self.number, self.replica)
        context.observer.restored(self.follower.read_slice(wait_s))
        if self._publisher and self._term is not None and self.follower.offset > self._term:
            self._activate(self._publisher, self._term)

    def restart(self, damage: str | None = None) -> None:
        """Goes back to what Kafka has committed."""
        self._stand_down()
        if damage:
            self.replica.wipe(damage)
        else:
            self.replica.reopen()

    def close(self) -> None:
        self._stand_down()
        if self._publisher:
            self._publisher.close()
        self.replica.close()

    def _claim(self) -> None:
        context = self._context
        if self._publisher is None:
            kind = ExactlyOnce if context.transactional else AtLeastOnce
            producer = context.clients.producer(self.number, context.topics.smallest_limit)
            topic = context.topics.changelog.name
            self._publisher = kind(producer, context.member, topic, self.number)
        self._term = self._publisher.claim()
        context.observer.restore_started()
        if self.replica.checkpoint.offset > self._term:
            self.replica.wipe("the local index is ahead of the changelog")
            if self.follower:
                self.follower.start_over()

    def _activate(self, publisher: Publisher, term: int) -> None:
        context, logged = self._context, self.replica.checkpoint.positions
        reader = context.inputs.consumer
        queues = offsets.resume(context.clients, reader, context.topics, self.number, logged)
        context.inputs.open(queues)
        self.pipeline = Pipeline(queues, term, self.replica, publisher, self._bisection, context)
        self._stop_following()
        self.pipeline.commit_positions()  # fixes the starting point of a new group
        originals = self.replica.engine.ledger.originals
        log.info("task %d is active, with %d originals", self.number, originals)

    def _stand_down(self) -> None:
        if self.pipeline:
            self._context.tagger.wait()  # it may still be reading the index
            self._context.inputs.close(self.pipeline.queues)
        self.pipeline = self._term = None
        self._stop_following()

    def _stop_following(self) -> None:
        if self.follower:
            self.follower.close()
            self.follower = None
