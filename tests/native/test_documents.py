"""The loops over JSON documents, against the plain ways to do the same."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stream_dedup.formats.causes import NOT_UTF8
from stream_dedup.formats.json.documents import DocumentDecoder
from stream_dedup.formats.json.packed import Packed
from stream_dedup.formats.json.scanning import flaws, is_utf8

seeded = settings(max_examples=300, deadline=None, derandomize=True, database=None)
EDGE_BYTES = b"a\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xff"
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
def test_packed_lines_decode_and_fail_as_each_would_alone(lines, end):
    packed, alone = Packed.of(b"\n".join(lines) + end), [line.rstrip() for line in lines]
    assert list(packed) == alone
    decoder, errors, errors_alone = DocumentDecoder(["a"]), {}, {}
    assert decoder.decode(packed, errors) == decoder.decode(alone, errors_alone)
    assert errors == errors_alone


@pytest.mark.parametrize(
    "line", [b"", b"{}", b'{"a":1} ', b'{"a":', b"1}", b'{"a":"\xff"}', b'{"a":%s}' % (b"[" * 300)]
)
def test_a_block_with_an_unusual_line_is_not_packed(line):
    assert Packed.of(b'{"a":1}\n' + line + b'\n{"a":2}\n') is None


def test_endings_replace_the_closing_braces_and_an_empty_one_drops_its_line():
    packed = Packed.of(b'{"a":0}\n{"a":1}\r\n{"a":2}\n{"a":3}')[1:]
    assert packed.with_endings([b",x}\n", b"", b"}"]) == b'{"a":1,x}\n{"a":3}'
    with pytest.raises(ValueError, match="an ending for each line"):
        packed.with_endings([b"}"])
