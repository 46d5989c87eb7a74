import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stream_dedup.engine.batch import LONGEST_ID, NO_TIME
from stream_dedup.errors import SettingsError
from stream_dedup.formats.causes import DEEPEST_NESTING, LARGEST_MESSAGE
from stream_dedup.settings.config import Config
from tests.formats.helpers import config_with_features, decode, json_values, seeded


def test_json_plain_text_and_tombstones_mix():
    decoded = decode({"id": 1, "text": "a"}, b"[plain] text", None, {"text": None}, b"")
    assert decoded.contents == ["a", "[plain] text", "", "", ""]
    assert decoded.ids == ["1", "", "", "", ""]
    assert (decoded.times_ms, decoded.scopes, decoded.errors) == (None, None, {})


def test_the_format_can_be_forced():
    assert decode(b'{"text": "a"}', value_format="text").contents == ['{"text": "a"}']
    assert "not valid JSON" in decode(b"hello", value_format="json").errors[0]
    assert "not valid JSON" in decode(b"hello", text_field=("body",)).errors[0]


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (b'\xef\xbb\xbf \n{"text": "a"}', "a"),
        (b'{"text": "cut \\ud83d"}', "cut \ud83d"),
        (b'{"text": "a", "score": NaN}', "a"),
        (b'{"text": "a", "n": %s}' % (b"9" * 5000), "a"),
    ],
    ids=["mark", "surrogate", "nan", "long number"],
)
def test_flawed_but_readable_json_is_taken(value, text):
    decoded = decode(value)
    assert (decoded.contents, decoded.errors) == ([text], {})


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (b'{"text": "a"', "not valid JSON"),
        (b'{"text": "a"}{"text": "b"}', "not valid JSON"),
        (b"caf\xe9", "not valid UTF-8"),
        (b'{"text": "a", "unread": "\xff"}', "not valid UTF-8"),
        (b'{"text": 5}', "expected a string, found a number"),
        (b'{"text": "a", "id": {"n": 1}}', "field 'id': expected a string or a number"),
        (b'{"text": "a", "id": %s}' % (b"9" * 5000), "too many digits"),
        ({"text": "a", "id": "x" * (LONGEST_ID + 1)}, "at most 1024"),
        (b"a" * (LARGEST_MESSAGE + 1), "8 MiB"),
        (b'{"text": "a", "x": ' + b"[" * 10**6, "nested deeper"),
        (b"\0\0\0\0\7avro", "--schema-registry"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_value_gets_its_cause_and_spares_the_others(value, cause):
    decoded = decode({"text": "before"}, value, {"text": "after"})
    assert list(decoded.errors) == [1]
    assert cause in decoded.errors[1]
    assert decoded.contents[::2] == ["before", "after"]


def test_the_nesting_limit_is_exact_and_ignores_strings():
    def nested(depth):
        return b'{"text": "a", "x": %s}' % (b"[" * (depth - 1) + b"]" * (depth - 1))

    decoded = decode(nested(DEEPEST_NESTING), nested(DEEPEST_NESTING + 1), {"text": '\\"[' * 999})
    assert list(decoded.errors) == [1]


def test_a_missing_text_names_the_fields_but_not_their_values():
    cause = decode({"id": 1, "post": {"body": "secret"}, "\x1b[2J\n" + "x" * 999: 1}).errors[0]
    assert "'post.body'" in cause
    assert "secret" not in cause
    assert cause.isprintable()
    assert len(cause) < 200


@pytest.mark.parametrize(
    ("paths", "message", "text"),
    [
        (["a.b"], {"a": {"b": "nested"}}, "nested"),
        (["a.b"], {"a.b": "flat"}, "flat"),
        (["a.1.b"], {"a": [{}, {"b": "item"}]}, "item"),
        (["a.b"], {"a": None}, ""),
        (["a.b?"], {"a": 5}, ""),
        (["full|text"], {"full": "long", "text": "short"}, "long"),
        (["full|text"], {"full": "", "text": "short"}, "short"),
        (["full|text"], {"text": "short"}, "short"),
        (["title", "body"], {"title": "a", "body": "b"}, "a\nb"),
        (["title", "body"], {"body": "b"}, "b"),
        (["@message"], {"@message": "a"}, "a"),
    ],
)
def test_text_paths(paths, message, text):
    decoded = decode(message, text_field=tuple(paths))
    assert (decoded.contents, decoded.errors) == ([text], {})


@pytest.mark.parametrize("path", ["", "a|", "?", 'a"b', "@header:"])
def test_an_unusable_path_is_refused(path):
    with pytest.raises(SettingsError, match="not a field path"):
        decode(text_field=(path,))


def test_ids_stay_exact():
    written = ["18446744073709551615", "-7", "1234567890123456789.0", '"007"', '""', '"\\ud83d"']
    ids = decode(*(b'{"text": "", "id": %s}' % each.encode() for each in written)).ids
    assert ids == [*written[:2], "1234567890123456789", "007", "", "\\ud83d"]


def test_ids_come_from_the_key_or_a_header():
    keys = [b"post-1", (7).to_bytes(8), None]
    assert decode(b"a", None, b"c", keys=keys, id_field="@key").ids == [
        "post-1",
        "0x0000000000000007",
        "",
    ]
    headers = [[("n.id", b"old"), ("n.id", b"new")], [("n.id", None)], None]
    ids = decode(b"a", b"b", {"id": 3, "text": ""}, headers=headers, id_field="@header:n.id|id").ids
    assert ids == ["new", "", "3"]


def test_times_and_scopes():
    decoded = decode(
        {"text": "a", "at": 2, "feed": 7},
        {"text": "b", "at": "1970-01-01T00:00:03Z", "feed": "7"},
        {"text": "c"},
        {"text": "d", "at": "soon"},
        time_field="at",
        config=Config(scope="field:feed"),
    )
    assert decoded.times_ms.tolist()[:3] == [2000, 3000, NO_TIME]
    assert decoded.scopes[:3] == [b"7", b"7", b""]
    assert list(decoded.errors) == [3]


def test_features_get_each_fields_value():
    decoded = decode(
        {"price": 9.5, "ad": {"tags": [1]}}, {}, config=config_with_features("price", "ad.tags")
    )
    assert decoded.contents == [{"price": 9.5, "ad.tags": [1]}, {"price": None, "ad.tags": None}]
    assert decoded.errors == {}


def test_a_raw_value_feature_takes_any_bytes():
    values = [b"\xff\xfe", b"\0\0\0\0\0\0", b"{no", b'{"id": 1}']
    decoded = decode(*values, config=config_with_features("@value"))
    assert decoded.contents == [{"@value": value} for value in values]
    assert (decoded.ids, decoded.errors) == (["", "", "", "1"], {})


messages = st.fixed_dictionaries({}, optional=dict.fromkeys(["text", "id", "at"], json_values))
values = st.none() | st.binary(max_size=8) | messages.map(lambda each: json.dumps(each).encode())


@seeded
@given(st.lists(values, max_size=6))
def test_a_record_decodes_the_same_alone_and_in_any_batch(batch):
    def rows(decoded):
        columns = zip(decoded.contents, decoded.ids, decoded.times_ms.tolist(), strict=True)
        return [decoded.errors.get(n, row) for n, row in enumerate(columns)]

    alone = [rows(decode(value, time_field="at"))[0] for value in batch]
    assert rows(decode(*batch, time_field="at")) == alone
