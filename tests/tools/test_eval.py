import json
import subprocess

import pytest

from tests.files.helpers import PROCESS
from tests.kafka.harness import COMMAND
from tests.tools.texts import AD_SETTINGS, ADS, MARKED_UP, TOLL, TOLL_UPDATED, words

# Bands that miss no pair, so that the threshold alone decides.
SETTINGS = "--shingle", "word:1", "--k", 1, "--s", 32, "--m", 1, "--containment", 0
SETTINGS += ("--ignore-changes",)
FEED = [
    {"id": "a", "text": words(0, 20), "cluster": 1},
    {"id": "exact", "text": words(0, 20), "cluster": "1"},
    {"id": "near", "text": words(2, 22), "cluster": 1},  # 18/22
    {"id": "far", "text": words(7, 27), "cluster": 1},  # 13/27
    {"id": "b", "text": words(0, 20, "x"), "cluster": 2},
    {"id": "lookalike", "text": words(4, 24, "x"), "cluster": 3},  # 16/24
    {"id": "alone", "text": words(0, 20, "y")},
]


def counts(figures):
    return [figures[name] for name in ("repeats", "flagged", "right", "wrong", "missed")]


def test_the_figures_are_those_counted_from_the_labels(tool, rows):
    found = tool("eval", rows(*FEED), *SETTINGS, "--json").json
    assert (found["threshold"], found["rows"], counts(found)) == (0.6, 7, [3, 3, 2, 1, 1])
    shares = [found[name] for name in ("precision", "recall", "near_recall", "f1")]
    assert shares == [2 / 3, 2 / 3, 1 / 2, 2 / 3]


def test_the_sweep_trades_recall_for_precision(tool, rows):
    sweep = tool("eval", rows(*FEED), *SETTINGS, "--sweep", "0.9,.4,0.7", "--json").json["sweep"]
    assert [(each["threshold"], each["precision"], each["recall"]) for each in sweep] == [
        (0.4, 3 / 4, 1),
        (0.6, 2 / 3, 2 / 3),
        (0.7, 1, 2 / 3),
        (0.9, 1, 1 / 3),
    ]


def test_a_swept_threshold_scores_as_it_does_when_it_is_set(tool, rows):
    swept = tool("eval", rows(*FEED), "--sweep", 0.9, "--json").json["sweep"][-1]
    assert tool("eval", rows(*FEED), "--threshold", 0.9, "--sweep=", "--json").json["sweep"] == [
        swept
    ]


def test_errors_come_worst_first_and_each_once(tool, rows):
    more = [
        {"id": "lookalike-again", "text": words(4, 24, "x"), "cluster": 3},
        {"id": "twin", "text": words(1, 21, "x"), "cluster": 4},
        {"id": "unrelated", "text": words(0, 20, "z"), "cluster": 2},
    ]
    found = tool("eval", rows(*FEED, *more), *SETTINGS, "--json").json

    def listed(kind):
        return [(e["earlier"]["id"], e["later"]["id"], e["jaccard"]) for e in found[kind]]

    assert listed("worst_wrong") == [("b", "lookalike", 16 / 24), ("b", "twin", 19 / 21)]
    assert listed("worst_missed") == [("a", "far", 13 / 27), ("b", "unrelated", 0)]
    assert found["wrong"] == 3
    assert tool("eval", rows(*FEED), "--errors", 0, "--json").json["worst_missed"] == []


def test_people_get_a_table_and_the_errors(tool, rows):
    lines = tool("eval", rows(*FEED), *SETTINGS, "--sweep", 0.4).lines
    assert "0.4 0.7500 1.0000 1.0000 0.8571 1 0 best F1" in lines
    assert "0.6 0.6667 0.6667 0.5000 0.6667 1 1 in use" in lines
    assert any(line.startswith("0.481 new 1 a w0 w1") for line in lines)


