import csv
import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_dedup.errors import InputError
from stream_dedup.files.csv import lines as csv_lines
from stream_dedup.files.csv import rows as csv_rows
from stream_dedup.files.csv.header import Header
from stream_dedup.files.csv.lines import LONGEST_PART
from stream_dedup.files.csv.table import Table
from stream_dedup.formats.causes import LARGEST_MESSAGE
from tests.files.helpers import read
from tests.formats.helpers import seeded, tricky_text


def documents(data, size=2**20):
    blocks = (data[at : at + size] for at in range(0, len(data), size))
    return [json.loads(each) for chunk in Table(blocks, ["text"], ",;") for each in chunk.documents]


@seeded
@given(st.lists(tricky_text, max_size=5), st.sampled_from(",;"), st.integers(1, 9))
def test_what_the_csv_module_writes_is_read_back(texts, delimiter, size):
    rows = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    table = io.StringIO()
    writer = csv.DictWriter(table, ["id", "text"], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(rows)
    assert documents(table.getvalue().encode(), size) == rows


def test_unnamed_and_repeated_columns_keep_their_cells():
    assert documents(b",text,a,a\n0,t,1,2\n") == [
        {"column_1": "0", "text": "t", "a": "1", "a_4": "2"}
    ]


def test_an_unclosed_quote_spoils_only_its_row(tmp_path):
    first, *rest = read(tmp_path / "a.csv", 'id,text\n1,"open\n2,b\n3,"c\nd"\n4,"end\n')
    assert (first[0], "quote" in first[1]) == (2, True)
    assert rest == [("2", "b"), ("3", "c\nd"), (6, first[1])]


def test_an_unquoted_delimiter_is_refused_rather_than_cutting_the_text(tmp_path):
    rows = read(tmp_path / "a.csv", "id,text\n1,a, b\n2,c,,\n")
    assert rows == [(2, "3 cells under 2 columns; quote those that hold ','"), ("2", "c")]


def test_tsv_may_be_quoted_or_not(tmp_path):
    bare = ['"Hi" she said', '"open', "middle", 'shut"', '"never shut']
    table = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(bare))
    assert [text for _, text in read(tmp_path / "a.tsv", table)] == bare
    assert read(tmp_path / "a.tsv", 'id\ttext\n1\t"a\n""b"""\n') == [("1", 'a\n"b"')]


def test_headers_match_in_any_case_and_spacing(tmp_path):
    table = "Tweet ID,Full Text,user.name\n1,a,b\n"
    paths = {"id_field": "tweet_id", "text_field": ("full_text", "User.Name")}
    assert read(tmp_path / "a.csv", table, **paths) == [("1", "a\nb")]


def test_two_text_columns_are_not_chosen_between(tmp_path):
    with pytest.raises(InputError, match="several columns"):
        read(tmp_path / "a.csv", "text,Text\na,b\n")


def test_skipped_title_lines_are_mentioned(tmp_path):
    notes = []
    rows = read(tmp_path / "a.csv", "sep=;\nPosts\n\nid;text\n1;a\nid;text\n2;b", notes=notes)
    assert rows == [("1", "a"), ("2", "b")]
    assert "skipped 2 line" in notes[0]


@pytest.mark.parametrize(
    "line", ["a" * 999 + "\n", '7,looks like a ""row""' + " " * 999 + "\r\n", 'a""'], ids=range(3)
)
def test_an_oversize_quoted_cell_is_one_invalid_row(tmp_path, line):
    cell = line * (LARGEST_MESSAGE * 5 // 4 // len(line))
    rows = read(tmp_path / "a.csv", f'id,text\n1,a\n2,"{cell}"\n3,b,c\n4,d\n')
    last = 3 + cell.count("\n")
    assert [place for place, _ in rows] == ["1", 3, last + 1, "4"]
    assert "8 MiB" in rows[1][1]
    assert (f"ends on line {last}" in rows[1][1]) == (last > 3)


@pytest.mark.parametrize("ending", ["", '7,"quoted"\n'])
def test_a_stray_quote_spoils_only_its_row_however_far_the_next_is(tmp_path, ending):
    text, count = "a" * 9999, LARGEST_MESSAGE // 8000
    first, *rest = read(tmp_path / "a.csv", 'id,text\n1,"open\n' + f"2,{text}\n" * count + ending)
    assert (first[0], "quote" in first[1]) == (2, True)
    assert rest == [("2", text)] * count + [("7", "quoted")] * bool(ending)


def test_a_quote_that_stays_open_past_the_limit_is_a_stray_one(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_rows, "LONGEST_QUOTE", LONGEST_PART)
    count = LONGEST_PART // 500
    rows = read(tmp_path / "a.csv", 'id,text\n1,"open\n' + f"2,{'a' * 999}\n" * count + '3,b"\n')
    assert [place for place, _ in rows] == [2, *["2"] * count, "3"]


@seeded
@given(
    st.lists(st.sampled_from([",", ", ", '"', '""', "\n", "\r", " ", "é", "x"]), max_size=9),
    st.booleans(),
    st.integers(1, 5),
)
def test_a_row_in_parts_is_read_as_the_csv_module_reads_it_whole(pieces, spaced, size):
    row = ("".join(pieces) + "\n").encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(csv_lines, "LONGEST_PART", size)
        patch.setattr(csv_rows, "LONGEST_PART", size)
        splitter = csv_rows.Splitter(csv_lines.Lines([row]), Header(["a"] * 10, ",", spaced))
        _, cells, _, cause = splitter.next_row()
    lines = map(bytes.decode, io.BytesIO(row))
    try:
        expected = next(csv.reader(lines, skipinitialspace=spaced, strict=True))
    except csv.Error:
        assert "quote" in cause
    else:
        assert (cells or [""], cause) == (expected or [""], None)
