"""`python -m stream_dedup.demo`: writes the generated feed to a topic of a real broker."""

import threading
import time
from itertools import islice

import click
from confluent_kafka import KafkaError, KafkaException, Message, Producer

from stream_dedup.demo.feed import Post, posts, with_retellings, with_updates
from stream_dedup.demo.pipeline import produce
from stream_dedup.process import stop_on_signal

_PATIENCE_S = 10
_MOST_QUEUED = 50_000  # half of what librdkafka's queue holds


@click.command(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.option("-b", "--brokers", required=True, metavar="HOST:PORT", help="Bootstrap brokers.")
@click.option("--topic", required=True, metavar="TOPIC", help="An existing topic.")
@click.option("--rate", type=click.IntRange(min=1), default=100, help="Posts a second.")
@click.option("--messages", type=click.IntRange(min=0), help="Stop after this many.")
def command(brokers: str, topic: str, rate: int, messages: int | None) -> None:
    """Write invented posts, reposts, updates and retellings to a topic, until Ctrl-C."""
    written = 0

    def count(error: KafkaError | None, _: Message) -> None:
        nonlocal written
        if error:
            raise KafkaException(error)
        written += 1

    stop = stop_on_signal()
    usual = {"enable.idempotence": True, "allow.auto.create.topics": False, "log_level": 0}
    producer = Producer(usual | {"bootstrap.servers": brokers, "on_delivery": count})
    try:
        if error := producer.list_topics(topic, _PATIENCE_S).topics[topic].error:
            raise KafkaException(error)
        _write(producer, topic, rate, messages, stop)
        if unsent := producer.flush(_PATIENCE_S):
            raise click.ClickException(f"{brokers} did not confirm the last {unsent:,} posts")
    except KafkaException as failure:
        cause = failure.args[0].str()
        raise click.ClickException(f"cannot write to {topic} on {brokers}: {cause}") from None
    click.echo(f"{written:,} posts written to {topic}")


def _write(
    producer: Producer, topic: str, rate: int, messages: int | None, stop: threading.Event
) -> None:
    # Each run has its own texts and ids. Otherwise a restart would write nothing but copies.
    run, started = time.time_ns() // 10**6, time.monotonic()
    feed = with_retellings(with_updates(posts(seed=run)), seed=run)
    for number, post in enumerate(islice(feed, messages)):
        if stop.wait(started + number / rate - time.monotonic()):
            return
        original = post.original and f"{run}-{post.original}"
        produce(producer, topic, Post(f"{run}-{post.id}", post.text, original, post.edit))
        producer.poll(0)
        while len(producer) >= _MOST_QUEUED and not stop.is_set():
            producer.poll(0.1)


if __name__ == "__main__":
    command(prog_name="python -m stream_dedup.demo")
