"""The settings of the topics that a run creates."""

from confluent_kafka.admin import NewTopic

from stream_dedup.errors import BrokerError, SettingsError
from stream_dedup.kafka.cluster.clients import LARGEST_RECORD
from stream_dedup.kafka.cluster.division import HOW_TO_CHANGE, Division
from stream_dedup.kafka.cluster.topics import NO_LIMIT, Topic
from stream_dedup.settings.kafka import PROBES, REPARTITION

LARGEST_PART = 2**19  # of a commit, a probe or an answer: half of what a topic takes by default

# Retention runs on the wall clock, so a pause would delete live originals. We trim instead.
_KEEP_ALL = {"cleanup.policy": "delete", "retention.ms": "-1"}
_HOSTED_LIMIT = 8 * 2**20  # the largest record that Confluent Cloud allows
_SIZES = [*({"max.message.bytes": str(size)} for size in (LARGEST_RECORD, _HOSTED_LIMIT)), {}]
_SEGMENTS = {"segment.bytes": str(64 * 2**20)}  # the broker frees whole ones
_TRIMMED = _KEEP_ALL | {"retention.bytes": "-1"} | _SEGMENTS
_PARTS = {"max.message.bytes": str(2 * LARGEST_PART)}
_BRIEF = {"cleanup.policy": "delete", "retention.ms": "600000", "retention.bytes": str(2**30)}


def changelog_choices(name: str, tasks: int) -> list[NewTopic]:
    return [NewTopic(name, tasks, config=_TRIMMED | _PARTS)]


def dead_letter_choices(name: str) -> list[NewTopic]:
    """The best first. A dead letter should hold whatever the input held, but brokers set limits."""
    # Kafka 3.5 and earlier lack this setting, and by default take any time.
    times = [{"message.timestamp.after.max.ms": str(NO_LIMIT)}, {}]
    return [NewTopic(name, 1, config=_KEEP_ALL | size | time) for size in _SIZES for time in times]


def internal_choices(group: str, ending: str, division: Division) -> list[NewTopic]:
    name, partitions = group + ending, 1 if ending == PROBES else division.parts
    if ending == REPARTITION:
        return [NewTopic(name, partitions, config=_TRIMMED | size) for size in _SIZES]
    return [NewTopic(name, partitions, config=_BRIEF | _PARTS | more) for more in (_SEGMENTS, {})]


def counts_choices(name: str, partitions: int) -> list[NewTopic]:
    return [NewTopic(name, partitions, config={"cleanup.policy": "compact"})]


def instructions(new: NewTopic) -> str:
    settings = ", ".join(f"{name}={value}" for name, value in (new.config or {}).items())
    return f"{new.topic} with {new.num_partitions} partition(s) and {settings}"


def doubt_about_counts(counts: Topic) -> str | None:
    if counts.is_compacted or not counts.has_settings:
        return None
    return f"{counts.name} is not compacted, so it keeps every update: set cleanup.policy=compact"


def check_changelog(changelog: Topic, division: Division) -> None:
    if division.by == "key" and changelog.partitions != division.tasks:
        raise BrokerError(
            f"the input has {division.tasks} partitions and {changelog.name} has "
            f"{changelog.partitions}. "
            "Under --scope key they must be equal, and keys cannot take their state to another "
            "partition: delete the changelog topic and the state directories to start a new index"
        )
    if division.has_lead:
        _check_partitions(changelog, division.tasks, division)
    _check_keeps_all(changelog, "live originals")
    _check_takes_parts(changelog)


def check_internal(topic: Topic, ending: str, division: Division) -> None:
    _check_partitions(topic, 1 if ending == PROBES else division.parts, division)
    if ending == REPARTITION:
        _check_keeps_all(topic, "records that have yet to come out")
    elif topic.is_compacted:
        raise BrokerError(f"set cleanup.policy=delete on {topic.name}, whose records have no keys")
    else:
        _check_takes_parts(topic)


def _check_partitions(topic: Topic, needed: int, division: Division) -> None:
    if topic.partitions != needed:
        raise SettingsError(
            f"{division.flag} needs {needed} partition(s) in {topic.name}, which has "
            f"{topic.partitions}: the group was made with another --tasks or --shards, or without. "
            f"{HOW_TO_CHANGE}"
        )


def _check_keeps_all(topic: Topic, at_stake: str) -> None:
    if topic.is_compacted or topic.expires:
        raise BrokerError(
            f"{topic.name} would lose {at_stake}: set cleanup.policy=delete, "
            "retention.ms=-1 and retention.bytes=-1 on it"
        )


def _check_takes_parts(topic: Topic) -> None:
    if topic.largest_record < LARGEST_PART + 1024:
        raise BrokerError(f"set max.message.bytes={2 * LARGEST_PART} or more on {topic.name}")
