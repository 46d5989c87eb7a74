"""The tasks of `--shards`: the shards, and the head that asks them."""

from dataclasses import replace

from stream_dedup.kafka.cluster.own_topics import OwnTopic, channel
from stream_dedup.kafka.cluster.topics import Plan
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.processing.layout import Layout
from stream_dedup.kafka.processing.live_index import Routes
from stream_dedup.kafka.processing.role import Role
from stream_dedup.kafka.shards.head import Head
from stream_dedup.kafka.shards.shard import Shard
from stream_dedup.settings.kafka import ANSWERS, PROBES


class ShardsLayout(Layout):
    clients_a_task = 3  # two more carry probes and answers
    lead_has_index = True
    seats = ANSWERS

    @staticmethod
    def between(job: Job) -> dict[str, OwnTopic]:
        group, division = job.kafka.group_id, job.division
        partitions = {PROBES: 1, ANSWERS: division.parts}
        return {end: channel(group + end, count, division) for end, count in partitions.items()}

    @property
    def routes(self) -> Routes:
        return Routes(
            frozenset([self.context.topics.division.parts]),
            elsewhere="this worker does not have the head; send this to the one that has",
        )

    def role(self, task: int) -> Role:
        topics = self.context.topics
        if task < topics.division.parts:
            context = replace(self.context, preload=None, old_group=None)
            return Shard(task, Plan([], [topics.internal[ANSWERS]]), context)
        writes = [*self.outputs, topics.internal[PROBES]]
        return Head(task, Plan(topics.input_partitions, writes), self.context)
