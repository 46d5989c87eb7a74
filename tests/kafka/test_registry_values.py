import json

from confluent_kafka.schema_registry import header_schema_id_serializer

from tests.formats.fake_registry import running_registry
from tests.formats.protos import Note, serialized
from tests.kafka.harness import POST, statuses


def test_emitted_json_loses_its_schema_header_and_a_dead_letter_keeps_it(pipeline):
    envelope = {"schema": {"type": "string"}, "payload": POST}
    with running_registry() as registry:
        headers, how = [("trace", b"1")], {"schema.id.serializer": header_schema_id_serializer}
        value = serialized(registry, Note(id=7, full_text=POST), headers, **how)
        pipeline.create().send([value, value[:-1]], headers=headers)
        pipeline.send([json.dumps(envelope).encode(), serialized(registry, Note(full_text=POST))])
        fields = "--text-field", "full_text|payload", "--schema-registry", registry.url
        pipeline.run("--emit", "json", *fields)
    assert registry.subjects == {f"{pipeline.input}-value"}

    original, copy, _ = output = pipeline.read()
    assert statuses(output) == "udd"
    assert json.loads(original.value())["full_text"] == POST
    assert [name for name, _ in original.headers() if "dedup." not in name] == ["trace"]
    assert json.loads(copy.value())["payload"]["dedup"]["duplicate_of"] == "7"
    [dead] = pipeline.read(pipeline.dead_letters)
    assert (dead.value(), dead.headers()[:2]) == (value[:-1], headers)
