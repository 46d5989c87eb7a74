"""`stream-dedup demo`: the whole pipeline, with nothing to set up."""

from itertools import islice

import click
from rich.console import Console

from stream_dedup.cli.options import with_settings
from stream_dedup.cli.signals import stop_on_signal
from stream_dedup.demo.feed import posts
from stream_dedup.demo.pipeline import tag_through_kafka
from stream_dedup.demo.summary import Summary
from stream_dedup.monitor.metrics import Metrics
from stream_dedup.settings.config import Config
from stream_dedup.settings.load import Sources


@click.command("demo")
@click.option(
    "--messages",
    type=click.IntRange(min=1),
    default=20_000,
    show_default=True,
    metavar="N",
    help="How many posts to generate.",
)
@with_settings(Config)
def command(sources: Sources, messages: int) -> None:
    """Run a generated feed through an embedded Kafka broker and the processor.

    \b
    Examples:
      stream-dedup demo
      stream-dedup demo --messages 100000 --threshold 0.8
    """
    config, console, summary = sources.section(Config), Console(), Summary()
    click.echo(f"Sending {messages:,} posts through an embedded Kafka broker and the processor.")
    feed, metrics = islice(posts(), messages), Metrics(config.max_state_bytes)
    for post, verdict in tag_through_kafka(feed, config, metrics, stop_on_signal()):
        summary.add(post, verdict)
    summary.print(console)
