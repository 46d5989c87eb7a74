"""The flags of the policy in `tag`, the tools and the library. The cases are model-labelled."""

import csv
import io
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from stream_dedup import Config, Deduplicator, Feature, SettingsError
from stream_dedup.cli.main import cli
from stream_dedup.files.judged import judge_files
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources
from stream_dedup.settings.tagging import Tagging
from tests.files.helpers import BREAD, STORM, jsonl, statuses, tag, verdicts

CASES = list(map(json.loads, Path(__file__).with_name("policies.jsonl").read_bytes().splitlines()))
COPIES = jsonl(*({"id": n, "text": STORM} for n in range(4)))


@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_a_case_gets_its_verdicts(case):
    rows = case.get("rows") or [{"text": text} for text in case["texts"]]
    found = statuses(tag(*case["flags"], stdin=jsonl(*rows)).stdout)
    assert "".join(status[0] for status in found) == case["expect"]


def test_allowed_copies_name_their_original_and_only_duplicates_have_a_number():
    unique = {"status": "unique", "duplicate_of": None, "similarity": None}
    copy = {"status": "duplicate", "reason": "exact", "duplicate_of": "0", "similarity": 1}
    assert verdicts(tag("--count", "--allow", 2, stdin=COPIES).stdout) == [
        unique | {"reason": "new"},
        unique | {"reason": "allowed", "similar_to": "0"},
        copy | {"copy": 2},
        copy | {"copy": 3},
    ]
    assert verdicts(tag("--allow", 3, stdin=COPIES).stdout)[3] == copy


def test_csv_has_a_column_for_the_number_only_when_it_is_asked_for():
    def table(*flags, stdin):
        output = tag("--output-format", "csv", *flags, stdin=stdin).stdout
        return output, list(csv.DictReader(io.StringIO(output.decode()), strict=True))

    output, rows = table("--count", stdin=COPIES + b"{\n")
    assert [row["dedup.copy"] for row in rows] == ["", "1", "2", "3", ""]
    assert "cause" in rows[-1]["dedup.other"]
    again, _ = table(stdin=output)
    assert b"dedup.copy" not in again


def test_tag_and_the_library_go_on_with_one_count_under_several_scopes(tmp_path):
    flags = "--count", "--scope", "field:host", "--scope", "field:level", "--state-dir", tmp_path
    rows = [{"host": "a", "level": 1}, {"host": "a", "level": "1"}, {"host": "a1"}, {"level": "a1"}]
    found = tag(*flags, stdin=jsonl(*(row | {"text": STORM} for row in rows))).stdout
    assert [each.get("copy") for each in verdicts(found)] == [None, 1, None, None]
    with Deduplicator(Config(count=True, scope=["field:host", "field:level"]), tmp_path) as dedup:
        assert dedup.check(STORM, scope=("a", 1)).copy == 2
        assert dedup.check(STORM, scope=("a1", None)).copy == 1


@pytest.mark.parametrize(
    ("rule", "exempt", "judged"),
    [
        ("user.bot=true", {"user": {"bot": True}}, {"user": {"bot": False}}),
        ("code=500", {"code": 500}, {"code": 5000}),
        ("tags=pinned", {"tags": ["a", "pinned"]}, {"tags": {"pinned": 1}}),
        ("to.*.name=all", {"to": [{"name": "a"}, {"name": "all"}]}, {"to": []}),
        ("query=a=b", {"query": "a=b"}, {"query": "A=B"}),
        ("author=", {}, {"author": "a"}),
    ],
)
def test_a_passed_row_is_neither_matched_nor_stored(tmp_path, rule, exempt, judged):
    rows = [row | {"text": STORM} for row in (exempt, judged, exempt, judged)]
    (path := tmp_path / "rows.jsonl").write_bytes(jsonl({"text": 1}, *rows))
    _, *found = judge_files([str(path)], Config(), Fields(pass_=("x=y", rule)), Tagging())
    assert [row.verdict.reason for row in found] == ["exempt", "new", "exempt", "exact"]


def test_tag_says_which_settings_did_nothing():
    notes = tag("--pass", "bot=true", "--window-from", "last", stdin=COPIES).stderr.decode()
    assert "no row has the field 'bot'" in notes
    assert "without --time-field" in notes


def test_variables_and_files_give_lists_without_cutting_a_pattern_or_a_name(tmp_path):
    (file := tmp_path / "a.toml").write_text('pass = "a=b"\nscope = ["key", "field:a"]\n')
    from_file = Sources({"config": file}, {})
    assert from_file.section(Fields).pass_ == ("a=b",)
    assert from_file.section(Config).scope == ("field:a", "key")
    variables = {"MASK": "\\d{1,3}\r\n[,;]\n", "SCOPE": "field:a,b,field:c", "PASS": "a=b,c=d"}
    given = Sources({}, {f"STREAM_DEDUP_{name}": value for name, value in variables.items()})
    assert given.section(Config).mask == (r"\d{1,3}", "[,;]")
    assert given.section(Config).scope == ("field:a,b", "field:c")
    assert given.section(Fields).pass_ == ("a=b", "c=d")
    assert Sources({"scope": ("field:a",)}, {}).section(Config).scope == "field:a"


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"allow": 0}, "allow must be a whole number from 1"),
        ({"min_words": -1}, "min_words must be a whole number from 0"),
        ({"count": "yes"}, "count must be true or false"),
        ({"against": "newest"}, "against must be one of all, latest"),
        ({"scope": ["global", "field:a"]}, "no other can go with it"),
        ({"scope": ["field:a", "b"]}, "not 'b'"),
        ({"mask": [1]}, "mask must be a string or a list of strings"),
        ({"mask": "\udcff"}, "mask is not valid UTF-8"),
        ({"mask": "a", "features": [Feature("a", "set")]}, "no feature is of that kind"),
        ({"min_words": 2, "features": [Feature("a")]}, "features have none"),
        ({"preset": "logs", "distinct_numbers": True}, "use --watch"),
    ],
)
def test_settings_that_make_no_sense_are_refused_with_the_reason(settings, cause):
    with pytest.raises(SettingsError, match=cause):
        Config(**settings)


def test_links_cannot_be_matched_once_the_preset_has_masked_them():
    assert b"needs a --link-field" in tag("--preset", "logs", "--match-links").stderr


@pytest.mark.parametrize("rule", ["bot", "=a", "a = b", "a= b", "a==b", "a!=b"])
def test_a_pass_that_would_never_match_is_refused(rule):
    with pytest.raises(SettingsError, match="FIELD=VALUE"):
        Fields(pass_=(rule,))


def test_the_tools_take_every_copy_for_one_whatever_the_file_allows(tmp_path):
    (settings := tmp_path / "a.toml").write_text("allow = 3\nmin_words = 2\nmask = 'Monday'")
    (rows := tmp_path / "rows.jsonl").write_bytes(COPIES + jsonl({"id": 0, "text": "yes"}))

    def tool(*arguments):
        done = CliRunner().invoke(cli, [*arguments, "--json", "--config", str(settings)])
        return json.loads(done.stdout)

    assert tool("clusters", str(rows))["size"] == 4
    assert tool("compare", STORM, STORM.replace("Monday", ""))["verdict"]["reason"] == "exact"
    assert "second has fewer words" in tool("compare", BREAD, "yes")["explanation"]
    assert "first has fewer words" in tool("compare", "yes", BREAD)["explanation"]
