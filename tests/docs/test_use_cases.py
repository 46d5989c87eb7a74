import json
import shlex
import subprocess
import sys

import pytest

from tests.docs.pages import DOCS, examples, rows
from tests.kafka.harness import PATIENCE_S, statuses
from tests.monitor.commands import stream_dedup

PAGE, EXAMPLES = "use-cases.md", DOCS.parent / "examples"
NAMES = ["feed", "spam-wave", "logs", "alerts", "alertmanager"]


def test_the_settings_shown_are_those_of_the_files():
    assert examples(PAGE, "toml") == [(EXAMPLES / f"{name}.toml").read_text() for name in NAMES]


def test_each_command_gives_the_rows_of_its_table():
    commands = [each for each in examples(PAGE, "sh") if each.startswith("stream-dedup tag")]
    output = "".join(stream_dedup(*shlex.split(c)[1:], cwd=DOCS.parent).stdout for c in commands)
    tables = [*rows(PAGE, "id"), *rows(PAGE, "check"), *rows(PAGE, "alerts")]
    for shown, row in zip(tables, map(json.loads, output.splitlines()), strict=True):
        row |= row["dedup"]
        row["original"] = row["duplicate_of"] or row.get("similar_to", "")
        row["alerts"] = ", ".join(map(in_brief, row.get("alerts", ())))
        assert {name: cell.strip("`") for name, cell in shown.items()} == {
            name: str(row.get(name, "")) for name in shown
        }


def in_brief(alert):
    return f"{alert['labels']['instance']} {alert['status']} since {alert['startsAt'][11:16]}"


@pytest.mark.parametrize(
    ("name", "sent", "copies"),
    [
        ("logs", "uduuduu", [1, 1]),
        ("alerts", "uduuuud", [1]),
        ("alertmanager", "uduuuu", [1]),
    ],
)
def test_a_file_runs_on_kafka(pipeline, name, sent, copies):
    summaries = run(pipeline, name)
    assert statuses(pipeline.read()) == sent
    assert [json.loads(value)["copies"] for value in summaries.values()] == copies


def test_the_consumer_draws_the_cards_that_are_shown(pipeline):
    run(pipeline, "feed")
    topics = pipeline.output, f"{pipeline.output}-counts"
    command = [sys.executable, EXAMPLES / "story_cards.py", pipeline.brokers, *topics]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, check=True)
    assert [done.stdout] == examples(PAGE, "text")


def test_the_wave_is_held_and_summed_up_as_shown(pipeline):
    pipeline.create_topic(held := f"{pipeline.output}-held")
    summaries = run(pipeline, "spam-wave", "--duplicates-topic", held)
    assert (statuses(pipeline.read()), statuses(pipeline.read(held))) == ("uuuu", "dd")
    assert summaries == {b"1": examples(PAGE, "json")[0].strip().encode()}


def run(pipeline, name, *options):
    """With topics of its own. Returns the counts topic as compaction would leave it."""
    counts, settings = f"{pipeline.output}-counts", EXAMPLES / f"{name}.toml"
    pipeline.create().send(settings.with_suffix(".jsonl").read_bytes().splitlines())
    pipeline.run("--config", settings, "--counts-topic", counts, *options)
    return {each.key(): each.value() for each in pipeline.read(counts)}
