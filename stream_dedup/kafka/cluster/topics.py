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
    matched: frozenset[str] = frozenset()  # the inputs that only a pattern names, which may go

    def partitions_of(self, task: int) -> list[Partition]:
        return [
            (topic.name, number)
            for topic in self.inputs.values()
            for number in ([task] if self.is_keyed else range(topic.partitions))
        ]

    @property
    def input_partitions(self) -> list[Partition]:
        return [each for task in range(self.tasks) for each in self.partitions_of(task)]

    def shared_inputs(self, other: "Topics") -> set[str]:
        """Those that are the same topic in both, and not one of the same name."""
        ids = {name: topic.id for name, topic in other.inputs.items()}
        return {name for name, topic in self.inputs.items() if ids.get(name) == topic.id}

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


def label_in(log_name: str) -> str:
    return log_name.rpartition(":")[0]


def count_tasks(inputs: list[Topic], changelog: Topic | None, *, is_keyed: bool) -> int:
    if not is_keyed:
        return 1
    examples = {topic.partitions: topic.name for topic in inputs}
    if len(examples) > 1:
        listed = ", ".join(f"{name} has {count}" for count, name in examples.items())
        raise BrokerError(
            f"--scope key needs inputs with equally many partitions, but {listed}. "
            "Make them equal, or leave the odd ones out of --input-topic"
        )
    if not (source := inputs[0] if inputs else changelog):
        raise BrokerError("--scope key needs an input to start, whose partitions give its tasks")
    return source.partitions
