"""Keeps this worker in Kafka's consumer group, and learns from the group what its share is."""

import itertools
import logging
import math
import secrets
import threading
import time
from concurrent.futures import Future, wait
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.cluster.groups import NEVER_S, is_final
from stream_dedup.kafka.failures import stop_if_denied
from stream_dedup.kafka.group.announcement import CLAIMS, Announcement
from stream_dedup.kafka.group.placement import Share, by_seats, place
from stream_dedup.kafka.group.view import View

log = logging.getLogger(__name__)

_ASK_EVERY_S, _ASK_SOON_S = 0.25, 0.05  # the second while the group is changing
_CHANGING_S = _AFTER_FAILURE_S = 1
_STALEST_S = 5  # of an answer that is acted on
_MOST_MEMBERS = 6  # of one worker, while a rebalance waits for one that has died
_COMMIT_PATIENCE_S, _LEAVE_PATIENCE_S, _QUICK_LEAVE_S = 15, 10, 0.1
_GLANCE_S = 0.01
_REBALANCING = KafkaError.REBALANCE_IN_PROGRESS, KafkaError.ILLEGAL_GENERATION


class _Member:
    """Subscribes to a topic only to be in the group, and reads none of it."""

    def __init__(self, clients: Clients, topic: str, announcement: Announcement) -> None:
        self.announcement, self.made_at = announcement, time.monotonic()
        self.seats: set[int] = set()  # the partitions that Kafka deals it
        self.joined_at, self.unseated_at = math.inf, -math.inf
        self.consumer = clients.member(announcement.ending)
        self.unjoined_metadata = self.consumer.consumer_group_metadata()
        self.consumer.subscribe([topic], on_assign=self._gain, on_revoke=self._lose)

    @property
    def has_joined(self) -> bool:
        return self.joined_at < math.inf

    def poll(self) -> None:
        for message in self.consumer.consume(16, 0):
            if error := message.error():
                stop_if_denied(error, "join the consumer group")
                log.warning("consumer group: %s", error.str())

    def leave(self) -> None:
        """Waits for a rebalance. With `close` alone, one that has no seat would stay a member."""
        self.consumer.unsubscribe()
        deadline = time.monotonic() + _LEAVE_PATIENCE_S
        while time.monotonic() < deadline:
            self.consumer.consume(16, _GLANCE_S)
            if not self.consumer.memberid():
                break
        self.consumer.close()

    def _gain(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        consumer.incremental_assign(partitions)
        consumer.pause(partitions)
        self.seats |= {partition.partition for partition in partitions}
        self.joined_at = min(self.joined_at, time.monotonic())

    def _lose(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        self.seats -= {partition.partition for partition in partitions}
        self.unseated_at = time.monotonic()


class Membership:
    """Who writes is settled by a task's claim, so a stale share costs time and nothing else.

    It goes by seats while the group has an earlier release, or if the broker does not describe it.
    """

    def __init__(self, clients: Clients, topic: str, division: Division, replicas: int) -> None:
        self._clients, self._topic = clients, topic
        self._division, self._replicas = division, replicas
        self._worker, self._serials = secrets.token_hex(6), itertools.count()
        self._members: list[_Member] = []  # the newest last; the others stay until it shows
        self._leaving: list[threading.Thread] = []
        self._admin = clients.admin(log.debug)
        self._question: tuple[Future[Any], float] | None = None
        self._ask_at = self._changed_at = self._doubted_at = -math.inf
        self.view = View(self._worker, division.tasks, clients.session_s)
        self._is_described = clients.describes_groups
        self._joined_at = self._polled_at = math.inf

    @property
    def metadata(self) -> Any:
        """For a transaction's offsets. It has no generation, so that no rebalance aborts one."""
        return self._members[0].unjoined_metadata

    def poll(self) -> None:
        for member in self._members:
            member.poll()
            self._joined_at = min(self._joined_at, member.joined_at)
        if self._members and self._is_described:
            self._describe()
        elif self._joined_at < math.inf:
            self.view.seen_at = time.monotonic()
        while any(m.has_joined or m.announcement == self.view.own for m in self._members[1:]):
            self._leave(self._members.pop(0))

    def share(self, holdings: str) -> Share | None:
        """None while it is not known, and then nothing should change."""
        is_fresh = time.monotonic() - self.view.seen_at < _STALEST_S
        if not is_fresh or self._joined_at == math.inf or not self._may_join:
            return None
        if self._goes_by_seats:
            newest = self._members[-1]
            return by_seats(newest.seats, self._division) if newest.has_joined else None
        every = self.view.others | {self._worker: holdings}
        workers, held = zip(*sorted(every.items()), strict=True)
        return place(held, self._division, self.view.replicas)[workers.index(self._worker)]

    def is_uncontested(self, task: int) -> bool:
        """Whether the group shows that this worker is taking it, and that no other is.

        Of two that both say so, at least one sees the other.
        """
        if self._goes_by_seats:
            return True
        told = self.view.own, *(member.announcement for member in self._members)
        is_shown = all(each and each.holdings[task] in CLAIMS for each in told)
        return is_shown and not self._has_rival(task)

    def contested_at(self, task: int) -> float:
        """The last time at which another worker may have claimed it."""
        if self._goes_by_seats:
            return max(self.view.lapsed_at, self._members[-1].unseated_at)
        return self.view.seen_at if self._has_rival(task) else self.view.lapsed_at

    def announce(self, holdings: str) -> None:
        """Joins at the first call. Only a task that changes hands cannot wait for a rebalance."""
        if not self._members:
            self._join(holdings)
        elif not self._goes_by_seats and self._may_join:
            last = self._members[-1]
            pairs = zip(holdings, last.announcement.holdings, strict=True)
            news = "".join(now + told for now, told in pairs if now != told)
            must_repeat = self.view.must_repeat(last.announcement, last.made_at)
            if (news and last.has_joined) or not CLAIMS.isdisjoint(news) or must_repeat:
                self._join(holdings)

    def doubt(self, holdings: str) -> None:
        """After another worker's claim. There is no share until the group has been asked again."""
        self.view.seen_at, self._doubted_at = -math.inf, time.monotonic()
        if self._goes_by_seats and self._may_join:
            self._join(holdings)

    def commit(self, offsets: list[TopicPartition]) -> bool:
        """Outside a transaction. It waits for a rebalance to end."""
        deadline = time.monotonic() + _COMMIT_PATIENCE_S
        while time.monotonic() < deadline:
            try:
                if (member := self._members[0]).has_joined:
                    results = member.consumer.commit(offsets=offsets, asynchronous=False)
                    return not any(result.error for result in results)
            except KafkaException as error:
                stop_if_denied(error.args[0], "commit the group's offsets")
                if error.args[0].code() not in _REBALANCING:
                    return False
            time.sleep(_GLANCE_S)
            self.poll()
            self.announce(self._members[-1].announcement.holdings)
        return False

    def leave(self) -> None:
        """Lets the others take over while this worker closes its indexes."""
        if not self._have_left(_QUICK_LEAVE_S) and self.view.others and not self._goes_by_seats:
            self._join("")  # which shows at once, even during a rebalance

    def close(self) -> None:
        self._have_left(None)

    def _have_left(self, patience_s: float | None) -> bool:
        while self._members:
            self._leave(self._members.pop(0))
        for thread in self._leaving:
            thread.join(patience_s)
        return not any(map(threading.Thread.is_alive, self._leaving))

    @property
    def _goes_by_seats(self) -> bool:
        return self.view.has_older_members or not self._is_described

    @property
    def _may_join(self) -> bool:
        return len(self._members) + sum(each.is_alive() for each in self._leaving) < _MOST_MEMBERS

    def _join(self, holdings: str) -> None:
        announcement = Announcement(self._worker, next(self._serials), self._replicas, holdings)
        self._members.append(_Member(self._clients, self._topic, announcement))
        self._changed_at = self._ask_at = time.monotonic()

    def _has_rival(self, task: int) -> bool:
        return any(each[task] in CLAIMS for each in self.view.others.values())

    def _leave(self, member: _Member) -> None:
        thread = threading.Thread(target=member.leave, name="leave", daemon=True)
        self._leaving = [*filter(threading.Thread.is_alive, self._leaving), thread]
        thread.start()

    def _describe(self) -> None:
        # If the loop is slow, each answer is stale by its next turn. Then it waits for a new one.
        now = time.monotonic()
        is_late, self._polled_at = now - self._polled_at > _STALEST_S / 2, now
        if self._question:
            self._hear(*self._question)
        if not self._question and now >= self._ask_at:
            group = self._clients.group
            asked = self._admin.describe_consumer_groups([group], request_timeout=NEVER_S)
            self._question = asked[group], now
            is_changing = now - self._changed_at < _CHANGING_S
            self._ask_at = now + (_ASK_SOON_S if is_changing else _ASK_EVERY_S)
            if is_late and wait([asked[group]], _ASK_EVERY_S).done:
                self._hear(*self._question)

    def _hear(self, answer: Future[Any], asked_at: float) -> None:
        if not answer.done() and time.monotonic() - asked_at < _STALEST_S:
            return
        self._question = None
        try:
            members = answer.result(0).members
        except (KafkaException, TimeoutError) as error:
            if isinstance(error, KafkaException) and is_final(error.args[0]):
                self._is_described = self.view.own is not None
            self._admin = self._clients.admin(log.debug)  # which seeks the coordinator afresh
            self._ask_at = asked_at + _AFTER_FAILURE_S
        else:
            self._admin.poll(0)  # or its errors would pile up
            if asked_at >= self._doubted_at:
                self._read([each.client_id for each in members], asked_at)

    def _read(self, client_ids: list[str], asked_at: float) -> None:
        view = self.view
        others, had_older = view.others, view.has_older_members
        view.read(client_ids, asked_at)
        if view.has_older_members and not had_older:
            log.info(
                "the group has workers of an earlier release, so the changelog keeps its format"
            )
        if view.others != others:
            self._changed_at = asked_at
        # A broker that hides even a member that has joined will not show the others.
        self._is_described = view.own is not None or asked_at < self._joined_at
