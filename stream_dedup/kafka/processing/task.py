"""One task: it follows its changelog, and once it is ours and restored, processes its input."""

import logging
import math
import time
from collections.abc import Callable
from typing import Literal

from stream_dedup.engine.index.interface import Changes
from stream_dedup.engine.rehashing import resized
from stream_dedup.errors import StateError
from stream_dedup.kafka.changelog.commit import WarmUp
from stream_dedup.kafka.changelog.follower import Follower
from stream_dedup.kafka.changelog.records import FORMAT
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.cluster.topics import Partition
from stream_dedup.kafka.input import offsets
from stream_dedup.kafka.input.record_queue import RecordQueue
from stream_dedup.kafka.output.bisection import Bisection
from stream_dedup.kafka.output.publisher import AtLeastOnce, ExactlyOnce, Publisher
from stream_dedup.kafka.processing.committer import Committer
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.pipeline import Pipeline
from stream_dedup.kafka.processing.warm_start import WarmStart, warm_up_after
from stream_dedup.kafka.takeover.handover import require_ahead

log = logging.getLogger(__name__)

_STEADY_S = 60


class Task:
    def __init__(
        self, number: int, replica: Replica, context: TaskContext, keep_alive: Callable[[], None]
    ) -> None:
        self.number = number
        self.plan = context.topology.tasks[number]
        self.replica = replica
        self.is_owned = False
        self.follower: Follower | None = None
        self.pipeline: Pipeline | None = None
        self.context = context
        self._keep_alive = keep_alive
        self._activated_at = 0.0
        self._publisher: Publisher | None = None
        self._term: int | None = None
        self._warm_start: WarmStart | None = None
        self._bisection = Bisection(context.topics.dead_letters.name)

    @property
    def state(self) -> Literal["active", "restoring", "standby"]:
        if self._is_cold:
            return "restoring"
        if self.pipeline:
            return "active"
        is_current = self.follower and self.follower.has_caught_up and not self.is_owned
        return "standby" if is_current else "restoring"

    @property
    def has_made_progress(self) -> bool:
        """Since it last turned active: it has stored a batch, or gone long without a fault."""
        is_steady = time.monotonic() - self._activated_at > _STEADY_S
        return self.pipeline is not None and (self.pipeline.batches > 0 or is_steady)

    @property
    def is_bisecting(self) -> bool:
        return self._bisection.is_searching

    @property
    def away_shards(self) -> list[int]:
        """Those that it waits for."""
        return []

    @property
    def spent(self) -> dict[Partition, int]:
        """The offsets before which nothing is needed, in the partitions that it trims."""
        if not self.pipeline and self.state != "active":
            return {}
        return {(self.context.topics.changelog.name, self.number): self.replica.trim_offset}

    @property
    def _is_cold(self) -> bool:
        return warm_up_after(self.replica.checkpoint, self.context) is not None

    def advance(self) -> None:
        """Only for a task with a pipeline."""
        self._raise_format()
        if self.pipeline and self.replica.can_move_on and not self._warm_start:
            self.pipeline.drain()
            self._stand_down()  # as a follower it takes up the newest recipe
        elif self._warm_start:
            if self._warm_start.advance():
                self._stand_down()
        elif self.pipeline:
            self.pipeline.advance()

    def note_currency(self, owned_at: float) -> None:
        """`owned_at` is when Kafka last showed that the worker still has all its tasks."""
        replica, follower = self.replica, self.follower
        if self._is_cold:
            replica.current_at = -math.inf
        elif self.pipeline:
            replica.current_at = max(replica.current_at, owned_at)
        elif follower and follower.has_caught_up and not self.is_owned:
            replica.current_at = max(replica.current_at, follower.current_at())

    def follow(self, wait_s: float) -> None:
        """Replays a slice of the changelog. An owned task turns active on reaching its claim."""
        if self.is_owned and self._term is None:
            self._claim()
        follower = self._replay(wait_s)
        if self._publisher and self._term is not None and follower.offset > self._term:
            self._activate(self._publisher, self._term)

    def catch_up_with(self, lead: Replica) -> None:
        """Reads what it lacks of the lead's commits, for a moment at most."""

    def restart(self, damage: str | None = None) -> None:
        """Goes back to what Kafka has committed."""
        self._stand_down()
        if damage:
            self.replica.repair(damage)
        else:
            self.replica.reopen()

    def close(self) -> None:
        self._stand_down()
        if self._publisher:
            self._publisher.close()
        self.replica.close()

    def _replay(self, wait_s: float) -> Follower:
        context = self.context
        if self.follower is None:
            topic = context.topics.changelog.name
            self.follower = Follower(context.clients.follower(), topic, self.number, self.replica)
        follower = self.follower
        context.observer.restored(follower.read_slice(wait_s))
        is_whole = follower.has_caught_up or (
            self._term is not None and follower.offset > self._term
        )
        if is_whole and not follower.needs_start and self.replica.follow_recipe():
            follower.start_over()
            context.observer.restore_started()
        return follower

    def _claim(self) -> None:
        context = self.context
        if self._publisher is None:
            smallest_limit = min(topic.largest_record for topic in self.plan.writes)
            producer = context.clients.producer(self.number, smallest_limit)
            names = [topic.name for topic in self.plan.writes]
            parts = producer, context.member, context.topics.changelog.name, self.number, names
            self._publisher = (
                ExactlyOnce(*parts, context.has_lost_input)
                if context.transactional
                else AtLeastOnce(*parts)
            )
        self._term = self._publisher.claim()
        context.observer.restore_started()
        if self.replica.checkpoint.offset > self._term:
            self.replica.wipe("the local index is ahead of the changelog")
            if self.follower:
                self.follower.start_over()

    def _activate(self, publisher: Publisher, term: int) -> None:
        context, checkpoint = self.context, self.replica.checkpoint
        self._check_restore()
        self._raise_format()
        warm_up = warm_up_after(checkpoint, context)
        queues = self._resume(warm_up)
        context.inputs.open(queues)
        committer = self._committer(queues, term, publisher, warm_up)
        self.pipeline = Pipeline(self.number, committer, self._bisection, context, self._keep_alive)
        self._activated_at = time.monotonic()
        self._stop_following()
        self._announce_recipe(committer)
        if warm_up and (warm_up.is_preloading or not self.plan.is_fed):
            self._warm_start = WarmStart(self.pipeline, context, warm_up)
            return
        committer.commit_positions(context.processor.greetings())  # fixes where a new group starts
        engine = self.replica.engine
        # Offsets go with their topics, so only the changelog can show that the group has begun.
        # It also tells later workers how the group is divided.
        must_show = context.follows_patterns and context.clients.starts_at_end
        if (must_show or context.topics.division.has_lead) and not checkpoint.offset:
            committer.commit(engine.take_in(Changes.none(engine.ledger)))
        originals = engine.ledger.originals
        log.info("task %d is active, with %d originals", self.number, originals)

    def _raise_format(self) -> None:
        if self.replica.format < FORMAT and not self.context.member.has_older_members():
            self.replica.use_newest_format()

    def _announce_recipe(self, committer: Committer) -> None:
        """Before any batch, since shards learn from it that a newer recipe is due."""
        engine, logged = self.replica.engine, self.replica.logged_recipe
        if logged != engine.recipe:
            ledger = resized(engine.ledger, logged, engine.recipe)
            committer.commit(engine.take_in(Changes.none(ledger)))

    def _resume(self, warm_up: WarmUp | None) -> list[RecordQueue]:
        if names := {topic for topic, _ in self.plan.reads}:
            self.context.confirm_topics(names)  # the offsets of a namesake would skip records
        queues = self._queues(takes_over=bool(warm_up and warm_up.old_group))
        if (group := self.context.old_group) and not warm_up:
            require_ahead(self.context, group, queues, self.replica.checkpoint.positions)
        return queues

    def _queues(self, *, takes_over: bool) -> list[RecordQueue]:
        context, checkpoint = self.context, self.replica.checkpoint
        return offsets.resume(
            context.clients,
            context.inputs.fetcher.consumer,
            context.topics,
            self.plan,
            checkpoint.positions,
            takes_over=takes_over,
            has_begun=bool(checkpoint.offset),
        )

    def _committer(
        self, queues: list[RecordQueue], term: int, publisher: Publisher, warm_up: WarmUp | None
    ) -> Committer:
        return Committer(queues, term, self.replica, publisher, warm_up)

    def _check_restore(self) -> None:
        """Our own trims keep every live original, so only someone else's can lose any."""
        topic = self.context.topics.changelog.name
        if self.follower and self.follower.needs_start:
            raise StateError(
                f"the records of {topic} have been deleted, so the index cannot go on. "
                "Delete that topic and the state directories to start a new index"
            )
        if missing := self.replica.missing_originals:
            log.warning(
                "%s has lost its start, so task %d lacks %d live original(s): their copies will "
                "pass as unique until they expire",
                *(topic, self.number, missing),
            )

    def _stand_down(self) -> None:
        if self.pipeline:
            self.context.processor.wait()  # it may still be reading the index
            self.context.inputs.close(self.pipeline.committer.queues)
        self.pipeline = self._term = self._warm_start = None
        self._stop_following()

    def _stop_following(self) -> None:
        if self.follower:
            self.follower.close()
            self.follower = None
