import base64
import io
import json
import sys
import threading
from datetime import UTC, datetime
from http.server import HTTPServer

import fastavro
import pytest

from stream_dedup.engine.verdict import Verdict
from stream_dedup.errors import BrokerError, SettingsError
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from tests.formats.helpers import JsonHandler, decode, record

POST = record(
    "Post",
    id="long",
    text=["null", "string"],
    at={"type": "long", "logicalType": "timestamp-millis"},
)
REFERENCE = {"name": "Post", "subject": "post", "version": 1}
ANSWERS = {
    "/schemas/ids/1": {"schema": json.dumps(POST)},
    "/schemas/ids/2": {"schema": "{}", "schemaType": "JSON"},
    "/schemas/ids/3": {"schema": "<a/>", "schemaType": "XML"},
    "/schemas/ids/4": {
        "schema": json.dumps(record("Row", after="Post")),
        "references": [REFERENCE],
    },
    "/schemas/ids/5": {"schema": json.dumps(record("Node", text="string", next=["null", "Node"]))},
    "/subjects/post/versions/1": {"schema": json.dumps(POST), "id": 1, **REFERENCE},
}
LOGIN = "Basic " + base64.b64encode(b"me:s3cret/@").decode()


class Handler(JsonHandler):
    def do_GET(self):
        self.server.requests += 1
        path = self.path.partition("?")[0]
        if self.headers["Authorization"] != LOGIN:
            status, answer = 401, {"error_code": 401, "message": self.headers["Authorization"]}
        elif path in ANSWERS:
            status, answer = 200, ANSWERS[path]
        else:
            status, answer = 404, {"error_code": 40403 if path.startswith("/schemas") else 404}
        self.reply(status, answer)


@pytest.fixture
def registry():
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = 0
        server.url = f"http://me:s3cret%2F%40@127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def framed(schema_id, payload):
    return b"\0" + schema_id.to_bytes(4) + payload


def avro_post():
    payload = io.BytesIO()
    post = {"id": 2**63 - 1, "text": "hello", "at": datetime.fromtimestamp(9, UTC)}
    fastavro.schemaless_writer(payload, POST, post)
    return payload.getvalue()


def test_avro_json_schema_and_bare_json_mix(registry):
    values = [framed(1, avro_post())] * 2 + [framed(2, b'{"text": "a", "at": 1}'), {"text": "b"}]
    decoded = decode(*values, schema_registry=registry.url, time_field="at")
    assert (decoded.contents, decoded.errors) == (["hello", "hello", "a", "b"], {})
    assert decoded.ids[0] == str(2**63 - 1)
    assert decoded.times_ms.tolist()[:3] == [9000, 9000, 1000]
    assert registry.requests == 2


def test_referenced_schemas_are_followed(registry):
    decoded = decode(
        framed(4, avro_post()), schema_registry=registry.url, text_field=("after.text",)
    )
    assert decoded.contents == ["hello"]


def test_avro_is_emitted_as_json(registry):
    decoder = ValueDecoder(Fields(schema_registry=registry.url), Config())
    emitted = json.loads(decoder.with_verdict(framed(1, avro_post()), Verdict("unique", "new")))
    assert emitted.pop("dedup")["status"] == "unique"
    assert emitted == {"id": 2**63 - 1, "text": "hello", "at": "1970-01-01T00:00:09Z"}


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (framed(1, avro_post()[:12]), "not valid Avro"),
        (framed(2, b"{"), "not valid JSON"),
        (framed(3, b"\0"), "only Avro, Protobuf and JSON Schema"),
        (framed(5, b"\0\2" * 500_000 + b"\0\0"), "nested deeper"),
        (framed(99, b""), "schema id 99: not found"),
    ],
    ids=["cut", "json", "other type", "deep", "unknown"],
)
def test_a_bad_record_is_marked_and_asks_once(registry, value, cause):
    decoded = decode(value, value, {"text": "a"}, schema_registry=registry.url)
    assert list(decoded.errors) == [0, 1]
    assert cause in decoded.errors[0]
    assert registry.requests == 1


@pytest.mark.parametrize(
    ("fault", "words"), [("password", "401"), ("path", "404"), ("down", "cannot be reached")]
)
def test_a_failing_registry_stops_the_batch_and_keeps_the_password(registry, fault, words):
    url = {"password": registry.url.replace("%2F", ""), "path": registry.url + "/wrong"}
    if fault == "down":
        registry.shutdown()
        registry.server_close()
    with pytest.raises(BrokerError, match=words) as caught:
        decode(framed(1, avro_post()), schema_registry=url.get(fault, registry.url))
    assert "s3cret" not in str(caught.value)
    assert "Basic" not in str(caught.value)


@pytest.mark.parametrize(
    "url", ["me:s3cret@host", "http://me:s3cret/x@host", "http://me:1#s3cret@h"]
)
def test_a_malformed_url_is_refused_without_being_shown(url):
    with pytest.raises(SettingsError, match="percent-encoded") as caught:
        decode(schema_registry=url)
    assert "s3cret" not in str(caught.value)


def test_without_the_extra_the_error_says_how_to_get_it(registry, monkeypatch):
    for name in ("avro", "client", "schemas"):
        monkeypatch.delitem(
            sys.modules, f"stream_dedup.formats.values.registry.{name}", raising=False
        )
    monkeypatch.setitem(sys.modules, "fastavro", None)
    with pytest.raises(SettingsError, match=r"install '\.\[registry\]'"):
        decode(schema_registry=registry.url)
