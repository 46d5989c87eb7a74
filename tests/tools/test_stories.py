"""Stories in `tag`, `clusters` and `eval`."""

import csv
import io
import json

import pyarrow.parquet as pq
import pytest

from tests import forking
from tests.engine.test_stories import AGAIN, OTHER, QUAKE, RETOLD

FEED = [
    {"id": "a", "by": "blog", "text": QUAKE, "cluster": 1},
    {"id": "n", "by": "wire", "text": OTHER, "cluster": 2},
    {"id": "b", "by": "paper", "text": RETOLD, "cluster": 1},
    {"id": "c", "by": "wire", "text": f"RT @blog: {QUAKE}", "cluster": 1},
    {"id": "b", "by": "paper", "text": RETOLD, "cluster": 1},
    {"id": "d", "by": "paper", "text": AGAIN, "cluster": 2},
    {"id": "e", "text": ""},
]
SETTINGS = "--stories", "--author-field", "by", "--prefer", "wire", "--prefer", "paper"


def tagged(*options, feed=None):
    feed = feed or "".join(json.dumps(row) + "\n" for row in FEED).encode()
    done = forking.run("tag", *options, input=feed)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_story_is_a_member_and_a_column():
    lines = tagged(*SETTINGS).splitlines()
    assert [json.loads(each)["dedup"].get("story", "-") for each in lines] == [*"anaaaa-"]
    table = tagged("--stories", "--output-format", "csv")
    rows = csv.DictReader(io.StringIO(table.decode()))
    assert [row["dedup.story"] for row in rows] == [*"anaaaa", ""]
    assert b"dedup.story" not in tagged("--output-format", "csv", feed=table)
    columns = pq.read_table(io.BytesIO(tagged("--stories", "--output-format", "parquet")))
    assert [each["story"] for each in columns["dedup"].to_pylist()] == [*"anaaaa", None]
    assert b"story" not in tagged("--output-format", "parquet")


def test_the_digest_has_each_storys_lead_size_and_sources(tool, rows):
    assert tool("clusters", rows(*FEED), *SETTINGS).lines == [
        "Stories: 1, with 4 of 5 messages",
        "",
        RETOLD,
        "b from paper leads 4 message(s)",
        "also from blog, wire",
    ]
    story = tool("clusters", rows(*FEED), *SETTINGS, "--keep-copies", "--json").json
    assert (story["id"], story["size"], story["messages"], story["lead"]) == ("a", 5, 4, "c")
    assert story["members"][:2] == [{"id": "c", "author": "wire"}, {"id": "a", "author": "blog"}]
    assert story["sources"] == {"paper": 2, "blog": 1, "wire": 1}


def test_kept_copies_are_members_without_stories_too(tool, rows):
    group = tool("clusters", rows(*FEED), "--keep-copies", "--json").json
    assert [each["id"] for each in group["members"]] == ["a", "c"]


def test_a_preference_needs_authors(tool, rows):
    done = tool("clusters", rows(*FEED), "--stories", "--prefer", "wire", code=2)
    assert "--author-field" in done.err


def test_eval_scores_stories_by_bcubed_over_a_sweep(tool, rows):
    found = tool("eval", rows(*FEED), "--stories", "--sweep", "1", "--json").json
    assert (found["rows"], found["events"], found["stories"]) == (6, 2, 2)
    assert found["precision"] == pytest.approx((4 * 4 / 5 + 1 / 5 + 1) / 6)
    assert found["recall"] == pytest.approx((4 + 2 / 2) / 6)
    assert [(each["story_threshold"], each["stories"]) for each in found["sweep"]] == [
        (0.3, 2),
        (1, 4),
    ]
    [wrong] = found["worst_wrong"]
    assert (wrong["earlier"]["id"], wrong["later"]["id"]) == ("a", "d")
    lines = tool("eval", rows(*FEED), "--stories").lines
    assert any(line.startswith("0.3 0.7333 0.8333 0.7801 0.0000 0.3333 2 in use") for line in lines)


def test_state_forget_takes_a_kept_copy(tool, tmp_path):
    tagged("--keep-copies", "--state-dir", tmp_path / "state")
    assert "the kept copy" in tool("state", "forget", "--state-dir", "state", "c").out
    tool("state", "forget", "--state-dir", "state", "c", code=1)
