import json
import subprocess
from pathlib import Path

import pytest

from stream_dedup.engine.verdict import Verdict
from stream_dedup.formats.json.large import LARGEST_PARSED
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from tests.broker.jars import chosen_version, fetch_jars, missing_tool

VERDICT = Verdict("duplicate", "near", "7", 0.75, copy=2)
MEMBER = {
    "status": "duplicate",
    "reason": "near",
    "duplicate_of": "7",
    "similarity": 0.75,
    "copy": 2,
}
TYPED = {"dedup": MEMBER | {"similar_to": None}}  # with a schema, Connect has every field
STRING = {"type": "string"}
POST = {"type": "struct", "name": "Post", "fields": [STRING | {"field": "text"}]}
OLD = POST | {"fields": [{"type": "int8", "field": "dedup"}, *POST["fields"]]}
LONG = "é" * LARGEST_PARSED
# A schema, a payload, and what a sink is to get.
CASES = [
    (POST, {"text": "a"}, {"text": "a"} | TYPED),
    (OLD, {"dedup": 1, "text": "a"}, {"text": "a"} | TYPED),
    (POST | {"doc": LONG}, {"text": LONG}, {"text": LONG} | TYPED),
    (POST | {"fields": []}, {}, TYPED),
    (POST | {"optional": True}, None, None),
    (STRING, "a", {"text": "a"} | TYPED),
    (STRING | {"optional": True}, None, None),
    ({"type": "int64"}, 2**63 - 1, {"value": 2**63 - 1} | TYPED),
    ({"type": "array", "items": STRING}, ["a"], {"value": ["a"]} | TYPED),
    ({"type": "map", "keys": STRING, "values": STRING}, {"a": "b"}, {"value": {"a": "b"}} | TYPED),
    (None, {"text": "a"}, {"text": "a", "dedup": MEMBER}),
    (None, "a", {"text": "a", "dedup": MEMBER}),
    (None, [1], {"value": [1], "dedup": MEMBER}),
    (None, None, None),
]


def tagged(value, verdict=VERDICT):
    value = value if isinstance(value, bytes) else json.dumps(value, ensure_ascii=False).encode()
    return ValueDecoder(Fields(), Config()).with_verdict(value, verdict)


def through_connect(values):
    if reason := missing_tool():
        pytest.skip(reason)
    # A Java runtime of Debian's has the compiler's module too.
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", f"{fetch_jars(chosen_version())}/*"]
    command.append(Path(__file__).with_name("Convert.java"))
    output = subprocess.check_output(command, input=b"\n".join(values))
    return list(map(json.loads, output.splitlines()))


def test_connects_own_converter_accepts_each_and_finds_the_verdict():
    values = [tagged({"schema": schema, "payload": payload}) for schema, payload, _ in CASES]
    changed = tagged(values[0], Verdict("unique", "changed", similar_to="9"))
    beside = json.dumps({"schema": POST, "payload": {"text": "a"}, "dedup": MEMBER}).encode()
    *got, changed, refused, mended = through_connect([*values, changed, beside, tagged(beside)])
    assert got == [wanted for _, _, wanted in CASES]
    assert (changed["dedup"]["similar_to"], changed["dedup"]["duplicate_of"]) == ("9", None)
    assert (refused, mended) == ("refused", got[0])


def test_a_second_verdict_replaces_the_first():
    for schema, payload, _ in CASES:
        value = {"payload": payload, "schema": schema}
        once, twice = tagged(value), tagged(tagged(value, Verdict("unique", "new")))
        assert json.loads(twice, object_pairs_hook=list) == json.loads(once, object_pairs_hook=list)


def test_other_values_keep_their_bytes():
    field, members = (
        b'{"field": "n", "type": "double", "default": 1.10}',
        b'"n": 1e400, "s": "\\ud83d"',
    )
    value = b' {"payload": {%s},\n"schema": {"type": "struct", "fields": [%s]}}' % (members, field)
    assert json.loads(tagged(value))["payload"]["dedup"] == MEMBER
    assert field in tagged(value)
    assert members in tagged(value)


@pytest.mark.parametrize(
    "value",
    [
        {"schema": POST, "payload": {}, "more": 1},
        {"payload": {}},
        {"schema": "v1", "payload": {}},
        {"schema": {"type": "object"}, "payload": {}},
        {"schema": {"type": "struct"}, "payload": {}},
        {"schema": POST, "payload": "no struct"},
    ],
)
def test_what_is_no_envelope_of_connects_gets_the_verdict_beside_its_members(value):
    assert json.loads(tagged(value)) == value | {"dedup": MEMBER}
