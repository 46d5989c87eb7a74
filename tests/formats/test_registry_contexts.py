"""Two contexts give the same ids, and the same subjects' names, to different schemas."""

import json
from urllib.parse import parse_qs, unquote
from uuid import UUID

import pytest

from stream_dedup.engine.verdict import Verdict
from stream_dedup.formats.values.decoder import ValueDecoder
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from tests.formats.fake_registry import running_registry
from tests.formats.helpers import JsonHandler, record

GUID = UUID(int=7)


def schema(written, *references):
    references = [{"name": each, "subject": each, "version": 1} for each in references]
    return {"schema": json.dumps(written), "references": references}


SCHEMAS = {  # by subject, each with its id
    "posts-value": (1, schema(record("Post", text="string", id="string"))),
    "body": (2, schema(record("Body", text="string", id="string"))),
    ":.eu:news-value": (1, schema(record("News", id="string", text="string"))),
    ":.eu:body": (2, schema(record("Body", id="string", text="string"))),
    ":.eu:rows-value": (3, schema("Body", "body")),
    ":.eu:news-key": (4, schema(record("Key", id="long"))),
    ":.us:wrapper": (1, schema(record("Wrapper", body="Body"), ":.eu:body")),
    ":.us:mixed-value": (2, schema("Wrapper", "wrapper")),
}


class Handler(JsonHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        [subject] = parse_qs(query).get("subject", [""])
        match list(map(unquote, path.split("/")[1:])):
            case ["schemas", "ids", number, *rest]:
                having = [name for name, (id, _) in SCHEMAS.items() if id == int(number)]
                own = [name for name in having if name.rpartition(":")[2] == subject]
                name = next(iter(own or (name for name in having if ":" not in name)), None)
                if not name:
                    return self.reply(404, {"error_code": 40403})
                named = {"subject": name} if self.server.names_subjects else {}
                self.reply(200, [{"subject": name}] if rest else SCHEMAS[name][1] | named)
            case ["schemas", "guids", _]:
                self.reply(200, SCHEMAS[":.eu:rows-value"][1])
            case ["schemas", "guids", _, "ids"]:
                self.reply(200, [{"context": ".eu", "id": 3}])
            case ["subjects", name, "versions", "1"]:
                self.reply(200, SCHEMAS[name][1])


@pytest.fixture(params=[True, False], ids=["newer", "older"])
def decoder(request):
    with running_registry(Handler) as registry:
        registry.names_subjects = request.param
        fields = Fields(schema_registry=registry.url, text_field=("text|body.text",))
        yield ValueDecoder(fields, Config())


def texts(decoder, **prefixes):
    values = [prefix + b"\2a\2b" for prefix in prefixes.values()]
    nothing, topics = [None] * len(values), list(prefixes)
    assert decoder.fetch_schemas(values, 60, None, nothing, topics)
    decoded = decoder.decode(values, nothing, nothing, topics)
    assert decoded.errors == {}
    return decoded.contents


def prefix(number):
    return b"\0" + number.to_bytes(4)


def test_an_id_means_the_schema_in_the_context_of_its_topic(decoder):
    assert texts(decoder, posts=prefix(1)) == ["a"]
    assert texts(decoder, news=prefix(1), posts=prefix(1), other=prefix(1)) == ["b", "a", "a"]
    emitted = decoder.with_verdict(prefix(1) + b"\2a\2b", Verdict("unique", "new"), None, "news")
    assert json.loads(emitted)["text"] == "b"


def test_a_reference_is_in_its_referrers_context_unless_it_names_one(decoder):
    assert texts(decoder, rows=prefix(3), mixed=prefix(2), any=b"\1" + GUID.bytes) == ["b"] * 3


def test_a_key_has_a_subject_and_a_header_of_its_own(decoder):
    headers = [("__key_schema_id", prefix(4)), ("__value_schema_id", prefix(1))]
    assert decoder.document(prefix(4) + b"\x0e", headers[1:], "news", "key") == b'{"id":7}'
    assert decoder.document(b"\x0e", headers, "news", "key") == b'{"id":7}'
