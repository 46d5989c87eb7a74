"""The topics of a run, as the cluster described them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from stream_dedup.kafka.cluster.division import Division

Partition = tuple[str, int]

NO_LIMIT = 2**63 - 1


@dataclass(frozen=True)
class Topic:
    name: str
    id: str  # changes when the topic is deleted and created again
    partitions: int
    # Kafka's defaults stand in where we may not read the settings.
    has_settings: bool = False
    largest_record: int = 1_048_588
    most_ahead_ms: int = NO_LIMIT
    most_behind_ms: int = NO_LIMIT
    is_compacted: bool = False
    retention_ms: int = -1  # which is no limit
    retention_bytes: int = -1

    @property
    def expires(self) -> bool:
        return self.retention_ms >= 0

    @property
    def may_expire(self) -> bool:
        return self.expires or not self.has_settings

    @property
    def all_partitions(self) -> list[Partition]:
        return [(self.name, number) for number in range(self.partitions)]


@dataclass(frozen=True)
class Topics:
    inputs: dict[str, Topic]
    output: Topic
    duplicates: Topic
    changelog: Topic
    dead_letters: Topic
    division: Division
    counts: Topic | None = None
    matched: frozenset[str] = frozenset()  # the inputs that only a pattern names, which may go
    internal: dict[str, Topic] = field(default_factory=dict)  # between tasks; by their endings

    @property
    def input_partitions(self) -> list[Partition]:
        return [each for topic in self.inputs.values() for each in topic.all_partitions]

    def shared_inputs(self, other: "Topics") -> set[str]:
        """Those that are the same topic in both, and not one of the same name."""
        ids = {name: topic.id for name, topic in other.inputs.items()}
        return {name for name, topic in self.inputs.items() if ids.get(name) == topic.id}

    def log_name(self, partition: Partition) -> str:
        """Offsets mean something only under this name, which a recreated topic does not share."""
        return f"{label_of(partition)}:{self.named(partition[0]).id}"

    def named(self, name: str) -> Topic:
        """One that a task reads."""
        return self.inputs.get(name) or next(t for t in self.internal.values() if t.name == name)

    @property
    def written(self) -> list[Topic]:
        topics = self.output, self.duplicates, self.changelog, self.dead_letters, self.counts
        return list(dict.fromkeys(filter(None, [*topics, *self.internal.values()])))

    @property
    def all(self) -> list[Topic]:
        return [*self.inputs.values(), *self.written]


class Plan(NamedTuple):
    """What one task reads and writes."""

    reads: list[Partition]  # and commits offsets for
    writes: list[Topic]
    is_fed: bool = False  # by another task, and not by the input
    note: str | None = None  # the metadata of its offsets
    marks: tuple[str, ...] = ()  # log names that its changelog keeps beside those that it reads


def label_of(partition: Partition) -> str:
    return "{}:{}".format(*partition)


def label_in(log_name: str) -> str:
    return log_name.rpartition(":")[0]
