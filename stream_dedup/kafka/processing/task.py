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
from stream_dedup.kafka.group.announcement import Holding
from stream_dedup.kafka.input.record_queue import RecordQueue
from stream_dedup.kafka.output.bisection import Bisection
from stream_dedup.kafka.output.publisher import AtLeastOnce, ExactlyOnce, Publisher
from stream_dedup.kafka.processing.committer import Committer
from stream_dedup.kafka.processing.pipeline import Pipeline
from stream_dedup.kafka.processing.role import Role
from stream_dedup.kafka.processing.warm_start import WarmStart, warm_up_after
from stream_dedup.kafka.takeover.handover import require_ahead

log = logging.getLogger(__name__)

_STEADY_S = 60
_LAST_READ_S, _CATCH_UP_S = 3, 0.005


class Task:
    def __init__(self, role: Role, replica: Replica, keep_alive: Callable[[], None]) -> None:
        self.number, self.plan, self.context = role.task, role.plan, role.context
        self.role, self.replica = role, replica
        self.is_owned = False
        self.follower: Follower | None = None
        self.pipeline: Pipeline | None = None
        self._keep_alive = keep_alive
        self._activated_at = 0.0
        self._confirmed_at = -math.inf  # when a write last showed that its claim stands
        self._publisher: Publisher | None = None
        self._term: int | None = None
        self._warm_start: WarmStart | None = None
        self._bisection = Bisection(role.context.topics.dead_letters.name)

    @property
    def state(self) -> Literal["active", "restoring", "standby"]:
        if self._is_cold or not self.replica.is_warm:
            return "restoring"
        if self.pipeline or not self.role.claims:
            return "active"
        return "restoring" if self.is_owned else "standby"

    @property
    def holding(self) -> Holding | None:
        """None while it is being restored."""
        if self.replica.is_warm and self.is_owned and self.role.claims:
            return Holding.ACTIVE
        return None if self.state == "restoring" else Holding.WARM

    @property
    def has_made_progress(self) -> bool:
        """Since it last turned active: it has stored a batch, or gone long without a fault."""
        if not self.role.claims:
            return self.replica.is_warm
        is_steady = time.monotonic() - self._activated_at > _STEADY_S
        return self.pipeline is not None and (self.pipeline.batches > 0 or is_steady)

    @property
    def lacks_claim(self) -> bool:
        return self.is_owned and self.role.claims and self._term is None

    @property
    def is_bisecting(self) -> bool:
        return self._bisection.is_searching

    @property
    def spent(self) -> dict[Partition, int]:
        """The offsets before which nothing is needed, in the partitions that it trims."""
        if not self.pipeline and self.state != "active":
            return {}
        read = self.pipeline.committer.committed if self.pipeline and self.plan.is_fed else {}
        return {(self.context.topics.changelog.name, self.number): self.replica.trim_offset} | read

    @property
    def _is_in_doubt(self) -> bool:
        return self._confirmed_at < self.context.member.contested_at(self.number)

    @property
    def _is_cold(self) -> bool:
        return warm_up_after(self.replica.checkpoint, self.context) is not None

    def advance(self) -> None:
        """Only for a task with a pipeline."""
        self.role.tend(self.replica)
        self._raise_format()
        if self.pipeline and self.replica.can_move_on and not self._warm_start:
            self.pipeline.drain()
            self._stand_down()  # as a follower it takes up the newest recipe
        elif self._warm_start:
            if self._warm_start.advance():
                self._stand_down()
        elif self.pipeline:
            if self._is_in_doubt:  # on a quiet input, nothing else would meet the fence
                self.pipeline.settle()
                started = time.monotonic()
                self.pipeline.committer.renew()
                self._confirmed_at = started
            self.pipeline.advance()

    def note_currency(self) -> None:
        replica, follower = self.replica, self.follower
        if self._is_cold:
            replica.current_at = -math.inf
        elif self.pipeline and not self._is_in_doubt:
            replica.current_at = max(replica.current_at, self.context.member.view.seen_at)
        elif follower and follower.has_caught_up and not self.is_owned:
            replica.current_at = max(replica.current_at, follower.current_at())

    def claim(self) -> None:
        """Unless it must wait. A claim also ends a transaction that a dead owner left open."""
        context = self.context
        if self._publisher is None:
            self.role.prepare(self.replica)
            smallest_limit = min(topic.largest_record for topic in self.plan.writes)
            producer = context.clients.producer(self.number, smallest_limit)
            names = [topic.name for topic in self.plan.writes]
            parts = producer, context.member, context.topics.changelog.name, self.number, names
            self._publisher = (
                ExactlyOnce(*parts, context.has_lost_input)
                if context.transactional
                else AtLeastOnce(*parts)
            )
        if not context.member.is_uncontested(self.number):
            return  # meanwhile its clients connect
        self._confirmed_at = time.monotonic()
        self._term = self._publisher.claim()
        context.observer.restore_started()
        if self.replica.checkpoint.offset > self._term:
            self.replica.wipe("the local index is ahead of the changelog")
            if self.follower:
                self.follower.start_over()

    def follow(self, wait_s: float) -> None:
        """Replays a slice of the changelog. An owned task turns active on reaching its claim."""
        self.role.tend(self.replica)
        was_warm, follower = self.replica.is_warm, self._replay(wait_s)
        if self._publisher and self._term is not None and follower.offset > self._term:
            self._activate(self._publisher, self._term)
        elif follower.has_caught_up and not was_warm and not self.role.claims:
            self._check_restore()
            originals = self.replica.index.originals
            log.info("%s %d is active, with %d originals", self.role.name, self.number, originals)

    def catch_up_with(self, lead: Replica) -> None:
        """Reads what it lacks of the lead's commits, for a moment at most."""
        end, deadline = self.role.needed_by(lead), time.monotonic() + _LAST_READ_S
        while self.replica.is_warm and self.replica.index.ledger.next_number < end:
            if time.monotonic() > deadline:
                return
            self._replay(_CATCH_UP_S)

    def hand_over(self, *, has_failed: bool = False) -> None:
        """It stands by from here on, and keeps nothing of a batch that has not committed."""
        self.is_owned = False
        if not self.role.claims:
            return
        is_settled = not self._warm_start and (not self.pipeline or self.pipeline.is_settled)
        self._stand_down()
        self._let_go()
        if has_failed or not is_settled:
            self.replica.reopen()

    def restart(self, damage: str | None = None) -> None:
        """Goes back to what Kafka has committed."""
        self._stand_down()
        if damage:
            self.replica.repair(damage)
        else:
            self.replica.reopen()

    def close(self) -> None:
        self._stand_down()
        self._let_go()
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
        if is_whole and not follower.needs_start:
            self.replica.is_warm = True
            if self.replica.follow_recipe():
                follower.start_over()
                context.observer.restore_started()
        return follower

    def _activate(self, publisher: Publisher, term: int) -> None:
        context, checkpoint = self.context, self.replica.checkpoint
        self._check_restore()
        self._raise_format()
        warm_up = warm_up_after(checkpoint, context)
        queues = self._resume(warm_up)
        context.inputs.open(queues)
        self.role.begin(term)
        committer = Committer(queues, term, self.replica, publisher, warm_up, self.role)
        self.pipeline = Pipeline(self.number, committer, self._bisection, context, self._keep_alive)
        self._activated_at = time.monotonic()
        self._stop_following()
        self._announce_recipe(committer)
        if warm_up and (warm_up.is_preloading or not self.plan.is_fed):
            self._warm_start = WarmStart(self.pipeline, context, warm_up)
            return
        engine = self.replica.engine
        if not checkpoint.positions.keys() >= set(self.plan.marks):  # before anything rests on them
            committer.commit(engine.take_in(Changes.none(engine.ledger)))
        committer.commit_positions(context.processor.greetings())  # fixes where a new group starts
        # Offsets go with their topics, so only the changelog can show that the group has begun.
        # It also tells later workers how the group is divided.
        must_show = context.follows_patterns and context.clients.starts_at_end
        if (must_show or context.topics.division.has_lead) and not self.replica.checkpoint.offset:
            committer.commit(engine.take_in(Changes.none(engine.ledger)))
        originals = engine.ledger.originals
        log.info("task %d is active, with %d originals", self.number, originals)

    def _raise_format(self) -> None:
        if self.replica.format < FORMAT and not self.context.member.view.has_older_members:
            self.replica.use_newest_format()

    def _announce_recipe(self, committer: Committer) -> None:
        """Before any batch, since other tasks may learn from it that a newer recipe is due."""
        engine, logged = self.replica.engine, self.replica.logged_recipe
        if logged != engine.recipe:
            ledger = resized(engine.ledger, logged, engine.recipe)
            committer.commit(engine.take_in(Changes.none(ledger)))

    def _resume(self, warm_up: WarmUp | None) -> list[RecordQueue]:
        if self.plan.is_fed:  # the task that feeds it takes over, and minds the topics
            return self.role.resume(self.replica, takes_over=False)
        if names := {topic for topic, _ in self.plan.reads}:
            self.context.confirm_topics(names)  # the offsets of a namesake would skip records
        queues = self.role.resume(self.replica, takes_over=bool(warm_up and warm_up.old_group))
        if (group := self.context.old_group) and not warm_up:
            require_ahead(self.context, group, queues, self.replica.checkpoint.positions)
        return queues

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

    def _let_go(self) -> None:
        self.role.release()
        if self._publisher:
            self._publisher.close()
            self._publisher = None

    def _stand_down(self) -> None:
        self.role.rest()  # first, as the lookups under way are waited for
        if self.pipeline:
            self.context.processor.wait()  # it may still be reading the index
            self.context.inputs.close(self.pipeline.committer.queues)
        self.pipeline = self._term = self._warm_start = None
        self._stop_following()

    def _stop_following(self) -> None:
        if self.follower:
            self.follower.close()
            self.follower = None


Attempt = Callable[[Task, Callable[[], object]], None]  # it restarts a task whose action fails
