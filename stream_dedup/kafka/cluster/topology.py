"""Which tasks a group has, what each reads and writes, and how they are dealt out.

A task's number is its partition of the changelog, and the end of its transactional id. The consumer
group deals out *seats*, which are the partitions of one topic. Each seat has one part of the index.
A lead task holds little, and shares the first seat: with a seat of its own, the group could give
one worker just that, and another two parts.
"""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

from stream_dedup.kafka.cluster.topics import Partition, Topic, Topics
from stream_dedup.settings.kafka import ANSWERS, PROBES, REPARTITION

Role = Literal["decider", "spreader", "head", "shard"]


class Plan(NamedTuple):
    role: Role
    seat: int
    reads: list[Partition]  # and commits offsets for
    writes: list[Topic]
    is_fed: bool = False  # by the spreader, and not by the input


@dataclass(frozen=True)
class Topology:
    tasks: list[Plan]  # by their numbers
    seats: Topic
    standby: int | None = None  # the task that a worker without a seat follows

    @classmethod
    def of(cls, topics: Topics) -> Self:
        by, parts = topics.division.by, range(topics.division.parts)
        every, own = topics.input_partitions, [topics.changelog, topics.dead_letters]
        outputs = [*own, topics.output, topics.duplicates, *filter(None, [topics.counts])]
        if by == "key":
            reads = [[(name, n) for name in topics.inputs] for n in parts]
            return cls([Plan("decider", n, reads[n], outputs) for n in parts], topics.changelog)
        if by == "tasks":
            via = topics.internal[REPARTITION]
            deciders = [Plan("decider", n, [(via.name, n)], outputs, is_fed=True) for n in parts]
            return cls([*deciders, Plan("spreader", 0, every, [*own, via])], via)
        if by == "shards":
            probes, answers = topics.internal[PROBES], topics.internal[ANSWERS]
            shards = [Plan("shard", n, [], [answers]) for n in parts]
            return cls([*shards, Plan("head", 0, every, [*outputs, probes])], answers, len(parts))
        return cls([Plan("decider", 0, every, outputs)], topics.changelog, standby=0)

    def tasks_of(self, seats: Collection[int]) -> set[int]:
        return {number for number, plan in enumerate(self.tasks) if plan.seat in seats}

    @property
    def judges(self) -> set[int]:
        """The tasks that give verdicts."""
        return {n for n, plan in enumerate(self.tasks) if plan.role in ("decider", "head")}
