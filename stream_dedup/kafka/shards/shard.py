"""A task that follows its partition of the changelog for good, and answers the head from it."""

import logging
import math
import time
from collections import deque
from typing import Literal

import numpy as np
from msgspec.structs import replace

from stream_dedup.engine.engine import Engine
from stream_dedup.engine.index.sharding import Share
from stream_dedup.engine.index.versions import has_versions
from stream_dedup.kafka.changelog.commit import Commit
from stream_dedup.kafka.changelog.records import Written
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Topics
from stream_dedup.kafka.processing.task import Task
from stream_dedup.kafka.shards.channel import Answer, Channel, Listener, Probe
from stream_dedup.settings.kafka import ANSWERS, PROBES
from stream_dedup.settings.stored import differences
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.open import engine_on
from stream_dedup.store.shard_index import ShardIndex

log = logging.getLogger(__name__)

_MOST_WAITING = 8  # probes; the head sends again what is dropped
_GLANCE_S = 0.05
_CATCH_UP_S = 0.005
_LAST_READ_S = 3
_WARN_EVERY_S = 30


class OtherSettings(Exception):
    """The head's keys mean nothing to this shard."""


class ShardReplica(Replica):
    """It needs no fencing: whoever has read far enough gives the same answer."""

    _is_open = False

    def close(self) -> None:
        with self.lock:
            self._is_open = False
        super().close()

    def answer(self, probe: Probe, share: Share) -> Answer | None:
        """None until it has read that far. Any thread may call it. Raises OtherSettings."""
        floor, end = share.below(probe.floor), share.below(probe.end)
        with self.lock:
            if not self._is_open or self.index.ledger.next_number < end:
                return None
            if changed := self.recipe.differences(probe.recipe or self.logged_recipe):
                raise OtherSettings("; ".join(changed.values()))
            answer = Answer(probe.id, probe.is_ping, self.checkpoint.versions_end > floor)
            held = ShardIndex(self.index, self.engine.committed.tables_lock, floor, end)
            if probe.numbers:
                numbers = np.frombuffer(probe.numbers, np.int64)
                own = share.own_numbers(numbers[share.holds(numbers)])
                return replace(answer, records=held.records(own, probe.most_bytes))
            if probe.is_ping:
                return answer
            found = held.candidates(np.frombuffer(probe.keys, np.uint64))
        found = found._replace(numbers=share.whole_numbers(found.numbers))
        return replace(answer, candidates=[column.tobytes() for column in found])

    @property
    def can_move_on(self) -> bool:
        return False  # only the head knows whether another shard has originals without text

    def _due_version(self) -> int:
        """The head's, unless the settings have changed."""
        logged = self.logged_recipe
        return super()._due_version() if differences(self._config, logged) else logged.version

    def _replay(self, commit: Commit, written: Written) -> int:
        if has_versions(commit.changes.records, commit.changes.count, commit.changes.postings):
            end = commit.changes.ledger.next_number
            self.checkpoint = replace(self.checkpoint, versions_end=end)
        return super()._replay(commit, written)

    def _open(self) -> None:
        super()._open()
        self._is_open = True

    def _engine_on(self, index: BandIndex, parts: int) -> Engine:
        """Only the head evicts."""
        if limit := self._config.max_state_bytes:
            index.limit_disk(limit // parts)
        return engine_on(
            index, replace(self._config, max_state_size=None), version=self.recipe.version
        )


class Responder:
    """Answers in a thread of its own, since the loop may be waiting for that very answer."""

    def __init__(self, clients: Clients, topics: Topics, shard: int, replica: ShardReplica) -> None:
        answers = topics.internal[ANSWERS].name, shard
        self._channel = Channel(clients, topics.internal[PROBES], Probe, answers)
        self._share, self._replica = Share(shard, topics.division.parts), replica
        self._waiting: deque[Probe] = deque(maxlen=_MOST_WAITING)
        self._warned_at = -math.inf
        self.listener = Listener(f"shard-{shard}", self._listen)

    def close(self) -> None:
        self.listener.close()
        self._channel.close()

    def _listen(self) -> None:
        received = self._channel.receive(_CATCH_UP_S if self._waiting else _GLANCE_S)
        if received and self._share.shard in received[1].shards:
            self._waiting.append(received[1])
        try:
            while self._waiting and (answer := self._replica.answer(self._waiting[0], self._share)):
                self._waiting.popleft()
                self._channel.send(answer)
        except OtherSettings as changed:
            self._waiting.popleft()
            if time.monotonic() - self._warned_at > _WARN_EVERY_S:
                self._warned_at = time.monotonic()
                log.warning(
                    "shard %d does not answer a head with other settings: %s",
                    self._share.shard,
                    changed,
                )


class ShardTask(Task):
    replica: ShardReplica
    _responder: Responder | None = None

    @property
    def state(self) -> Literal["active", "restoring", "standby"]:
        return "active" if self.follower and self.follower.has_caught_up else "restoring"

    @property
    def has_made_progress(self) -> bool:
        return self.state == "active"

    def follow(self, wait_s: float) -> None:
        context = self.context
        if self._responder is None:
            self._responder = Responder(context.clients, context.topics, self.number, self.replica)
            context.observer.restore_started()
        self._responder.listener.raise_failure()
        was_active = self.state == "active"
        if self._replay(wait_s).has_caught_up and not was_active:
            self._check_restore()
            log.info(
                "shard %d is active, with %d originals", self.number, self.replica.index.originals
            )

    def catch_up_with(self, lead: Replica) -> None:
        end = Share(self.number, lead.division.parts).below(lead.index.ledger.next_number)
        deadline = time.monotonic() + _LAST_READ_S
        while (
            self.state == "active"
            and self.replica.index.ledger.next_number < end
            and time.monotonic() < deadline
        ):
            self._replay(_CATCH_UP_S)

    def _stand_down(self) -> None:
        if self._responder:
            self._responder.close()
            self._responder = None
        super()._stand_down()
