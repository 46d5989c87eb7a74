"""The head's side: puts a question to the shards, and waits until each has answered."""

import itertools
import logging
import math
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from msgspec.structs import replace

from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Topics
from stream_dedup.kafka.failures import Delayed, TaskAway
from stream_dedup.kafka.shards.channel import Answer, Channel, Listener, Probe
from stream_dedup.settings.kafka import ANSWERS, PROBES
from stream_dedup.sketch.recipe import Recipe

log = logging.getLogger(__name__)

_PING_EVERY_S = 0.25
_AWAY_AFTER_S = 2
_SLOW_AFTER_S = 0.1  # then the loop goes on, as a shard of its own may need to catch up
_GLANCE_S = 0.05


@dataclass
class _Question:
    probe: Probe
    last_ping: int  # that went out before it did
    asked_at: float
    answers: dict[int, Answer] = field(default_factory=dict)

    @property
    def missing(self) -> list[int]:
        return [shard for shard in self.probe.shards if shard not in self.answers]


class Prober:
    """Any thread may ask.

    Pings show which shards are there. One that answers a ping and not an earlier probe has missed
    that, as when it has just started, and gets it again. Every replica of a shard answers, and the
    first counts.
    """

    def __init__(
        self, clients: Clients, topics: Topics, end: Callable[[], int], recipe: Callable[[], Recipe]
    ) -> None:
        """`end` says up to which original the shards are needed now."""
        self._recipe = recipe
        probes = topics.internal[PROBES].name, 0
        self._channel = Channel(clients, topics.internal[ANSWERS], Answer, probes)
        self._shards, self._end = list(range(topics.division.parts)), end
        first_id = secrets.randbits(62)  # other heads may be asking too
        self._ids, self._first_id, self._last_ping = itertools.count(first_id), first_id, first_id
        self._pinged_at, self._started_at = -math.inf, time.monotonic()
        self._heard_at = [-math.inf] * len(self._shards)
        self._reported: list[int] = []
        self._questions: dict[int, _Question] = {}
        self._changed = threading.Condition()
        self.is_open = False
        self._patience = threading.local()
        self._listener = Listener("prober", self._listen)

    @property
    def away(self) -> list[int]:
        now = time.monotonic()
        return [shard for shard, at in enumerate(self._heard_at) if now - at > _AWAY_AFTER_S]

    def require_prompt(self) -> None:
        """Raises Delayed if a question has been open for long, or what has ended the listening."""
        self._require_all()
        asked_at = [each.asked_at for each in self._questions.copy().values()]
        if asked_at and time.monotonic() - min(asked_at) > _SLOW_AFTER_S:
            raise Delayed

    def raise_failure(self) -> None:
        self._listener.raise_failure()

    def ask(self, probe: Probe) -> dict[int, Answer]:
        """Waits for as long as it is open, unless this thread is impatient. Raises TaskAway."""
        with self._changed:
            probe = replace(probe, id=next(self._ids), recipe=self._recipe())
            question = self._questions[probe.id] = _Question(
                probe, self._last_ping, time.monotonic()
            )
            try:
                self._check()
                self._channel.send(probe)
                while question.missing:
                    self._changed.wait(_GLANCE_S)
                    self._check()
            finally:
                del self._questions[probe.id]
        return question.answers

    @contextmanager
    def impatient(self) -> Iterator[None]:
        self._patience.is_short = True
        try:
            yield
        finally:
            self._patience.is_short = False

    def set_open(self, is_open: bool) -> None:
        with self._changed:
            self.is_open = is_open
            self._changed.notify_all()

    def close(self) -> None:
        self.set_open(False)
        self._listener.close()
        self._channel.close()

    def _check(self) -> None:
        if not self.is_open:
            raise TaskAway("the head is restarting")
        if getattr(self._patience, "is_short", False):
            self._require_all()

    def _require_all(self) -> None:
        self._listener.raise_failure()
        if away := self.away:
            raise TaskAway(f"{_named(away)} not answering")

    def _listen(self) -> None:
        if time.monotonic() - self._pinged_at > _PING_EVERY_S:
            self._ping()
            self._report()
        if received := self._channel.receive(_GLANCE_S):
            with self._changed:
                self._note(*received)

    def _ping(self) -> None:
        with self._changed:
            self._last_ping, self._pinged_at = next(self._ids), time.monotonic()
            end = max([self._end(), *(each.probe.end for each in self._questions.values())])
            ping = Probe(self._shards, 0, end, is_ping=True, recipe=self._recipe())
            self._channel.send(replace(ping, id=self._last_ping))

    def _note(self, shard: int, answer: Answer) -> None:
        if not 0 <= answer.id - self._first_id < 2**40:
            return
        self._heard_at[shard] = time.monotonic()
        if (question := self._questions.get(answer.id)) and shard in question.missing:
            question.answers[shard] = answer
            if not question.missing:
                self._changed.notify_all()
        for each in self._questions.values() if answer.is_ping else ():
            if each.last_ping < answer.id and shard in each.missing:
                each.last_ping = self._last_ping
                self._channel.send(replace(each.probe, shards=each.missing))

    def _report(self) -> None:
        away = self.away if time.monotonic() - self._started_at > _AWAY_AFTER_S else []
        if set(away) - set(self._reported):
            log.warning("%s not answering, so the stream waits", _named(away))
        elif self._reported and not away:
            log.info("every shard answers again")
        self._reported = away


def _named(shards: list[int]) -> str:
    listed = ", ".join(map(str, shards))
    return f"shards {listed} are" if len(shards) > 1 else f"shard {listed} is"
