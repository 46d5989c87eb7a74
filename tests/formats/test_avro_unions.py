import json

import pytest
from confluent_kafka.schema_registry import Schema, SchemaReference
from confluent_kafka.schema_registry.avro import AvroSerializer
from confluent_kafka.serialization import MessageField, SerializationContext

from tests.formats.fake_registry import running_registry
from tests.formats.helpers import decode, record
from tests.formats.protos import BY_TOPIC


@pytest.fixture(scope="module")
def registry():
    with running_registry() as server:
        yield server


def refer(registry, schema, *references):
    references = [each.to_dict() for each in references]
    known = registry.register(
        schema["name"], {"schema": json.dumps(schema), "references": references}
    )
    return SchemaReference(schema["name"], schema["name"], known["version"])


@pytest.fixture(scope="module")
def serialize(registry):
    user = refer(registry, record("x.User", name="string"))
    post = refer(registry, record("x.Post", text="string", by="User"), user)
    comment = record("x.Comment", body="string", by="x.User", parent=["null", "Comment"])
    union = Schema('["x.Post", "x.Comment"]', "AVRO", [post, refer(registry, comment, user)])
    serializer = AvroSerializer(registry.client, union, conf=BY_TOPIC)
    return lambda value: serializer(value, SerializationContext("events", MessageField.VALUE))


def test_each_type_of_a_union_of_references_is_read(registry, serialize):
    post = serialize({"text": "a", "by": {"name": "ann"}})
    comment = serialize({"body": "b", "by": {"name": "bo"}, "parent": None})
    fields = {"text_field": ("text|body",), "id_field": "by.name"}
    decoded = decode(post, comment, schema_registry=registry.url, **fields)
    assert (decoded.contents, decoded.ids, decoded.errors) == (["a", "b"], ["ann", "bo"], {})

    deep = comment[:6] + b"\0\0\2" * 300_000
    assert "nested deeper" in decode(deep, schema_registry=registry.url).errors[0]


def test_a_string_or_null_is_the_text_itself(registry):
    head = b"\0" + registry.register("bare", {"schema": '["null", "string"]'})["id"].to_bytes(4)
    decoded = decode(head + b"\2\2a", head + b"\0", schema_registry=registry.url)
    assert (decoded.contents, decoded.errors) == (["a", ""], {})
