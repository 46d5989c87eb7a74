"""What a task works with. The tasks of one worker share most of it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from stream_dedup.engine.batch import Batch
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Partition, Topics
from stream_dedup.kafka.group.membership import Membership
from stream_dedup.kafka.input.partition_group import PartitionGroup
from stream_dedup.kafka.processing.live_index import LiveIndex
from stream_dedup.kafka.processing.processor import Processor
from stream_dedup.kafka.takeover.old_group import OldGroup
from stream_dedup.monitor.observer import Observer


@dataclass
class TaskContext:
    clients: Clients
    topics: Topics
    member: Membership
    inputs: PartitionGroup
    processor: Processor
    observer: Observer
    transactional: bool
    obstacle: Callable[[], str | None]  # why no write can succeed now, if that is so
    live: LiveIndex | None = None
    # What a new index starts from.
    preload: Callable[[], Iterator[Batch]] | None = None
    old_group: str | None = None
    predecessor: OldGroup | None = None  # that group, or the one that a warm-up names
    follows_patterns: bool = False
    has_lost_input: Callable[[], bool] = lambda: False  # of those that a pattern matched
    confirm_topics: Callable[[set[str]], None] = lambda _: None  # or raises Displaced
    may_read: Callable[[], bool] = lambda: True  # whether those that the task feeds have room
    ends: dict[Partition, int] | None = None  # of the input, under --exit-at-end
