"""Headers are made here, because the oldest client's serializers cannot write them."""

import json
import uuid

import pytest
from confluent_kafka.schema_registry import Schema
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from stream_dedup.errors import BrokerError
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from tests.formats.fake_registry import running_registry
from tests.formats.helpers import decode, record
from tests.formats.protos import BY_TOPIC, Note, Post, serialized

HEADER = "__value_schema_id"
UNKNOWN = [(HEADER, b"\1" + bytes(range(16)))]
POST = record("x.Post", id="long", text="string")


@pytest.fixture(scope="module")
def registry():
    with running_registry() as server:
        yield server


def avro(registry, schema, value):
    schema = Schema(json.dumps(schema), "AVRO")
    context = SerializationContext("avro", MessageField.VALUE)
    return AvroSerializer(registry.client, schema, conf=BY_TOPIC)(value, context)


def moved(registry, value, form, indexes=0):
    """The payload, and headers with the id or the GUID and that many bytes of message indexes."""
    guid = uuid.UUID(registry.schemas[int.from_bytes(value[1:5]) - 1]["guid"])
    name = value[:5] if form == "id" else b"\1" + guid.bytes
    return value[5 + indexes :], [*UNKNOWN, (HEADER, name + value[5 : 5 + indexes]), ("n", None)]


@pytest.mark.parametrize("form", ["id", "guid"])
def test_the_last_header_names_the_schema_whatever_the_value_starts_with(registry, form):
    records = [
        moved(registry, avro(registry, POST, {"id": -62, "text": "brace"}), form),
        moved(registry, avro(registry, POST, {"id": 0, "text": "zero"}), form),
        moved(registry, serialized(registry, Note(full_text="nested")), form, 3),
        moved(registry, serialized(registry, Post()), form, 1),
        (avro(registry, POST, {"id": 1, "text": "prefix"}), [(HEADER, None)]),
        (None, UNKNOWN),
    ]
    values, headers = map(list, zip(*records, strict=True))
    assert [values[0][:1], values[1][:1], values[3]] == [b"{", b"\0", b""]
    fields = Fields(schema_registry=registry.url, text_field=("text|full_text",))
    decoder = ValueDecoder(fields, Config())
    assert decoder.fetch_schemas(values, 60, None, headers)
    registry.asked.clear()
    decoded = decoder.decode(values, [None] * len(values), headers)
    assert (decoded.contents, decoded.errors) == (["brace", "zero", "nested", "", "prefix", ""], {})
    assert decoder.decode(values[:1], [None], headers[:1]).contents == ["brace"]
    assert registry.asked == []


@pytest.mark.parametrize("value", [b"reads like text", b"{\2a", b""])
def test_without_a_registry_the_cause_names_the_header_and_the_setting(value):
    cause = decode(value, headers=[UNKNOWN]).errors[0]
    assert HEADER in cause
    assert "00010203-0405-0607-0809-0a0b0c0d0e0f); give --schema-registry" in cause
    assert decode(value, headers=[UNKNOWN], value_format="text").contents == [value.decode()]


def test_json_needs_no_schema_whatever_its_header_says(registry):
    for url in (None, registry.url):
        decoded = decode({"text": "a"}, b"b", headers=[UNKNOWN, None], schema_registry=url)
        assert (decoded.contents, decoded.errors) == (["a", "b"], {})


def test_a_guid_may_stand_before_the_value(registry):
    posts = avro(registry, POST, {"id": 1, "text": "a"}), serialized(registry, Note(full_text="b"))
    guids = [uuid.UUID(registry.schemas[int.from_bytes(each[1:5]) - 1]["guid"]) for each in posts]
    values = [b"\1" + guid.bytes + post[5:] for guid, post in zip(guids, posts, strict=True)]
    decoded = decode(*values, schema_registry=registry.url, text_field=("text|full_text",))
    assert (decoded.contents, decoded.errors) == (["a", "b"], {})
    assert f"{guids[0]}); give --schema-registry" in decode(values[0]).errors[0]


@pytest.mark.parametrize(
    ("value", "header", "name"),
    [
        (b"\3\0" + bytes(range(16)) + b'{"text": "a"}', "other", "AWS Glue"),
        (b"\3\5" + bytes(range(16)) + b"x\x9c", "other", "AWS Glue"),
        (b"\0" + (7).to_bytes(8) + b"\2a", "other", "Apicurio's 8-byte id"),
        (b"HThe bridge", "apicurio.value.globalId", "Apicurio's header"),
        (b"{\2a", "apicurio.value.contentId", "Apicurio's header"),
    ],
)
def test_another_registrys_framing_is_named(registry, value, header, name):
    headers = [[(header, (7).to_bytes(8))]] * 2
    for url in (None, registry.url):
        decoded = decode(value, {"text": "a"}, headers=headers, schema_registry=url)
        assert (list(decoded.errors), decoded.contents[1]) == ([0], "a")
        assert name in decoded.errors[0]


def test_a_wrong_header_makes_a_bad_record(registry):
    value, headers = moved(registry, avro(registry, POST, {"id": 1, "text": "a"}), "id")
    each = [UNKNOWN, [(HEADER, b"7")], [(HEADER, b"\1short")], headers]
    errors = decode(*[value + b"more"] * 4, headers=each, schema_registry=registry.url).errors
    for row, cause in enumerate(["not found", "holds neither", "holds neither", "not valid Avro"]):
        assert cause in errors[row]


def test_a_registry_without_guids_denies_one_but_a_wrong_address_stops(registry, monkeypatch):
    monkeypatch.setattr(registry, "has_guids", False)
    assert "not found" in decode(b"a", headers=[UNKNOWN], schema_registry=registry.url).errors[0]
    with pytest.raises(BrokerError, match="404"):
        decode(b"a", headers=[UNKNOWN], schema_registry=f"{registry.url}/wrong")
