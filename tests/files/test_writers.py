import csv
import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_dedup.engine.verdict import Reason, Verdicts
from stream_dedup.files.csv import writer as csv_writer
from stream_dedup.files.csv.writer import CsvWriter, as_text_cell
from stream_dedup.files.json import writer as json_writer
from stream_dedup.files.json.writer import JsonWriter
from stream_dedup.files.rows import RowReader
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.tagging import Tagging
from stream_dedup.sketch.pieces import PIECE
from tests.files.helpers import jsonl
from tests.formats.helpers import json_objects, seeded

UNIQUE = {"status": "unique", "reason": "new", "duplicate_of": None, "similarity": None}


@pytest.fixture(scope="module")
def render(tmp_path_factory):
    path = tmp_path_factory.mktemp("writers") / "a.jsonl"

    def render(writer, content):
        """Writes the rows, with those whose text is "copy" as duplicates."""
        path.write_bytes(content)
        reader = RowReader(Config(), Fields(text_field=("text?",)), Tagging(input_format="jsonl"))
        output = b""
        for rows in reader.read([str(path)]):
            copies = np.array([text == "copy" for text in rows.batch.contents], bool)
            reasons, count = copies.astype(np.uint8) * np.uint8(Reason.NEAR), int(copies.sum())
            verdicts = Verdicts(
                reasons, np.flatnonzero(copies), ["=1"] * count, np.full(count, 0.5)
            )
            output += b"".join(writer.render(rows, verdicts))
        return output + b"".join(writer.finish())

    return render


def test_members_past_the_most_columns_go_to_the_last_one(render, monkeypatch):
    monkeypatch.setattr(csv_writer, "MOST_COLUMNS", 2)
    [row] = table(render(CsvWriter(False), jsonl({"a": 1, "b": 2, "c": 3})))
    assert (row["b"], "c" in row, row["dedup.other"]) == ("2", False, '{"c":3}')


@pytest.mark.parametrize("drop", [False, True])
def test_rows_written_one_by_one_are_those_written_at_once(render, monkeypatch, drop):
    content = jsonl({"text": "copy"}, {}, {"dedup": 1}, {"text": "a", "dedup": 1}) + b"{ }\n"
    content += b'\xff"\x01' + "é".encode() * PIECE
    at_once = render(JsonWriter(drop), content)
    raw = json.loads(at_once.splitlines()[-1])["dedup"]["raw"]
    assert raw == '\\xff"\x01' + "é" * PIECE
    monkeypatch.setattr(json_writer, "_MOST_AT_ONCE", 0)
    assert render(JsonWriter(drop), content) == at_once


def table(output):
    return list(csv.DictReader(io.StringIO(output.decode(), newline="")))


@seeded
@given(rows=st.lists(json_objects, max_size=4))
def test_json_rows_gain_a_verdict_and_keep_the_rest(render, rows):
    lines = render(JsonWriter(False), jsonl(*rows)).splitlines()
    assert list(map(json.loads, lines)) == [row | {"dedup": UNIQUE} for row in rows]


def test_json_rows_keep_their_bytes(render):
    output = render(JsonWriter(False), b'{"n": 1.10,"text":"\\ud83d"}\r\n { } \n')
    first, second = output.splitlines()
    assert first.startswith(b'{"n": 1.10,"text":"\\ud83d","dedup":')
    assert json.loads(second) == {"dedup": UNIQUE}


def test_dropping_duplicates_keeps_invalid_rows_in_their_place(render):
    content = b'{"text":"a"}\nbad \xff\n{"text":"copy"}\n{"text":"b"}\n'
    first, bad, last = map(json.loads, render(JsonWriter(True), content).splitlines())
    assert (first["text"], last["text"]) == ("a", "b")
    assert bad["dedup"].items() >= {"status": "invalid", "line": 2, "raw": "bad \\xff"}.items()
    rows = table(render(CsvWriter(True), content))
    assert [row["dedup.status"] for row in rows] == ["unique", "invalid", "unique"]


@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1+1", "@me", "\tx", " =1", "＝1", "1234567890123456789", "007"]
)
def test_what_a_spreadsheet_would_run_or_alter_is_marked_as_text(text):
    assert as_text_cell(text) == "'" + text


@pytest.mark.parametrize("text", ["", "a=b", "-33.8", "0", "0.5", "1700000000000"])
def test_other_cells_are_left_alone(text):
    assert as_text_cell(text) == text


def test_csv_loses_nothing_and_guards_every_cell(render):
    content = b"=bad\n" + jsonl(
        {"=name": "=cmd()", "text": 'a "b"\nc', "list": [1], "dedup": "old"},
        {"text": "copy", "late": 1.5, "list": None},
    )
    bad, first, second = table(render(CsvWriter(False), content))
    assert json.loads(bad["dedup.other"])["raw"] == "=bad"
    assert list(first.values()) == ["'=cmd()", 'a "b"\nc', "[1]", "unique", "new", "", "", ""]
    assert second == {
        "'=name": "",
        "text": "copy",
        "list": "",
        "dedup.status": "duplicate",
        "dedup.reason": "near",
        "dedup.duplicate_of": "'=1",
        "dedup.similarity": "0.5",
        "dedup.other": '{"late":1.5}',
    }


def test_csv_of_only_invalid_rows_still_has_them(render):
    assert [row["dedup.status"] for row in table(render(CsvWriter(False), b"bad\n"))] == ["invalid"]
