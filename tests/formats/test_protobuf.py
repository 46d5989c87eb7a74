import base64
import json

import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.json_format import ParseDict

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.verdict import Verdict
from stream_dedup.errors import BrokerError
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.formats.values.registry import protobuf_json
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from tests.formats.fake_registry import running_registry
from tests.formats.helpers import decode
from tests.formats.protos import Note, Old, Other, Place, Post, message, serialized


@pytest.fixture(scope="module")
def registry():
    with running_registry() as server:
        yield server


def read(registry, *values, text="full_text", **fields):
    return decode(*values, schema_registry=registry.url, text_field=(text,), **fields)


def emitted(registry, value):
    decoder = ValueDecoder(Fields(schema_registry=registry.url), Config())
    document = json.loads(decoder.with_verdict(value, Verdict("unique", "new")))
    assert document.pop("dedup")["reason"] == "new"
    return document


def framed_by(registry, payload, *messages, imports):
    file = {"syntax": "proto3", "message_type": list(messages), "dependency": imports}
    schema = base64.b64encode(ParseDict(file, FileDescriptorProto()).SerializeToString()).decode()
    known = registry.register("own", {"schemaType": "PROTOBUF", "schema": schema})
    return b"\0" + known["id"].to_bytes(4) + b"\0" + payload


def test_fields_have_their_proto_names_and_unset_ones_are_empty(registry):
    post = Post(full_text="hello", id=2**64 - 1, sent_at={"seconds": 9, "nanos": 123_456_789})
    values = serialized(registry, post), serialized(registry, Post())
    decoded = read(registry, *values, time_field="sent_at")
    assert (decoded.contents, decoded.errors) == (["hello", ""], {})
    assert decoded.ids[0] == str(2**64 - 1)
    assert decoded.times_ms.tolist() == [9123, NO_TIME]


def test_references_are_followed_and_each_is_fetched_once(registry):
    values = [serialized(registry, Post(user=user)) for user in ({"home": {"city": "Oslo"}}, None)]
    registry.asked.clear()
    decoded = read(registry, *values, text="user.home.city")
    assert (decoded.contents, decoded.errors) == (["Oslo", ""], {})
    assert sum(path.startswith("/subjects") for path in registry.asked) == 2


def test_message_indexes_choose_among_the_messages_of_one_file(registry):
    messages = Post(full_text="first"), Other(text={"value": "second"}), Note(full_text="nested")
    values = [serialized(registry, each) for each in messages]
    assert len({value[:5] for value in values}) == 1
    decoded = read(registry, *values, text="full_text|text")
    assert (decoded.contents, decoded.errors) == (["first", "second", "nested"], {})


def test_every_kind_of_field_is_emitted_as_json(registry):
    other = Other(scores=[0.1, float("-inf")], raw=b"\xff", counts={True: 2**53 + 1})
    other.loose.update({"a": ["b"]})
    other.extras.add().Pack(Place(city="Oslo"))
    other.extras.add(type_url="example.com/Unknown", value=b"\1")
    assert emitted(registry, serialized(registry, other)) == {
        "text": None,
        "kind": "PLAIN",
        "scores": [0.1, "-Infinity"],
        "raw": "/w==",
        "counts": {"true": str(2**53 + 1)},
        "extras": [
            {"@type": "type.googleapis.com/feed.Place", "city": "Oslo"},
            {"type_url": "example.com/Unknown", "value": "AQ=="},
        ],
        "loose": {"a": ["b"]},
        "day": None,
        "posts": [],
    }
    assert emitted(registry, serialized(registry, Other(kind=7)))["kind"] == 7


def test_an_any_within_an_any_stays_packed(registry):
    inner, outer = Other(), Other()
    inner.extras.add().Pack(Place())
    outer.extras.add().Pack(inner)
    [unpacked] = emitted(registry, serialized(registry, outer))["extras"]
    assert unpacked["extras"] == [{"type_url": "type.googleapis.com/feed.Place", "value": ""}]


def test_the_decimal_that_java_imports_needs_no_reference(registry):
    row = message("Row", {"price": "confluent.type.Decimal"})
    value = framed_by(registry, b"\n\2\x18\2", row, imports=["confluent/type/decimal.proto"])
    assert emitted(registry, value)["price"]["scale"] == 2


def test_nor_do_googles_types_that_the_client_does_not_load(registry):
    row = message("Row", {"title": "google.type.LocalizedText"})
    value = framed_by(registry, b"\n\3\n\1a", row, imports=["google/type/localized_text.proto"])
    assert emitted(registry, value)["title"]["text"] == "a"


def test_a_time_out_of_range_counts_only_where_it_is_used(registry):
    value = serialized(registry, Post(full_text="hello", sent_at={"seconds": 2**60}))
    assert read(registry, value).contents == ["hello"]
    assert "field 'sent_at'" in read(registry, value, time_field="sent_at").errors[0]


def test_each_bad_record_gets_its_cause_and_spares_the_others(registry, monkeypatch):
    monkeypatch.setattr(protobuf_json, "MOST_MEMBERS", 1000)
    good, deep = serialized(registry, Post(full_text="hello")), b""
    for _ in range(2000):  # `reply_to`, with its length in two bytes
        deep = b"2%c%c%s" % (len(deep) & 127 | 128, len(deep) >> 7, deep)
    bad = {
        good[:-1]: "not valid Protobuf",
        good[:5]: "not valid Protobuf",
        good[:6] + deep: "not valid Protobuf",
        serialized(registry, Old(text="a"))[:-1] + b"\xff": "not valid Protobuf",
        good[:5] + b"\2\x08": "name no message",
        good[:5] + b"\1" + good[6:]: "name no message",  # a negative count
        good[:5] + b"\xff" * 100_000: "not valid Protobuf",
        serialized(registry, Other(posts=[{}] * 200)): "more than 1,000 fields",
        framed_by(registry, b"", imports=["lost.proto"]): "imports 'lost.proto'",
        framed_by(registry, b"", message("A", {"b": "Lost"}), imports=[]): "schema cannot be read",
    }
    decoded = read(registry, *bad, good)
    assert (list(decoded.errors), decoded.contents[-1]) == (list(range(len(bad))), "hello")
    for row, cause in enumerate(bad.values()):
        assert cause in decoded.errors[row]


def test_a_registry_that_gives_no_descriptors_is_named_as_the_cause(registry, monkeypatch):
    monkeypatch.setattr(registry, "has_descriptors", False)
    with pytest.raises(BrokerError, match="format=serialized"):
        read(registry, serialized(registry, Old(text="a")))
