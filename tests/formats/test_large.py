"""A large document is read a member at a time, and must mean what a small one does."""

import json

import pytest
from hypothesis import given

from stream_dedup.formats.fields.extract import Extractor
from stream_dedup.formats.json.documents import DocumentDecoder
from stream_dedup.formats.json.large import LARGEST_PARSED, Lazy, value_of
from stream_dedup.formats.json.splicing import with_member
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from tests.formats.helpers import json_objects, seeded

SPACE = b" " * LARGEST_PARSED


def extracted(document, config=None, **fields):
    extractor, errors = Extractor(Fields(**fields), config or Config()), {}
    decoder = DocumentDecoder(key for path in extractor.paths for key in path.keys)
    decoded = extractor.extract(decoder.decode([document], errors), [document], errors)
    return errors.get(0) or (decoded.ids[0], decoded.contents[0])


@seeded
@given(json_objects)
def test_the_members_are_those_that_a_parser_finds(members):
    found = Lazy.of(json.dumps(members, indent=1).encode()).items()
    assert {name: value_of(value) for name, value in found} == members


@pytest.mark.parametrize(
    ("form", "path", "expected"),
    [
        (b'{"id":1.50,"text":"a","text":"b"_}', "text", ("1.50", "b")),
        (b'{"n":[NaN,-Infinity_],"te\\u0078t":"\\ud83d"}', "text", ("", "\ud83d")),
        (b'{"u":{"x":[_],"v":[1,{"w":"a"_},2]}}', "u.v.1.w", ("", "a")),
        (b'{"u":[_],"v":"b"}', "u.0|u.x|v", ("", "b")),
        (b'{"text":[_]}', "text", "field 'text': expected a string, found an array"),
        (
            b'{"text":"a","id":{_}}',
            "text",
            "field 'id': expected a string or a number, found an object",
        ),
        (b"[_]", "text", "expected a JSON object, found an array"),
    ],
)
def test_a_large_document_gives_what_a_small_one_does(form, path, expected):
    for space in (b"", SPACE):
        assert extracted(form.replace(b"_", space), text_field=(path,)) == expected


@pytest.mark.parametrize("flaw", [b"-NaN", b"1NaN", b"[1,]", b'"\\udx"', b"1}", b"[1"])
def test_a_flaw_in_a_member_that_is_not_read_makes_it_invalid(flaw):
    assert "not valid JSON" in extracted(b'{"text":"a",%s"b":%s}' % (SPACE, flaw))


def test_a_missing_text_lists_the_first_members_and_counts_the_rest():
    document = json.dumps({f"m{n}": 0 for n in range(25)}).encode()
    assert "'m19' and 5 more" in extracted(document[:-1] + SPACE + b"}")


def test_a_feature_gets_the_whole_of_a_large_array():
    config = Config(features=[{"field": "tags", "kind": "set"}])
    assert extracted(b'{"tags":[1,%s2]}' % SPACE, config) == ("", {"tags": [1, 2]})


def test_an_earlier_verdict_is_replaced():
    document = b'{"a":1.50,"dedup":[%s],"b":NaN}' % SPACE
    assert with_member(document, 7) == b'{"a":1.50,"b":NaN,"dedup":7}'
