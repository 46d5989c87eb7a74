"""Runs the settings in docs/input.md on records shaped like each service's."""

import re
from pathlib import Path

import pytest

from stream_dedup.files.judged import judge_files
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources
from stream_dedup.settings.tagging import Tagging
from tests.files.helpers import STORM, jsonl

PAGE = (Path(__file__).parents[2] / "docs" / "input.md").read_text()
MOMENT = 1_539_202_764_000
BIG = 1050118621198921728
TWITTER_TIME, ISO_TIME = "Wed Oct 10 20:19:24 +0000 2018", "2018-10-10T20:19:24.000Z"
ROW = {"id": BIG, "body": STORM}
CHANGE = {"before": None, "after": ROW, "source": {"ts_ms": MOMENT}, "op": "c"}
# A service, a record with STORM in it, and one that has no text, if it sends such.
SHAPES = [
    ("Twitter/X", {"id": BIG, "full_text": STORM, "created_at": TWITTER_TIME}, None),
    (
        "Twitter/X",
        {
            "id_str": str(BIG),
            "text": "Storm…",
            "extended_tweet": {"full_text": STORM},
            "created_at": TWITTER_TIME,
        },
        None,
    ),
    ("Twitter/X", {"data": {"id": str(BIG), "text": STORM, "created_at": ISO_TIME}}, None),
    ("Mastodon", {"uri": str(BIG), "content": f"<p>{STORM}</p>", "created_at": ISO_TIME}, None),
    (
        "Mastodon",
        {"uri": str(BIG), "content": "", "reblog": {"content": STORM}, "created_at": ISO_TIME},
        {"content": "", "reblog": None},
    ),
    (
        "Bluesky Jetstream",
        {"time_us": MOMENT * 1000, "commit": {"cid": str(BIG), "record": {"text": STORM}}},
        {"time_us": MOMENT * 1000, "kind": "identity", "identity": {}},
    ),
    ("Debezium", CHANGE, {"before": ROW, "after": None, "op": "d"}),
    ("Debezium", {"schema": {}, "payload": CHANGE}, {"payload": {"before": ROW, "after": None}}),
]


@pytest.mark.parametrize(("service", "record", "textless"), SHAPES)
def test_the_documented_settings_read_the_service(tmp_path, service, record, textless):
    settings, feed = tmp_path / "settings.toml", tmp_path / "feed.jsonl"
    settings.write_text(re.search(f"### {service}\n.*?```toml\n(.*?)```", PAGE, re.DOTALL)[1])
    feed.write_bytes(jsonl(record, textless) if textless else jsonl(record))
    fields = Sources({"config": str(settings)}, {}).section(Fields)
    row, *others = judge_files([str(feed)], Config(), fields, Tagging())
    assert (row.id, row.content, row.time_ms) == (str(BIG), STORM, MOMENT)
    assert [other.verdict.reason for other in others] == ["empty"] * bool(textless)
