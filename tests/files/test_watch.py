"""What counts beside the text: watched values, and links from fields under every preset."""

import json

import pytest

from stream_dedup import Config, Deduplicator, Feature
from stream_dedup.files.judged import judge_files
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources
from stream_dedup.settings.presets import PRESETS
from stream_dedup.settings.tagging import Tagging
from tests.files.helpers import STORM, jsonl, tag, verdicts
from tests.monitor.commands import stream_dedup


@pytest.fixture
def reasons(tmp_path):
    def judge(rows, config=None, **fields):
        (path := tmp_path / "rows.jsonl").write_bytes(jsonl(*({"text": STORM} | r for r in rows)))
        found = judge_files([str(path)], config or Config(), Fields(**fields), Tagging())
        return " ".join(row.verdict.reason for row in found)

    return judge


@pytest.mark.parametrize(
    "config",
    [
        Config(),
        Config(store="hashes"),
        Config(ignore_changes=True),
        Config(features=[Feature("text")]),
    ],
)
def test_another_value_is_a_change_and_under_the_same_id_an_edit(reasons, config):
    rows = [{"code": code} for code in (500, "500", 200, 500, None)]
    assert reasons(rows, config, watch=("code",)) == "new exact changed exact changed"
    same_id = [row | {"id": 1} for row in rows]
    assert reasons(same_id, config, watch=("code",)) == "new exact edit edit edit"


def test_a_text_is_found_among_more_values_than_a_key_has_places(reasons):
    found = reasons([{"n": n % 30} for n in range(60)], watch=("n",))
    assert found.split() == ["new"] + ["changed"] * 29 + ["exact"] * 30


@pytest.mark.parametrize(
    ("path", "first", "same", "other"),
    [
        ("a", {"x": 1, "y": [2]}, {"y": [2], "x": 1}, {"x": 1, "y": [3]}),
        ("a", ["x", "y"], ["x", "y"], ["xy"]),
        ("a.*.b", [{"b": 1}, {"b": 2}], [{"b": 1, "c": 0}, {"b": 2}], [{"b": 12}]),
        ("a", "x" * 5000, "x" * 5000, "x" * 5000 + "y"),
        ("a", [1] * 50_000, [1] * 50_000, [1] * 50_000 + [2]),
        ("a", True, "true", False),
    ],
    ids=range(6),
)
def test_any_value_can_be_watched(reasons, path, first, same, other):
    assert reasons([{"a": v} for v in (first, same, other)], watch=(path,)) == "new exact changed"


def test_each_of_several_fields_counts_by_itself(reasons):
    rows = [{"a": "x"}, {"b": "x"}, {"a": "x", "b": "x"}, {"a": "xx"}, {"a": "x", "b": None}]
    assert reasons(rows, watch=("a", "b")) == "new changed changed changed exact"


def test_a_link_or_a_known_text_does_what_it_did_whatever_is_watched(reasons, tmp_path):
    rows = [{"text": f"{text} https://a.example/1", "s": s} for text, s in ("a1", "b1", "c2")]
    assert reasons(rows, Config(match_links=True), watch=("s",)) == "new link new"
    (known := tmp_path / "known.txt").write_text(STORM)
    found = tag("--known", known, "--watch", "s", stdin=jsonl({"text": STORM, "s": 1})).stdout
    assert verdicts(found)[0]["reason"] == "known"


def test_tag_the_library_and_an_export_agree_also_after_a_change_of_preset(tmp_path):
    rows = jsonl({"id": 1, "text": STORM, "code": 500, "up": False})
    flags = "--watch", "code", "--watch", "up", "--state-dir", tmp_path
    assert verdicts(tag(*flags, stdin=rows).stdout)[0]["reason"] == "new"
    with Deduplicator(Config(preset="logs"), tmp_path) as dedup:
        assert dedup.query(STORM, watch=(500.0, False)).duplicate_of == "1"
        assert dedup.query(STORM, watch=(500, True)).similar_to == "1"
        assert [each.reason for each in dedup.check_many([STORM], watches=[(500, False)])] == [
            "exact"
        ]
    exported = stream_dedup("state", "export", "--state-dir", tmp_path).stdout
    assert json.loads(exported)["watch"] == ["500", "false"]


def test_tag_says_if_no_row_has_a_watched_field():
    assert b"no row has the field 'cod'" in tag("--watch", "cod", stdin=jsonl({"text": "a"})).stderr


@pytest.mark.parametrize("store", ["text", "hashes"])
@pytest.mark.parametrize("preset", PRESETS)
def test_links_from_a_field_count_under_every_preset(reasons, preset, store):
    links = ["https://a.example/1", "https://www.a.example/1/?utm_source=x", "https://a.example/2"]
    rows = [{"u": link} for link in [*links, "photo-1", "photo-2", "photo-1"]]
    found = reasons(rows, Config(preset=preset, store=store), link_field=("u",)).split()
    assert [reason == "exact" for reason in found] == [False, True, False, False, False, True]


@pytest.mark.parametrize("preset", ["spam", "logs", "alerts"])
def test_links_from_a_field_can_be_matched_under_a_preset_that_masks(reasons, preset):
    rows = [{"text": text, "u": "https://a.example/1"} for text in (STORM, "Look at this one")]
    assert reasons(rows, Config(preset=preset, match_links=True), link_field=("u",)) == "new link"


def test_spam_still_sees_through_the_links_of_its_markup_and_of_a_feed(reasons):
    rows = [{"text": f'{STORM} <a href="https://{n}.example/a">now</a>'} for n in "ab"]
    assert reasons(rows, Config(preset="spam"), strip_html=True) == "new exact"
    assert Sources({"feed": "bluesky"}, {}).section(Fields).link_field
    assert not Sources({"feed": "bluesky", "preset": "spam"}, {}).section(Fields).link_field


@pytest.mark.parametrize(("given", "has_links"), [("true", True), ("false", False)])
def test_under_spam_a_feed_has_its_links_only_if_they_are_matched(given, has_links):
    sources = Sources({"feed": "bluesky", "preset": "spam"}, {"STREAM_DEDUP_MATCH_LINKS": given})
    assert bool(sources.section(Fields).link_field) == has_links
