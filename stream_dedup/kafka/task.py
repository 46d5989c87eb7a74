"""One task: it follows its changelog, and once it is ours and restored, processes its input."""

import logging
from typing import Literal

from stream_dedup.kafka import offsets
from stream_dedup.kafka.flow import Flow
from stream_dedup.kafka.follower import Follower
from stream_dedup.kafka.narrowing import Narrowing
from stream_dedup.kafka.publisher import AtLeastOnce, ExactlyOnce, Publisher
from stream_dedup.kafka.replica import Replica
from stream_dedup.kafka.surroundings import Surroundings

log = logging.getLogger(__name__)


class Task:
    def __init__(self, number: int, replica: Replica, around: Surroundings) -> None:
        self.number = number
        self.replica = replica
        self.is_owned = False
        self.follower: Follower | None = None
        self.flow: Flow | None = None
        self._around = around
        self._publisher: Publisher | None = None
        self._term: int | None = None
        self._narrowing = Narrowing(around.topics.dead_letters.name)

    @property
    def state(self) -> Literal["active", "restoring", "standby"]:
        if self.flow:
            return "active"
        is_current = self.follower and self.follower.has_caught_up and not self.is_owned
        return "standby" if is_current else "restoring"

    def follow(self, wait_s: float) -> None:
        """Replays a slice of the changelog. An owned task turns active on reaching its claim."""
        around = self._around
        if self.is_owned and self._term is None:
            self._claim()
        if self.follower is None:
            topic = around.topics.changelog.name
            self.follower = Follower(around.clients.follower(), topic, self.number, self.replica)
        around.observer.restored(self.follower.read_slice(wait_s))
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
        around = self._around
        if self._publisher is None:
            kind = ExactlyOnce if around.transactional else AtLeastOnce
            producer = around.clients.producer(self.number, around.topics.smallest_limit)
            topic = around.topics.changelog.name
            self._publisher = kind(producer, around.member, topic, self.number)
        self._term = self._publisher.claim()
        around.observer.restore_started()
        if self.replica.checkpoint.offset > self._term:
            self.replica.wipe("the local index is ahead of the changelog")
            if self.follower:
                self.follower.start_over()

    def _activate(self, publisher: Publisher, term: int) -> None:
        around, logged = self._around, self.replica.checkpoint.positions
        reader = around.inbox.consumer
        lanes = offsets.resume(around.clients, reader, around.topics, self.number, logged)
        around.inbox.open(lanes)
        self.flow = Flow(lanes, term, self.replica, publisher, self._narrowing, around)
        self._stop_following()
        self.flow.commit_positions()  # fixes the starting point of a new group
        originals = self.replica.engine.ledger.originals
        log.info("task %d is active, with %d originals", self.number, originals)

    def _stand_down(self) -> None:
        if self.flow:
            self._around.tagger.wait()  # it may still be reading the index
            self._around.inbox.close(self.flow.lanes)
        self.flow = self._term = None
        self._stop_following()

    def _stop_following(self) -> None:
        if self.follower:
            self.follower.close()
            self.follower = None
