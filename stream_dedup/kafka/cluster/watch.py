"""Keeps asking whether Kafka answers and the topics stand, also while the loop is blocked."""

import logging
import threading
import time
from collections.abc import Callable

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.cluster.admin import Cluster
from stream_dedup.kafka.cluster.topics import Topic, Topics
from stream_dedup.kafka.failures import Aborted, Displaced

log = logging.getLogger(__name__)

_EVERY_S = 2
_PATIENCE_S = 4
_MISSES = 3  # in a row, before Kafka counts as away: within 20 s, and not for one broker's restart
_MISSING_TOPIC_S = 30  # a broker that has just started may not know a topic yet
# Listing a large cluster's topics is costly, so it rests this many times as long as that took.
_LISTING_REST, _LONGEST_REST_S = 20, 60


class ClusterWatch:
    """Calls `on_change`, which is an observer's `connected`, from a thread of its own."""

    def __init__(self, cluster: Cluster, topics: Topics, on_change: Callable[..., None]) -> None:
        self.topics = topics
        self.is_connected = True
        self.look_further: Callable[[Cluster], None] = lambda _: None
        self._cluster = cluster
        self._on_change = on_change
        self._found: dict[str, Topic | None] = {}
        self._missing_since: dict[str, float] = {}
        self._missing_inputs: list[str] = []  # as last told
        self._has_new_matches = self._has_lost_a_match = False
        self._rests_until = 0.0
        self._done = threading.Event()
        on_change(True)
        self._thread = threading.Thread(target=self._watch, name="watch", daemon=True)
        self._thread.start()

    @property
    def obstacle(self) -> str | None:
        """Why no write can succeed now, if that is so."""
        if not self.is_connected:
            return "Kafka does not answer"
        missing = [name for name in list(self._missing_since) if name not in self.topics.inputs]
        return f"the topic {missing[0]} does not exist" if missing else None

    def has_changed(self) -> bool:
        """Whether a topic has come, gone, grown or been replaced.

        Raises BrokerError where that is the end.
        """
        for name, since in list(self._missing_since.items()):
            if time.monotonic() - since > _MISSING_TOPIC_S:
                raise BrokerError(f"the topic {name} has been deleted. Create it and start again")
        changed = [
            known
            for known in self.topics.all
            if (found := self._found.get(known.name))
            and (found.id, found.partitions) != (known.id, known.partitions)
        ]
        changelog = self._found.get(self.topics.changelog.name)
        if changelog and changelog.id != self.topics.changelog.id:
            raise BrokerError(f"{changelog.name} was deleted and created again during the run")
        remade = self.topics.dead_letters, *self.topics.internal.values()
        is_lacking = any(topic.name in self._missing_since for topic in remade)
        return bool(changed) or is_lacking or self._has_new_matches or self._has_lost_a_match

    def has_lost(self, known: Topics) -> bool:
        """Whether one of the inputs that a pattern gave these topics is gone."""
        return self._has_lost_a_match or not known.matched <= self.topics.matched

    def confirm(self, known: Topics, names: set[str]) -> None:
        """Raises Displaced if one of these has been replaced since the last look."""
        try:
            found = self._cluster.look_at(sorted(names), _PATIENCE_S)
        except BrokerError as error:
            raise Aborted(str(error)) from None
        for topic in known.all:
            if (now := found.get(topic.name)) and now.id != topic.id:
                raise Displaced(topic.name)

    def follow(self, topics: Topics) -> None:
        self.topics, self._found, self._missing_since = topics, {}, {}
        self._has_new_matches = self._has_lost_a_match = False

    def close(self) -> None:
        self._done.set()

    def _watch(self) -> None:
        misses = 0
        while not self._done.wait(_EVERY_S):
            topics = self.topics
            try:
                found = self._cluster.look_at([topic.name for topic in topics.all], _PATIENCE_S)
            except BrokerError as error:
                misses, self._missing_since = misses + 1, {}
                if misses == _MISSES and not self._done.is_set():
                    log.error("%s. Waiting for it to come back", error)
                    self._set_connected(False)
                continue
            if misses >= _MISSES:
                log.info("Kafka answers again")
                self._set_connected(True)
            misses = 0
            if topics is self.topics:
                self._note(found)
            self.look_further(self._cluster)
            if time.monotonic() > self._rests_until and not self._done.is_set():
                self._match(topics)

    def _match(self, topics: Topics) -> None:
        started = time.monotonic()
        try:
            matched = self._cluster.follow_patterns()
        except BrokerError as error:
            log.warning("new topics go unnoticed for now: %s", error)
            return
        now = time.monotonic()
        self._rests_until = now + min(_LISTING_REST * (now - started), _LONGEST_REST_S)
        if topics is self.topics:
            self._has_new_matches = matched != {n: topics.inputs[n] for n in topics.matched}

    def _set_connected(self, is_connected: bool) -> None:
        self.is_connected, self._missing_inputs = is_connected, []
        self._on_change(is_connected)

    def _note(self, found: dict[str, Topic | None]) -> None:
        gone = [name for name, topic in found.items() if topic is None]
        self._has_lost_a_match = not self.topics.matched.isdisjoint(gone)
        missing = [name for name in gone if name not in self.topics.matched]
        for name in (name for name in missing if name not in self._missing_since):
            log.warning("the topic %s does not exist; waiting %d s for it", name, _MISSING_TOPIC_S)
        self._missing_since = {n: self._missing_since.get(n, time.monotonic()) for n in missing}
        self._found = found
        if (inputs := [n for n in missing if n in self.topics.inputs]) != self._missing_inputs:
            self._missing_inputs = inputs
            self._on_change(True, inputs)
