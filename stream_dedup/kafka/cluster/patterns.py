"""Which topics the patterns among the inputs stand for."""

import logging
from collections.abc import Collection
from itertools import islice
from typing import Any, NamedTuple

import re2

from stream_dedup.errors import SettingsError
from stream_dedup.kafka.cluster.topics import Topic
from stream_dedup.settings.kafka import (
    CHANGELOG,
    DEAD_LETTERS,
    GROUP_PREFIX,
    GROUP_TOPICS,
    KafkaSettings,
)

log = logging.getLogger(__name__)

UNREADABLE = "the right Read is lacking"

_MOST_LISTED = 10


class Matches(NamedTuple):
    topics: dict[str, Topic]  # to be read, beside those that are named
    left_out: dict[str, str]  # with the reason


class TopicPatterns:
    """Raises SettingsError for a pattern that cannot be read."""

    def __init__(self, settings: KafkaSettings) -> None:
        self._settings = settings
        self._compiled = {pattern: _compiled(pattern) for pattern in settings.input_patterns}

    def matched_by(self, pattern: str, names: Collection[str]) -> list[str]:
        """As in librdkafka, a match need not reach the end of the name."""
        return sorted(filter(self._compiled[pattern].search, names))

    def choose(self, names: Collection[str]) -> tuple[list[str], dict[str, str]]:
        """Takes all the cluster's topics. Returns those to read, and why others are left out."""
        matched = {name for pattern in self._compiled for name in self.matched_by(pattern, names)}
        matched -= {*self._settings.input_names, *self._settings.own_topics}
        reasons = {name: self._why_not(name, names) for name in sorted(matched)}
        wanted = [name for name, why in reasons.items() if not why]
        return wanted, {name: why for name, why in reasons.items() if why}

    def _why_not(self, name: str, names: Collection[str]) -> str | None:
        if name.startswith("__"):
            return "it is internal to Kafka"
        if name.endswith(DEAD_LETTERS):  # even alone, as they outlast their group's other topics
            return "it holds dead letters"
        if GROUP_PREFIX + name + CHANGELOG in names:  # two such groups would feed each other
            return f"it is the output of the stream-dedup group {GROUP_PREFIX}{name}"
        for group in (name.removesuffix(end) for end in GROUP_TOPICS if name.endswith(end)):
            is_ours = group.startswith(GROUP_PREFIX) or group + DEAD_LETTERS in names
            if is_ours or group == self._settings.take_over_from:
                return f"it belongs to the stream-dedup group {group}"
        return None


def log_changes(before: Matches | None, now: Matches, settings: KafkaSettings) -> None:
    old = before or Matches({}, {})
    if added := now.topics.keys() - old.topics.keys():
        log.info("the input now includes %s", listed(sorted(added)))
    if gone := old.topics.keys() - now.topics.keys():
        log.warning("going on without %s: deleted, or no longer ours to read", listed(sorted(gone)))
    if left_out := sorted(now.left_out.items() - old.left_out.items()):
        reasons = [f"{name} ({why})" for name, why in left_out]
        log.warning("a pattern matches, but we do not read, %s", listed(reasons))
    if not now.topics and (gone or not before):
        log.warning("%s for now", no_match(settings))


def no_match(settings: KafkaSettings) -> str:
    others = "other topic" if settings.input_names else "topic"
    return f"no {others} that we may read matches {' or '.join(settings.input_patterns)}"


def listed(items: Collection[str]) -> str:
    more = len(items) - _MOST_LISTED
    return ", ".join(islice(items, _MOST_LISTED)) + (f" and {more} more" if more > 0 else "")


def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(pattern.encode(errors="replace").decode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise SettingsError(f"--input-topic '{pattern}' is no RE2 pattern: {cause}") from None
