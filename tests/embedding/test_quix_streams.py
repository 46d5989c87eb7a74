"""The example for Quix Streams on Apache Kafka."""

import json
import signal
import subprocess
from pathlib import Path

import pytest

from tests.embedding.clients import python_with
from tests.kafka.harness import PATIENCE_S, feed, tagged_by_file

POSTS, KILLED_AFTER = 400, 150


def run_example(pipeline, ending, last, positions):
    command = [python_with("quix"), Path(__file__).with_name("run_example.py"), str(ending.value)]
    command += [str(last), positions, pipeline.brokers, pipeline.input, pipeline.output, "seen"]
    return subprocess.run(command, cwd=pipeline.folder, timeout=PATIENCE_S).returncode


@pytest.mark.parametrize(("positions", "first_kept"), [("with", 0), ("without", KILLED_AFTER)])
def test_a_kill_before_the_commit_loses_unique_posts_only_without_positions(
    pipeline, positions, first_kept
):
    values = feed(POSTS)
    pipeline.create().send(values)
    unique = [n for n, each in enumerate(tagged_by_file(values)) if each["status"] == "unique"]
    assert unique[0] < KILLED_AFTER < unique[-1]
    assert len(unique) < POSTS

    assert run_example(pipeline, signal.SIGKILL, KILLED_AFTER, positions) == -signal.SIGKILL
    assert run_example(pipeline, signal.SIGTERM, POSTS, positions) == 0

    forwarded = [json.loads(message.value()) for message in pipeline.read()]
    assert forwarded == [json.loads(values[n]) for n in unique if n >= first_kept]