def test_a_row_outside_the_window_or_the_scope_is_no_repeat(tool, rows):
    same = {"text": words(0, 20), "cluster": 1}
    file = rows(*(same | {"at": at, "in": s} for at, s in [(0, "a"), (9, "b"), (9999, "a")]))
    narrow = "--time-field", "at", "--window", "1h", "--scope", "field:in"
    assert counts(tool("eval", file, "--json").json) == [2, 2, 2, 0, 0]
    found = tool("eval", file, *narrow, "--json").json
    assert (counts(found), found["precision"], found["recall"]) == ([0] * 5, None, None)
    assert "0.6 - - - - 0 0 in use" in tool("eval", file, *narrow).lines


def test_a_copy_of_an_edited_id_is_scored_against_the_version_that_it_copies(tool, rows):
    old, new = {"text": words(0, 20), "cluster": 1}, {"text": words(0, 20, "x"), "cluster": 2}
    file = rows(old | {"id": 1}, old | {"id": 2}, new | {"id": 1}, new | {"id": 3})
    assert counts(tool("eval", file, "--json").json) == [2, 2, 2, 0, 0]


def test_a_csv_file_can_come_through_a_pipe():
    table = f"text,story\n{words(0, 9)},a\n{words(0, 9)},a\n".encode()
    command = [*COMMAND, "eval", "--label-field", "story", "--json"]
    assert json.loads(subprocess.check_output(command, input=table, **PROCESS))["recall"] == 1


def test_settings_with_features_can_be_scored(tool, rows):
    ads = [json.loads(line) for line in ADS.read_text().splitlines()]
    file = rows(*(ad | {"cluster": ad["id"][:4]} for ad in ads))
    found = tool("eval", "--config", AD_SETTINGS, file, "--json").json
    assert counts(found) == [3, 2, 2, 0, 1]
    assert found["worst_missed"][0]["later"]["content"]["price"] == 260
    assert "bike-in-another-town" in tool("eval", "--config", AD_SETTINGS, file).out


def test_invalid_rows_are_named_and_the_rest_are_scored(tool, rows):
    done = tool("eval", rows(FEED[0], "{oops", FEED[1]), "--json", code=1)
    assert done.json["recall"] == 1
    assert "rows.jsonl: line 2: not valid JSON" in done.err


def test_text_is_shown_as_it_is_written_with_control_codes_escaped(tool, rows):
    out = tool("eval", rows(*({"text": MARKED_UP, "cluster": n} for n in (1, 2)))).out
    assert r"[bold]loud[/] :smile: \x1b[2J" in out
    assert "\x1b" not in out


@pytest.mark.parametrize(
    ("feed", "options", "code", "cause"),
    [
        ([], [], 1, "there are no rows to score"),
        ([{"body": "a"}], [], 1, "'body'"),
        (FEED, ["--label-field", "story"], 1, "no row has a label in 'story'"),
        ([{"text": "a", "cluster": [1]}], [], 1, "line 1: field 'cluster': expected a string"),
        (FEED, ["--sweep", "low"], 2, "--sweep takes numbers"),
        (FEED, ["--sweep", "0.5,2"], 2, "threshold must be"),
        (FEED, ["absent.jsonl"], 2, "does not exist"),
    ],
)
def test_what_cannot_be_scored_is_refused_with_the_cause(tool, rows, feed, options, code, cause):
    assert cause in tool("eval", rows(*feed), *options, code=code).err


def test_changed_rows_are_counted_and_those_that_were_labelled_repeats_are_misses(tool, rows):
    feed = [("a", TOLL, 1), ("b", TOLL_UPDATED, 1), ("c", TOLL.replace("5", "25"), 2)]
    file = rows(*({"id": id, "text": text, "cluster": label} for id, text, label in feed))
    found = tool("eval", file, "--sweep", 1, "--json").json
    assert (found["changed"], found["changed_repeats"], found["missed"]) == (2, 1, 1)
    assert [each["changed"] for each in found["sweep"]] == [2, 0]
    [miss] = found["worst_missed"]
    assert (miss["later"]["reason"], miss["later"]["similar_to"]) == ("changed", "a")
    assert "similar_to" not in miss["earlier"]

    lines = tool("eval", file).lines
    assert "2 row(s) were let through as changed, of which 1 repeat an earlier label" in lines
    assert f"changed 2 b {TOLL_UPDATED}" in lines
