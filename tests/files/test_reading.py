import gzip
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_dedup.errors import InputError, SettingsError
from stream_dedup.files import source
from stream_dedup.files.chunk import MOST_ROWS
from stream_dedup.files.json.reader import read_json
from stream_dedup.formats.causes import LARGEST_MESSAGE
from tests.files.helpers import BREAD, STORM, jsonl, read
from tests.formats.helpers import json_objects, seeded

ROWS = [{"id": 1, "text": STORM}, {"id": 2, "text": BREAD}]
EXPECTED = [("1", STORM), ("2", BREAD)]
FILES = {
    "a.jsonl": jsonl(*ROWS).decode(),
    "lines.json": jsonl(*ROWS).decode(),
    "array.json": json.dumps(ROWS, ensure_ascii=False),
    "indented.json": json.dumps(ROWS, indent=2),
    "jq.json": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "a.csv": f'id,text\n1,"{STORM}"\n2,{BREAD}\n',
    "semicolons.csv": f"ID;Text\n1;{STORM}\n2;{BREAD}\n",
    "spaced.csv": f'id, text\n1, "{STORM}"\n2, {BREAD}\n',
    "titled.csv": f'Export of posts,\n,\nid,text\n1,"{STORM}"\n,\n2,{BREAD}\n',
    "a.tsv": f"id\ttext\n1\t{STORM}\n2\t{BREAD}\n",
}
SAVED = {
    "as is": str.encode,
    "no last newline": lambda text: text.rstrip().encode(),
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 unmarked": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n \n")).encode(),
    "gzip": lambda text: gzip.compress(text.encode()),
    "joined gzip": lambda text: b"".join(gzip.compress(t.encode()) for t in (text[:9], text[9:])),
}


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("saved", SAVED)
def test_every_format_however_saved_gives_the_same_rows(tmp_path, monkeypatch, name, saved):
    content = SAVED[saved](FILES[name])
    assert read(tmp_path / name, content) == EXPECTED
    assert read(tmp_path / "nameless", content) == EXPECTED
    monkeypatch.setattr(source, "BLOCK_SIZE", 3)
    assert read(tmp_path / name, content) == EXPECTED


def test_plain_lines_are_named_by_place_and_text(tmp_path):
    path = tmp_path / "a.txt"
    (first, text), (second, _) = read(path, " call, text, or write\r\n\nbye\n")
    assert text == " call, text, or write"
    assert re.fullmatch(rf"{re.escape(str(path))}:1:[0-9a-f]{{8}}", first)
    assert second.startswith(f"{path}:3:")
    (other, _), (same, _) = read(path, "another\n\nbye\n")
    assert (other != first, same) == (True, second)


def test_equal_strings_in_a_one_line_array_get_distinct_names(tmp_path):
    rows = read(tmp_path / "a.json", '["same", "same"]')
    assert [text for _, text in rows] == ["same", "same"]
    assert rows[0][0] != rows[1][0]


@pytest.mark.parametrize("first", ["oops", "[1, 2]", "[]", '{"text": ', "{"])
def test_json_lines_with_a_bad_first_row_is_still_json_lines(tmp_path, first):
    for name in ("a.jsonl", "nameless"):
        (line, _), *rest = read(tmp_path / name, first.encode() + b"\n" + jsonl(*ROWS))
        assert (line, rest) == (1, EXPECTED)


def test_line_numbers_hold_across_batches(tmp_path):
    rows = read(tmp_path / "a.jsonl", b'{"text":""}\n' * MOST_ROWS + b'\n{"a":1}\n')
    assert len(rows) == MOST_ROWS + 1
    assert rows[-1][0] == MOST_ROWS + 2


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("a.jsonl", '{"text":"%s"}\n{"id":2,"text":"b"}\n'),
        ("a.json", '[{"text":"%s"},{"id":2,"text":"b"}]'),
        ("a.csv", "id,text\n1,%s\n2,b\n"),
    ],
)
@pytest.mark.parametrize("size", [LARGEST_MESSAGE, 2 * LARGEST_MESSAGE])
def test_an_oversize_row_is_refused_alone(tmp_path, name, form, size):
    (_, cause), after = read(tmp_path / name, form % (" " * size))
    assert ("8 MiB" in cause, after) == (True, ("2", "b"))


def test_a_row_at_the_size_limit_is_taken(tmp_path):
    text = "a" * (LARGEST_MESSAGE - len('{"id":1,"text":""}'))
    assert read(tmp_path / "a.jsonl", f'{{"id":1,"text":"{text}"}}\r\n') == [("1", text)]


@pytest.mark.parametrize("name", ["a.csv", "array.json"])
def test_another_encoding_is_named_or_refused(tmp_path, name):
    content = FILES[name].encode("cp1252")
    assert "--encoding" in read(tmp_path / name, content)[1][1]
    assert read(tmp_path / name, content, encoding="cp1252") == EXPECTED


def test_a_bad_item_of_an_array_has_its_line(tmp_path):
    rows = read(tmp_path / "a.json", '[\n{"text": "a\nb"},\n7,\n{"id": 1,\n"text": "c"}\n]')
    assert [place for place, _ in rows] == [2, 4, "1"]


@seeded
@given(st.lists(json_objects, max_size=4), st.sampled_from([None, 1]), st.integers(1, 9))
def test_an_array_splits_the_same_wherever_its_blocks_end(items, indent, size):
    data = json.dumps(items, indent=indent).encode()
    chunks = read_json((data[at : at + size] for at in range(0, len(data), size)), [])
    assert [json.loads(each) for chunk in chunks for each in chunk.documents] == items


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(jsonl(*ROWS))[:-9], "cut short"),
        (gzip.compress(jsonl(*ROWS)) + b"trailing bytes", "damaged"),
        (b'[{"text": "a"},', "never closed"),
        (b'[{"text": "a"}]]', "not open"),
        (b"PK\x03\x04rest", "Excel workbook"),
        (b"id,body\n1,hello\n", "'id', 'body'"),
    ],
    ids=range(6),
)
def test_an_unreadable_file_is_an_error_that_names_it(tmp_path, content, cause):
    with pytest.raises(InputError, match=f"nameless: .*{cause}"):
        read(tmp_path / "nameless", content)


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv", "a.txt"])
def test_an_empty_file_has_no_rows(tmp_path, name):
    assert read(tmp_path / name, "") == []


def test_a_field_that_no_row_has_is_pointed_out(tmp_path):
    notes = []
    read(tmp_path / "a.jsonl", jsonl(*ROWS), notes=notes, time_field="tiem")
    assert notes == [f"{tmp_path / 'a.jsonl'}: no row has the field 'tiem'"]


@pytest.mark.parametrize(
    "settings",
    [{"id_field": "@key"}, {"encoding": "hex"}, {"input_format": "lines", "text_field": ("a",)}],
)
def test_settings_that_cannot_work_on_files_are_refused(tmp_path, settings):
    with pytest.raises(SettingsError):
        read(tmp_path / "a.jsonl", "", **settings)
