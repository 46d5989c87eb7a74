import io
import json
import struct

import fastavro
import pytest
from fastavro import _read_py

from stream_dedup.engine.verdict import Verdict
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from tests.formats.fake_registry import running_registry
from tests.formats.helpers import decode, record

UUID = "0b9e3f6c-51d2-4a7e-9c1b-7f3a2d8e4c60"
INFINITY = 9223372036825200000  # as pgjdbc gives it


def logical(kind, name, **more):
    return {"type": kind, "logicalType": name, **more}


def fixed(size, name, **more):
    return logical("fixed", name, size=size, **more) | {"name": "Fixed"}


MILLIS = logical("long", "timestamp-millis")
ORDINARY = {
    "id": logical("string", "uuid"),
    "at": MILLIS,
    "price": logical("bytes", "decimal", precision=4, scale=2),
    "text": "string",
}


@pytest.fixture(scope="module")
def registry():
    with running_registry() as server:
        yield server


@pytest.fixture(scope="module")
def decoder(registry):
    return ValueDecoder(Fields(schema_registry=registry.url, time_field="at"), Config())


def framed(registry, kind, value):
    """A post with the value in its field `other`, written with no regard to logical types."""
    schema = json.dumps(record("Post", other=kind, **ORDINARY))
    bare = json.loads(schema, object_hook=lambda node: node | {"logicalType": None})
    post = {"other": value, "id": UUID.upper(), "at": 9001, "price": b"\x04\xd2", "text": "hello"}
    fastavro.schemaless_writer(payload := io.BytesIO(), bare, post)
    schema_id = registry.register("posts", {"schema": schema})["id"]
    return b"\0" + schema_id.to_bytes(4) + payload.getvalue()


@pytest.mark.parametrize(
    ("kind", "value", "emitted"),
    [
        (MILLIS, 0, "1970-01-01T00:00:00Z"),
        (MILLIS, INFINITY, f"timestamp-millis:{INFINITY}"),
        (logical("long", "timestamp-micros"), -(2**63), f"timestamp-micros:{-(2**63)}"),
        (logical("long", "local-timestamp-millis"), 2**62, f"local-timestamp-millis:{2**62}"),
        (logical("long", "local-timestamp-micros"), 1, "1970-01-01T00:00:00.000001"),
        (logical("int", "date"), 1, "1970-01-02"),
        (logical("int", "date"), 2**31 - 1, "date:2147483647"),
        (logical("int", "date"), -719163, "date:-719163"),
        (logical("int", "time-millis"), 86_400_000, "time-millis:86400000"),
        (logical("long", "time-micros"), 86_400_000_000, "time-micros:86400000000"),
        (logical("string", "uuid"), "", ""),
        (logical("string", "uuid"), "n/a", "n/a"),
        (fixed(12, "duration"), struct.pack("<III", 2**32 - 1, 0, 0), "/////wAAAAAAAAAA"),
        (fixed(2, "decimal", precision=4, scale=1), b"\xff\xff", "-0.1"),
        (fixed(1, "decimal", precision=9), b"\1", "AQ=="),
        (fixed(1, "decimal"), b"\1", "AQ=="),
        (logical("bytes", "decimal", precision=2), b"\x30\x39", "12345"),
        (logical("bytes", "decimal", precision=2, scale=3), b"\1", "0.001"),
        (logical("bytes", "decimal", scale=1), b"", "0.0"),
        (logical("bytes", "decimal", precision=2, scale=-3), b"\1", "AQ=="),
        (logical("long", "unheard-of"), 7, 7),
        (logical("string", "date"), "soon", "soon"),
        ("double", float("nan"), None),
        ("float", float("-inf"), None),
        ("bytes", b"\xff\0", "/wA="),
        (
            {"type": "map", "values": {"type": "array", "items": ["null", MILLIS]}},
            {"a": [None, 0, INFINITY]},
            {"a": [None, "1970-01-01T00:00:00Z", f"timestamp-millis:{INFINITY}"]},
        ),
        (
            record("Node", until=MILLIS, next=["null", "Node"]),
            {"until": INFINITY, "next": None},
            {"until": f"timestamp-millis:{INFINITY}", "next": None},
        ),
    ],
    ids=lambda each: str(each)[-30:],
)
def test_any_valid_value_is_read_and_leaves_the_others_as_they_are(
    registry, decoder, kind, value, emitted
):
    value = framed(registry, kind, value)
    decoded = decoder.decode([value], [None], [None])
    assert (decoded.contents, decoded.ids, decoded.errors) == (["hello"], [UUID], {})
    assert decoded.times_ms.tolist() == [9001]
    document = json.loads(decoder.with_verdict(value, Verdict("unique", "new")))
    del document["dedup"]
    ordinary = {"id": UUID, "at": "1970-01-01T00:00:09.001000Z", "price": "12.34", "text": "hello"}
    assert document == {"other": emitted, **ordinary}


@pytest.mark.parametrize(("kind", "value"), [(MILLIS, INFINITY), (logical("int", "date"), 2**30)])
def test_a_time_out_of_range_is_not_taken_for_another(registry, kind, value):
    decoded = decode(
        framed(registry, kind, value), schema_registry=registry.url, time_field="other"
    )
    assert f"{value}' is not a time" in decoded.errors[0]


def test_a_value_that_is_cut_short_is_still_invalid(registry):
    value = framed(registry, MILLIS, INFINITY)
    cuts = [value[:end] for end in range(5, len(value))]
    errors = decode(*cuts, schema_registry=registry.url).errors
    assert ["not valid Avro" in cause for cause in errors.values()] == [True] * len(cuts)


def test_a_default_of_the_wrong_type_does_not_matter(registry, decoder):
    schema = record("Post") | {"fields": [{"name": "text", "type": "string", "default": None}]}
    schema_id = registry.register("posts", {"schema": json.dumps(schema)})["id"]
    value = b"\0" + schema_id.to_bytes(4) + b"\2a"
    assert decoder.decode([value], [None], [None]).contents == ["a"]


@pytest.mark.parametrize("module", [fastavro, _read_py])
def test_fastavro_stays_strict_for_others(registry, decoder, module):
    value = framed(registry, MILLIS, INFINITY)
    assert decoder.decode([value], [None], [None]).errors == {}
    with pytest.raises(OverflowError):
        module.schemaless_reader(io.BytesIO(value[5:]), MILLIS)
