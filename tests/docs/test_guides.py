import json
import re
import shlex
import subprocess
import sys
import tomllib

import pytest

from tests.docs.pages import DOCS, examples, rows
from tests.kafka.harness import PATIENCE_S, statuses
from tests.monitor.api_client import Client
from tests.monitor.commands import stream_dedup
from tests.monitor.reports import TOKEN

ROOT = DOCS.parent
GUIDES = [f"guides/{page.name}" for page in sorted(DOCS.glob("guides/*.md"))]
FEED = "guides/feed.md"


def commands(guide, start):
    lines = "".join(examples(guide, "sh")).splitlines()
    return [shlex.split(line) for line in lines if line.startswith(start)]


def after(flag, command):
    return command[command.index(flag) + 1]


def in_brief(alert):
    return f"{alert['labels']['instance']} {alert['status']} since {alert['startsAt'][11:16]}"


@pytest.mark.parametrize("guide", GUIDES)
def test_the_settings_shown_are_those_of_the_files(guide):
    files = [ROOT / after("--config", each) for each in commands(guide, "stream-dedup tag")]
    assert examples(guide, "toml") == [file.read_text() for file in files] != []


@pytest.mark.parametrize("guide", GUIDES)
def test_tag_gives_the_rows_of_the_tables(guide):
    tags = commands(guide, "stream-dedup tag")
    output = "".join(stream_dedup(*each[1:], cwd=ROOT).stdout for each in tags)
    for shown, row in zip(rows(guide), map(json.loads, output.splitlines()), strict=True):
        row |= row["dedup"] | {"alerts": ", ".join(map(in_brief, row.get("alerts", ())))}
        assert {name: cell.strip("`") for name, cell in shown.items()} == {
            name: str(row.get(name) or "") for name in shown
        }


def follow(guide, pipeline):
    """Sends and runs as the guide does, on topics of its own. Returns them by the guide's names."""
    [send], [run, *_] = commands(guide, "kcat -P"), commands(guide, "stream-dedup run")
    settings = tomllib.loads((ROOT / after("--config", run)).read_text())
    names = {key: name for key, name in settings.items() if key.endswith("_topic")}
    [created] = re.findall(r'make broker TOPICS="(.*?)"', (DOCS / guide).read_text())
    assert set(created.split()) == {name for key, name in names.items() if key != "counts_topic"}

    topics = {name: f"{pipeline.output}-{name}" for name in names.values()}
    topics |= {names["input_topic"]: pipeline.input, names["output_topic"]: pipeline.output}
    for name in created.split():
        pipeline.create_topic(topics[name])
    pipeline.send((ROOT / after("-l", send)).read_bytes().splitlines(), topics[after("-t", send)])
    own = [f"--{key.replace('_', '-')}={topics[name]}" for key, name in names.items()]
    stream_dedup(*run[1:], *own, "-b", pipeline.brokers, "--http", "0", cwd=ROOT)
    return topics


@pytest.mark.parametrize("guide", [guide for guide in GUIDES if guide != FEED])
def test_the_topic_that_is_read_has_what_is_shown(guide, pipeline):
    [read], [shown] = commands(guide, "kcat -C"), examples(guide, "text")
    records = pipeline.read(follow(guide, pipeline)[after("-t", read)])
    assert [each.value().decode() for each in records] == shown.splitlines()


def test_the_feed_has_the_cards_that_are_shown_and_its_post_can_be_released(pipeline):
    topics, [(_, script, _, *names)] = follow(FEED, pipeline), commands(FEED, "python")
    command = [sys.executable, ROOT / script, pipeline.brokers, *map(topics.get, names)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, check=True)
    assert [done.stdout] == examples(FEED, "text")

    settings = "--config", ROOT / "examples/feed.toml", "--counts-topic", topics["stories"]
    worker = pipeline.start(*settings, "--show-text", "--api-token", TOKEN)
    api = Client(worker.wait_for("tasks", state="active").port)
    assert api.message("4").body["differences"] == [{"old": "", "new": "traffic"}]
    assert api.release("4").status == 204


@pytest.mark.parametrize(
    ("name", "sent", "copies"),
    [
        ("logs", "uduuduu", [1, 1]),
        ("alerts", "uduuuud", [1]),
        ("alertmanager", "uduuuu", [1]),
    ],
)
def test_a_file_is_tagged_and_counted_on_kafka(pipeline, name, sent, copies):
    counts, settings = f"{pipeline.output}-counts", ROOT / f"examples/{name}.toml"
    pipeline.create().send(settings.with_suffix(".jsonl").read_bytes().splitlines())
    pipeline.run("--config", settings, "--counts-topic", counts)
    compacted = {each.key(): each.value() for each in pipeline.read(counts)}
    assert statuses(pipeline.read()) == sent
    assert [json.loads(value)["copies"] for value in compacted.values()] == copies
