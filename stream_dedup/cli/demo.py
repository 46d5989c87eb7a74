"""`stream-dedup demo`: the whole pipeline, with nothing to set up."""

import logging
import math
import secrets
from itertools import islice

import click
from msgspec.structs import replace
from rich.console import Console

from stream_dedup.cli import terminal
from stream_dedup.cli.options import GroupedCommand, with_settings
from stream_dedup.demo.feed import posts, with_retellings, with_trends, with_updates
from stream_dedup.demo.pipeline import FIELDS, INPUT, OUTPUT, tag_through_kafka
from stream_dedup.demo.summary import Summary
from stream_dedup.demo.words import WIRE
from stream_dedup.kafka.processing.live_index import LiveIndex
from stream_dedup.monitor.api.answers import Answers
from stream_dedup.monitor.api.routes import Api
from stream_dedup.monitor.logs import start_logging
from stream_dedup.monitor.monitor import Monitor
from stream_dedup.process import stop_on_signal
from stream_dedup.settings.config import Config
from stream_dedup.settings.load import Sources
from stream_dedup.settings.monitoring import Monitoring

_MESSAGES = 20_000
_POSTS_A_SECOND = 300
_ANY_PORT = 0


@click.command("demo", cls=GroupedCommand)
@click.option(
    "--messages",
    type=click.IntRange(min=1),
    metavar="N",
    help=f"How many posts to generate; with --serve, to start with.  [default: {_MESSAGES}]",
)
@click.option(
    "--serve", is_flag=True, help="Keep a feed running, with stories, and serve the live page."
)
@with_settings(Monitoring, Config)
def command(sources: Sources, messages: int | None, serve: bool) -> None:
    """Tag a generated feed on an embedded Kafka broker.

    \b
    Examples:
      stream-dedup demo
      stream-dedup demo --messages 100000 --threshold 0.8
      stream-dedup demo --serve --http 9464
    """
    config, summary = terminal.config_to_study(sources), Summary()
    if serve and config.keeps_text:
        config = replace(config, stories=True, keep_copies=True, prefer=config.prefer or (WIRE,))
    monitoring = replace(sources.section(Monitoring), show_text=True)  # the posts are invented
    if serve and not monitoring.address:
        monitoring = replace(monitoring, http=_ANY_PORT)
    log_limit, stop = start_logging(monitoring.log_format, logging.WARNING), stop_on_signal()

    def due_by(seconds: float) -> int:
        """The rate swells and ebbs, as a real feed's does."""
        waves = 2 * math.sin(seconds / 7) + 0.4 * math.sin(seconds / 2.3)
        return (messages or 0) + int(_POSTS_A_SECOND * (seconds + waves))

    token, live = monitoring.api_token or secrets.token_hex(12), LiveIndex()
    api = Api(token, Answers(live, config, FIELDS, shows_text=True))
    title, limit = f"{INPUT} → {OUTPUT}", config.max_state_bytes
    with Monitor(monitoring, limit, title, log_limit, api=api, texts=live) as monitor:
        amount = "a feed of" if serve else f"{messages or _MESSAGES:,}"
        click.echo(f"Sending {amount} posts through an embedded Kafka broker and the processor.")
        if monitor.server:
            click.echo(f"The live page is at {monitor.server.url} (Ctrl-C stops the demo).")
            if not monitoring.api_token:
                click.echo(f"To look up a post or try a text there, use the token {token}")
        feed = with_updates(posts())
        feed = with_retellings(feed) if config.stories else feed
        feed = with_trends(feed) if serve else islice(feed, messages or _MESSAGES)
        for tagged in tag_through_kafka(
            feed, config, monitoring, monitor, stop, due_by if serve else None, live
        ):
            summary.add(*tagged)
    summary.print(Console())


terminal.without(command, "show_text", "metric_label", "count", "allow", "known")
