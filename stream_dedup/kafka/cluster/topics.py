"""The topics of a run, as the cluster described them."""

from dataclasses import dataclass

from stream_dedup.errors import BrokerError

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
    expires: bool = False


@dataclass(frozen=True)
class Topics:
    inputs: dict[str, Topic]
    output: Topic
    duplicates: Topic
    changelog: Topic
    dead_letters: Topic
    tasks: int
    is_keyed: bool
    counts: Topic | None = None

    def partitions_of(self, task: int) -> list[Partition]:
        return [
            (topic.name, number)
            for topic in self.inputs.values()
            for number in ([task] if self.is_keyed else range(topic.partitions))
        ]

    @property
    def input_partitions(self) -> list[Partition]:
        return [each for task in range(self.tasks) for each in self.partitions_of(task)]

    def log_name(self, partition: Partition) -> str:
        """Offsets mean something only under this name, which a recreated topic does not share."""
        return f"{partition[0]}:{partition[1]}:{self.inputs[partition[0]].id}"

    @property
    def written(self) -> list[Topic]:
        topics = self.output, self.duplicates, self.changelog, self.dead_letters, self.counts
        return list(dict.fromkeys(filter(None, topics)))

    @property
    def all(self) -> list[Topic]:
        return [*self.inputs.values(), *self.written]

    @property
    def smallest_limit(self) -> int:
        return min(topic.largest_record for topic in self.written)


def label_of(partition: Partition) -> str:
    return "{}:{}".format(*partition)


def count_tasks(inputs: list[Topic], *, is_keyed: bool) -> int:
    counts = {topic.partitions for topic in inputs}
    if is_keyed and len(counts) > 1:
        listed = ", ".join(f"{topic.name} has {topic.partitions}" for topic in inputs)
        raise BrokerError(f"--scope key needs inputs with equally many partitions, but {listed}")
    return counts.pop() if is_keyed else 1
