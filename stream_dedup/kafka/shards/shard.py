"""A task that follows its partition of the changelog for good, and answers the head from it."""

import logging
import math
import time
from collections import deque

import numpy as np
from msgspec.structs import replace

from stream_dedup.engine.index.interface import Changes
from stream_dedup.engine.index.sharding import Share
from stream_dedup.engine.index.versions import has_versions
from stream_dedup.kafka.changelog.replica import Checkpoint, Replica
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Topics
from stream_dedup.kafka.processing.role import Role
from stream_dedup.kafka.shards.channel import Answer, Channel, Listener, Probe
from stream_dedup.settings.config import Config
from stream_dedup.settings.kafka import ANSWERS, PROBES
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.shard_index import ShardIndex

log = logging.getLogger(__name__)

_MOST_WAITING = 8  # probes; the head sends again what is dropped
_GLANCE_S = 0.05
_CATCH_UP_S = 0.005
_WARN_EVERY_S = 30


class OtherSettings(Exception):
    """The head's keys mean nothing to this shard."""


def answer(replica: Replica, probe: Probe, share: Share) -> Answer | None:
    """None until it has read that far. Any thread may call it. Raises OtherSettings."""
    floor, end = share.below(probe.floor), share.below(probe.end)
    with replica.lock:
        if not replica.is_open or replica.index.ledger.next_number < end:
            return None
        if changed := replica.recipe.differences(probe.recipe or replica.logged_recipe):
            raise OtherSettings("; ".join(changed.values()))
        empty = Answer(probe.id, probe.is_ping, replica.checkpoint.versions_end > floor)
        held = ShardIndex(replica.index, replica.engine.committed.tables_lock, floor, end)
        if probe.numbers:
            numbers = np.frombuffer(probe.numbers, np.int64)
            own = share.own_numbers(numbers[share.holds(numbers)])
            return replace(empty, records=held.records(own, probe.most_bytes))
        if probe.is_ping:
            return empty
        found = held.candidates(np.frombuffer(probe.keys, np.uint64))
    found = found._replace(numbers=share.whole_numbers(found.numbers))
    return replace(empty, candidates=[column.tobytes() for column in found])


class Responder:
    """Answers in a thread of its own, since the loop may be waiting for that very answer."""

    def __init__(self, clients: Clients, topics: Topics, shard: int, replica: Replica) -> None:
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
            while self._waiting and (due := answer(self._replica, self._waiting[0], self._share)):
                self._waiting.popleft()
                self._channel.send(due)
        except OtherSettings as changed:
            self._waiting.popleft()
            if time.monotonic() - self._warned_at > _WARN_EVERY_S:
                self._warned_at = time.monotonic()
                log.warning(
                    "shard %d does not answer a head with other settings: %s",
                    self._share.shard,
                    changed,
                )


class Shard(Role):
    """It needs no fencing: whoever has read far enough gives the same answer."""

    name = "shard"
    claims = False
    chooses_recipe = False  # only the head knows whether another shard has originals without text
    _responder: Responder | None = None

    def limits(self, index: BandIndex, config: Config, parts: int) -> tuple[Config, int]:
        """Only the head evicts."""
        if limit := config.max_state_bytes:
            index.limit_disk(limit // parts)
        return replace(config, max_state_size=None), 1

    def noting(self, checkpoint: Checkpoint, changes: Changes) -> Checkpoint:
        if has_versions(changes.records, changes.count, changes.postings):
            return replace(checkpoint, versions_end=changes.ledger.next_number)
        return checkpoint

    def tend(self, replica: Replica) -> None:
        if self._responder is None:
            context = self.context
            self._responder = Responder(context.clients, context.topics, self.task, replica)
            context.observer.restore_started()
        self._responder.listener.raise_failure()

    def needed_by(self, lead: Replica) -> int:
        return Share(self.task, lead.division.parts).below(lead.index.ledger.next_number)

    def rest(self) -> None:
        if self._responder:
            self._responder.close()
            self._responder = None
