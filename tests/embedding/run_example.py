"""Runs the Quix Streams example as it is, with no commit until it ends.

The arguments are a signal's number, the message after which it comes, `with` or `without`
positions, and then the example's own.
"""

import itertools
import runpy
import signal
import sys
from functools import partial
from pathlib import Path

import quixstreams

from stream_dedup import Deduplicator

ending, last, positions = int(sys.argv.pop(1)), int(sys.argv.pop(1)), sys.argv.pop(1)
numbers = itertools.count(1)


def count_message(*_):
    if next(numbers) == last:
        signal.raise_signal(ending)


quixstreams.Application = partial(
    quixstreams.Application,
    commit_interval=3600,
    on_message_processed=count_message,
    # A killed member's partition is free again sooner than with the default session.
    consumer_extra_config={"session.timeout.ms": 2000, "heartbeat.interval.ms": 200},
)
if positions == "without":
    check = Deduplicator.check
    Deduplicator.check = lambda *given, position, **named: check(*given, **named)

runpy.run_path(str(Path(__file__).parents[2] / "examples" / "quix_streams.py"))
