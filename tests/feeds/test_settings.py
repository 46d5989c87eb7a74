import json
from pathlib import Path

import pytest

from stream_dedup.errors import SettingsError
from stream_dedup.files.judged import InvalidRow
from stream_dedup.settings.feeds import FEEDS, feed_file
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources
from tests.feeds.helpers import MARKET, judged, lines
from tests.monitor.commands import stream_dedup

CASES = list(map(json.loads, Path(__file__).with_name("cases.jsonl").read_text().splitlines()))


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_a_case_gets_its_verdicts(tmp_path, case):
    rows = judged(tmp_path, lines(*case["rows"]), feed=case["flags"][1])
    assert "".join(row.verdict.status[0] for row in rows) == case["expect"]


@pytest.mark.parametrize("feed", FEEDS)
def test_a_feed_is_an_ordinary_file_of_settings(feed):
    by_file = Sources({"config": feed_file(feed), "feed": feed}, {}).section(Fields)
    assert by_file == Sources({}, {"STREAM_DEDUP_FEED": feed}).section(Fields) != Fields(feed=feed)


@pytest.mark.parametrize("feed", FEEDS)
@pytest.mark.parametrize("content", [lines({"id": 1, "headline": MARKET}), MARKET])
def test_what_is_not_from_the_feed_is_invalid_and_not_empty(tmp_path, feed, content):
    assert list(map(type, judged(tmp_path, content, feed=feed))) == [InvalidRow]


def test_other_settings_override_it_and_an_empty_flag_takes_one_away(tmp_path):
    (tmp_path / "mine.toml").write_text('feed = "mastodon"\ndeletion = []\nid_field = "url"')
    flags = {"config": tmp_path / "mine.toml", "strip_html": False, "link_field": ("",)}
    fields = Sources(flags, {"STREAM_DEDUP_TIME_FIELD": "seen"}).section(Fields)
    assert (fields.deletion, fields.id_field, fields.time_field) == ((), "url", "seen")
    assert (fields.strip_html, fields.link_field, fields.text_field[0]) == (False, (), "content")


def test_features_replace_its_text_and_links(tmp_path):
    (tmp_path / "mine.toml").write_text('[[features]]\nfield = "tags"\nkind = "set"')
    rows = [{"after": {"id": id, "tags": ["a", "b"]}, "op": "c"} for id in (1, 2)]
    found = judged(tmp_path, lines(*rows), feed="debezium", config=tmp_path / "mine.toml")
    assert found[1].verdict.duplicate_of == "1"


def test_an_empty_flag_takes_its_links_away(tmp_path):
    urls = [{"urls": [{"expanded_url": f"https://example.org/{page}"}]} for page in "ab"]
    rows = lines(*({"id_str": str(n), "text": "Read this", "entities": urls[n]} for n in (0, 1)))
    for flags, copies in ({}, 0), ({"link_field": ("",)}, 1):
        found = judged(tmp_path, rows, feed="twitter", **flags)
        assert sum(row.verdict.is_duplicate for row in found) == copies


def test_a_condition_that_could_never_hold_is_refused(tmp_path):
    with pytest.raises(SettingsError, match="'op!=c' is not a condition"):
        judged(tmp_path, "", deletion=("op!=c",))


def test_check_prints_it():
    printed = stream_dedup("check", "--feed", "debezium", "--id-field", "key").stdout.splitlines()
    assert {'id_field = "key"', 'envelope = ["data?", "payload?", "after|before?"]'} <= set(printed)
