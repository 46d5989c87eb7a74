"""Runs the real processor between a producer and a consumer, on librdkafka's embedded broker."""

import threading
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from typing import Any

import msgspec
from confluent_kafka import OFFSET_BEGINNING, Consumer, Message, Producer, TopicPartition

from stream_dedup.demo.feed import Post
from stream_dedup.demo.words import OUTLETS
from stream_dedup.engine.verdict import Verdict
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.processing.live_index import LiveIndex
from stream_dedup.kafka.run import run
from stream_dedup.monitor.observer import Observer
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.monitoring import Monitoring
from stream_dedup.settings.output import Output

INPUT, OUTPUT = "posts", "tagged"
FIELDS = Fields(author_field="outlet")
_SOURCES = ("web", "app", "api")  # something for --metric-label to count by
# The embedded broker silently keeps only 5 MiB of a partition, so the feed must not run far ahead.
_MOST_IN_FLIGHT = 4000
_STEP_S = 0.02


def tag_through_kafka(
    feed: Iterator[Post],
    config: Config,
    monitoring: Monitoring,
    observer: Observer,
    stop: threading.Event,
    due_by: Callable[[float], int] | None = None,
    live: LiveIndex | None = None,
) -> Iterator[tuple[Post, Verdict]]:
    """Yields each post once it is read from the output topic. Ends with the feed, or on `stop`.

    `due_by` paces the feed: it gives the number of posts to have sent after so many seconds.
    """
    # The broker lives inside this client. It serves one batch a fetch, so a trickle must linger.
    lingering = {"linger.ms": 200} if due_by else {}
    producer = Producer({"test.mock.num.brokers": 1, "log_level": 0, **lingering})
    [broker] = producer.list_topics(INPUT, 10).brokers.values()
    address = f"{broker.host}:{broker.port}"
    partitions = producer.list_topics(OUTPUT, 10).topics[OUTPUT].partitions
    kafka = KafkaSettings(brokers=address, input_topic=(INPUT,), output_topic=OUTPUT)
    reading = {"bootstrap.servers": address, "group.id": "demo", "fetch.wait.max.ms": 20}

    with closing(Consumer(reading)) as consumer, ThreadPoolExecutor(1) as pool:
        consumer.assign([TopicPartition(OUTPUT, each, OFFSET_BEGINNING) for each in partitions])
        job = Job(config, FIELDS, Output(), kafka, monitoring)
        processor = pool.submit(run, job, {}, observer, stop, live)
        in_flight: dict[str, Post] = {}
        started, sent, is_exhausted = time.monotonic(), 0, False
        try:
            while (in_flight or not is_exhausted) and not processor.done():
                due = _MOST_IN_FLIGHT - len(in_flight)
                if due_by:
                    due = min(due, due_by(time.monotonic() - started) - sent)
                fresh = {post.id: post for post in islice(feed, due)}
                for post in fresh.values():
                    produce(producer, INPUT, post)
                in_flight |= fresh
                sent, is_exhausted = sent + len(fresh), is_exhausted or len(fresh) < due
                producer.poll(0)
                for message in consumer.consume(_MOST_IN_FLIGHT, _STEP_S):
                    id = msgspec.json.decode(message.value() or b"")["id"]
                    yield in_flight.pop(id), _verdict(message)
        finally:
            stop.set()
            processor.result()


def produce(producer: Producer, topic: str, post: Post) -> None:
    """A post and its copies share a key, so Kafka keeps their order and the answers hold."""
    source = _SOURCES[len(post.text) % len(_SOURCES)]
    outlet = OUTLETS[zlib.crc32(post.id.encode()) % len(OUTLETS)]
    value = msgspec.json.encode(
        {"id": post.id, "text": post.text, "source": source, "outlet": outlet}
    )
    producer.produce(topic, value, key=post.original or post.id)


def _verdict(message: Message) -> Verdict:
    headers: Any = message.headers()
    members = {name.removeprefix("dedup."): value.decode() for name, value in headers}
    return msgspec.convert(members, Verdict, strict=False)
