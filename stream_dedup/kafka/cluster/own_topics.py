"""The topics that a run creates: the settings that each would like, and those that it needs."""

from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from stream_dedup.errors import BrokerError, SettingsError
from stream_dedup.kafka.cluster.clients import LARGEST_RECORD
from stream_dedup.kafka.cluster.division import HOW_TO_CHANGE, Division
from stream_dedup.kafka.cluster.topics import NO_LIMIT, Topic

LARGEST_PART = 2**19  # of a commit, a probe or an answer: half of what a topic takes by default

_HOUR_MS, _DAY_MS = 3_600_000, 86_400_000
_KEPT_WINDOWS = 2  # the second is for messages that come late, and for a backlog
_HOSTED_LIMIT = 8 * 2**20  # the largest record that Confluent Cloud and MSK Serverless allow

Settings = dict[str, int | str]

# Retention runs on the wall clock, so a pause would delete live originals. We trim instead.
_KEEP_ALL = {"retention.ms": [-1, *range(3650 * _DAY_MS, 0, -_DAY_MS)], "retention.bytes": [-1]}
_BRIEF = {"retention.ms": [600_000, _HOUR_MS, _DAY_MS], "retention.bytes": [2**30]}
_RECORDS = {"max.message.bytes": [LARGEST_RECORD, *range(_HOSTED_LIMIT, 2**20, -(2**20))]}
_PARTS = {"max.message.bytes": [2 * LARGEST_PART]}
_SEGMENTS = {"segment.bytes": [64 * 2**20]}  # the broker frees whole ones
_ANY_TIME = {"message.timestamp.after.max.ms": [NO_LIMIT]}  # the default until Kafka 4.0


class OwnTopic(NamedTuple):
    name: str
    partitions: int
    wishes: dict[str, list[int]]  # each setting's values, from the best to the likeliest allowed
    # Raises if a topic will not do. Returns a warning, if it has one.
    check: Callable[[Topic], str | None] = lambda _: None
    cleanup: str = "delete"
    is_trimmed: bool = False

    @property
    def instructions(self) -> str:
        """Without what only tunes it."""
        unlimited = (f", {name}=-1" for name, values in self.wishes.items() if values[0] == -1)
        needed = f"cleanup.policy={self.cleanup}{''.join(unlimited)}"
        return f"{self.name} with {self.partitions} partition(s) and {needed}"

    def best_settings(self, is_allowed: Callable[[Settings], bool]) -> Settings:
        """A setting of which no value is allowed is left to the broker."""
        chosen: Settings = {"cleanup.policy": self.cleanup}
        if is_allowed(ideal := chosen | {name: each[0] for name, each in self.wishes.items()}):
            return ideal
        for name, values in self.wishes.items():
            choices = [chosen | {name: value} for value in values]
            at = 0 if is_allowed(choices[0]) else bisect_left(choices, True, 1, key=is_allowed)
            chosen = choices[at] if at < len(choices) else chosen
        return chosen


def changelog(name: str, division: Division, window_ms: int) -> OwnTopic:
    check = partial(_check_changelog, division, window_ms)
    return OwnTopic(name, division.tasks, _KEEP_ALL | _PARTS | _SEGMENTS, check, is_trimmed=True)


def dead_letters(name: str) -> OwnTopic:
    """A dead letter should hold whatever the input held."""
    return OwnTopic(name, 1, _KEEP_ALL | _RECORDS | _ANY_TIME)


def relay(name: str, division: Division, window_ms: int) -> OwnTopic:
    """For input records on their way to the parts of the index."""
    check = partial(_check_relay, division, window_ms)
    return OwnTopic(name, division.parts, _KEEP_ALL | _RECORDS | _SEGMENTS, check, is_trimmed=True)


def channel(name: str, partitions: int, division: Division) -> OwnTopic:
    """For messages between tasks, none of which is read later."""
    check = partial(_check_channel, division, partitions)
    return OwnTopic(name, partitions, _BRIEF | _PARTS | _SEGMENTS, check)


def counts(name: str, partitions: int) -> OwnTopic:
    return OwnTopic(name, partitions, {}, _check_counts, "compact")


def _check_counts(topic: Topic) -> str | None:
    if topic.is_compacted or not topic.has_settings:
        return None
    return f"{topic.name} is not compacted, so it keeps every update: set cleanup.policy=compact"


def _check_changelog(division: Division, window_ms: int, topic: Topic) -> str | None:
    if division.by == "key" and topic.partitions != division.tasks:
        raise BrokerError(
            f"the input has {division.tasks} partitions and {topic.name} has {topic.partitions}. "
            "Under --scope key they must be equal, and keys cannot take their state to another "
            "partition: delete the changelog topic and the state directories to start a new index"
        )
    if division.has_lead:
        _check_partitions(topic, division.tasks, division)
    _check_takes_parts(topic)
    return _check_retention(topic, window_ms, "live originals")


def _check_relay(division: Division, window_ms: int, topic: Topic) -> str | None:
    _check_partitions(topic, division.parts, division)
    return _check_retention(topic, window_ms, "records that have yet to come out")


def _check_channel(division: Division, partitions: int, topic: Topic) -> str | None:
    _check_partitions(topic, partitions, division)
    if topic.is_compacted:
        raise BrokerError(f"set cleanup.policy=delete on {topic.name}, whose records have no keys")
    _check_takes_parts(topic)
    return None


def _check_partitions(topic: Topic, needed: int, division: Division) -> None:
    if topic.partitions != needed:
        raise SettingsError(
            f"{division.flag} needs {needed} partition(s) in {topic.name}, which has "
            f"{topic.partitions}: the group was made with another --tasks or --shards, or without. "
            f"{HOW_TO_CHANGE}"
        )


def _check_retention(topic: Topic, window_ms: int, at_stake: str) -> str | None:
    """No limit in bytes will do, since nothing says how much a window holds."""
    if topic.is_compacted or topic.retention_bytes >= 0:
        raise BrokerError(
            f"{topic.name} would lose {at_stake}: set cleanup.policy=delete and "
            "retention.bytes=-1 on it"
        )
    if not topic.expires:
        return None
    keeps = f"{topic.name} keeps records for only {topic.retention_ms / _DAY_MS:.4g} day(s)"
    if topic.retention_ms < (least_ms := max(_KEPT_WINDOWS * window_ms, _DAY_MS)):
        hours = topic.retention_ms // _KEPT_WINDOWS // _HOUR_MS
        shorter = f". If the broker allows no more, use --window {hours}h or less"
        raise BrokerError(
            f"{keeps}, and would lose {at_stake}: it needs retention.ms=-1 or at least "
            f"{least_ms}{shorter if topic.retention_ms >= _DAY_MS else ''}"
        )
    return f"{keeps}. The window fits, but a group that stops or lags that long loses {at_stake}"


def _check_takes_parts(topic: Topic) -> None:
    if topic.largest_record < LARGEST_PART + 1024:
        raise BrokerError(f"set max.message.bytes={2 * LARGEST_PART} or more on {topic.name}")
