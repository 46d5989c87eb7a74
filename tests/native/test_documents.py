"""The loops over JSON documents, against the plain ways to do the same."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_dedup.files.lines import object_lines
from stream_dedup.formats.causes import NOT_UTF8
from stream_dedup.formats.fields.paths import FieldPath
from stream_dedup.formats.json.documents import DocumentDecoder
from stream_dedup.formats.json.members import WholeNumbers
from stream_dedup.formats.json.scanning import flaws, is_utf8
from stream_dedup.sketch.columns import TextColumn
from tests.native.documents import mutated_documents

seeded = settings(max_examples=300, deadline=None, derandomize=True, database=None)
EDGE_BYTES = b"a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xff"
PATHS = list(map(FieldPath, ["id", "text", "é", "user", "user.text", "user.user.id"]))
DECODER = DocumentDecoder({key for path in PATHS for key in path.keys})
LINES = [
    b'{"a":1}',
    b'{"a":"\xc3\xa9"}\r',
    b'{"a":1}{"a":2}',
    b'{"a":{}',
    b'{"b":[{}]}',
    b'{"a":"}',
]


@pytest.mark.parametrize("before", [b"", b"padding, and more"])
def test_utf8_is_judged_as_python_judges_it(before):
    edge = [bytes([byte]) for byte in EDGE_BYTES]
    tails = [b"", b"\x80", b"\xbf\xbf", b"\x80a", b"\xbf\xbf and then some ASCII"]
    documents = [before + a + b + tail for a in edge for b in edge for tail in tails]
    expected = {row: NOT_UTF8 for row, each in enumerate(documents) if not is_utf8(each)}
    assert flaws(documents) == expected


@seeded
@given(st.lists(st.sampled_from(LINES), min_size=1), st.sampled_from([b"", b"\n"]))
def test_lines_that_look_like_objects_are_found_without_their_ends(lines, end):
    assert object_lines(b"\n".join(lines) + end) == [line.rstrip() for line in lines]


@pytest.mark.parametrize("line", [b"", b"{}", b'{"a":1} ', b'{"a":', b"1}"])
def test_a_block_with_any_other_line_is_not_taken_whole(line):
    assert object_lines(b'{"a":1}\n' + line + b'\n{"a":2}\n') is None


def read(documents):
    """`repr` tells 1 from 1.0, and from True."""
    columns = DECODER.decode(documents, errors := {})
    picked = [path.pick(columns) for path in PATHS]
    return repr([(column[0], column[-1], list(column)) for column in picked]), errors


@pytest.mark.parametrize("rows", [1, 3])
def test_the_short_cut_gives_what_the_general_path_does(rows, monkeypatch):
    documents = mutated_documents(random.Random(rows), 6000)
    batches = [documents[at : at + rows] for at in range(0, len(documents), rows)]
    usual = [each for each in batches if DECODER.decode_usual(each) is not None]
    assert len(batches) // 8 < len(usual) < len(batches) * 7 // 8
    quick = list(map(read, usual))
    monkeypatch.setattr(DocumentDecoder, "decode_usual", lambda *_: None)
    for batch, found in zip(usual, quick, strict=True):
        assert found == read(batch), batch


def test_every_character_is_unescaped_as_python_does_it():
    texts = [chr(point) for point in range(0, 0x110000, 7) if not 0xD800 <= point < 0xE000]
    documents = [json.dumps({"text": text}).encode() for text in texts]
    assert DocumentDecoder(["text"]).decode_usual(documents) == {"text": texts}


def test_the_usual_members_stay_in_columns():
    document = b'{"id": 12, "user": {"name": "\\u00e9"}, "more": [1.5e3, {}, null], "text": "a"}\n'
    columns = DocumentDecoder(["id", "text", "user", "user.name"]).decode([document] * 2, {})
    picked = [FieldPath(path).pick(columns) for path in ("id", "text", "user.name")]
    assert list(map(type, picked)) == [WholeNumbers, TextColumn, TextColumn]
    assert picked == [[12, 12], ["a", "a"], ["é", "é"]]
