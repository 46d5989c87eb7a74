"""The settings of the topics that a run creates."""

from confluent_kafka.admin import NewTopic

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.cluster.clients import LARGEST_RECORD
from stream_dedup.kafka.cluster.topics import NO_LIMIT, Topic

LARGEST_PART = 2**19  # of a changelog record: half of what a topic takes by default

# Retention runs on the wall clock, so a pause would delete live originals. We trim instead.
_KEEP_ALL = {"cleanup.policy": "delete", "retention.ms": "-1"}
_HOSTED_LIMIT = 8 * 2**20  # the largest record that Confluent Cloud allows


def changelog_choices(name: str, tasks: int) -> list[NewTopic]:
    sizes = {"segment.bytes": str(64 * 2**20), "max.message.bytes": str(2 * LARGEST_PART)}
    return [NewTopic(name, tasks, config=_KEEP_ALL | {"retention.bytes": "-1"} | sizes)]


def dead_letter_choices(name: str) -> list[NewTopic]:
    """The best first. A dead letter should hold whatever the input held, but brokers set limits."""
    sizes = [{"max.message.bytes": str(size)} for size in (LARGEST_RECORD, _HOSTED_LIMIT)]
    # Kafka 3.5 and earlier lack this setting, and by default take any time.
    times = [{"message.timestamp.after.max.ms": str(NO_LIMIT)}, {}]
    return [
        NewTopic(name, 1, config=_KEEP_ALL | size | time) for size in [*sizes, {}] for time in times
    ]


def counts_choices(name: str, partitions: int) -> list[NewTopic]:
    return [NewTopic(name, partitions, config={"cleanup.policy": "compact"})]


def instructions(new: NewTopic) -> str:
    settings = ", ".join(f"{name}={value}" for name, value in (new.config or {}).items())
    return f"{new.topic} with {new.num_partitions} partition(s) and {settings}"


def doubt_about_counts(counts: Topic) -> str | None:
    if counts.is_compacted or not counts.has_settings:
        return None
    return f"{counts.name} is not compacted, so it keeps every update: set cleanup.policy=compact"


def check_changelog(changelog: Topic, tasks: int, *, is_keyed: bool) -> None:
    if is_keyed and changelog.partitions != tasks:
        raise BrokerError(
            f"the input has {tasks} partitions and {changelog.name} has {changelog.partitions}. "
            "Under --scope key they must be equal, and keys cannot take their state to another "
            "partition: delete the changelog topic and the state directories to start a new index"
        )
    if changelog.is_compacted or changelog.expires:
        raise BrokerError(
            f"{changelog.name} would lose live originals: set cleanup.policy=delete, "
            "retention.ms=-1 and retention.bytes=-1 on it"
        )
    if changelog.largest_record < LARGEST_PART + 1024:
        raise BrokerError(f"set max.message.bytes={2 * LARGEST_PART} or more on {changelog.name}")
