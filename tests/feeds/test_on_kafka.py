import json

import pytest

from tests.feeds.helpers import FERRY, LONG, MARKET
from tests.kafka.harness import verdict_of


def post(id, text):
    return {"data": {"id": id, "text": text}}


def deletion(id):
    return {"data": {"delete": {"tweet": {"id": id}}}}


def test_deletions_in_an_export_and_on_the_stream_outlast_a_lost_disk(pipeline, tmp_path):
    export = tmp_path / "export.json"
    export.write_text(json.dumps([{"data": [{"id": "1", "text": MARKET}]}, deletion("1")]))
    first = [post("2", FERRY), post("3", LONG), deletion("2"), {"limit": {"track": 1}}]
    second = [post("4", MARKET), post("5", FERRY), post("6", LONG), {"data": [{"text": LONG}]}]
    pipeline.create()
    for state, rows in (("first", first), ("second", second)):
        pipeline.send(json.dumps(row).encode() for row in rows)
        pipeline.run("--feed", "twitter", "--preload", export, state=state)

    reasons = [verdict_of(message)["reason"] for message in pipeline.read()]
    assert reasons == ["new", "new", "empty", "empty", "new", "new", "exact"]
    [page] = pipeline.read(pipeline.dead_letters)
    assert b"one post a message" in dict(page.headers())["__connect.errors.exception.message"]


@pytest.mark.parametrize(
    "flags", [(), ("--scope", "field:room", "--tasks", "2")], ids=["one", "tasks"]
)
def test_tombstones_truncations_and_deleted_authors_outlast_a_lost_disk(pipeline, tmp_path, flags):
    def row(id, body):
        return json.dumps({"id": id, "body": body, "room": "a", "by": f"user{id}"}).encode()

    settings = tmp_path / "settings.toml"
    settings.write_text('author_field = "by"\nauthor_deletion = ["left=true"]')
    flags = "--feed", "debezium", "--config", settings, *flags
    pipeline.create()
    pipeline.send([row(1, MARKET), b'{"op": "t", "ts_ms": 1}', row(2, MARKET), row(3, FERRY)])
    pipeline.send([row(4, LONG), b'{"by": "user4", "left": true}'])
    pipeline.send([None], key=b'{"id": 3}')
    pipeline.run(*flags, state="first")
    pipeline.send([row(5, MARKET), row(6, FERRY), row(7, LONG)])
    pipeline.run(*flags, state="second")

    posts = [each for each in pipeline.read() if b'"body"' in (each.value() or b"")]
    copies = {
        json.loads(each.value())["id"]: verdict_of(each).get("duplicate_of") for each in posts
    }
    assert copies == {1: None, 2: None, 3: None, 4: None, 5: "2", 6: None, 7: None}


def test_an_entry_of_a_feed_is_a_value(pipeline):
    item = f"<item><guid>a</guid><title>{MARKET}</title></item>"
    entry = f'<entry xmlns="http://www.w3.org/2005/Atom"><id>b</id><title>{MARKET}</title></entry>'
    pipeline.create()
    pipeline.send(each.encode() for each in (item, entry, "<order><id>1</id></order>"))
    pipeline.run("--feed", "rss", "--emit", "json")

    written = [json.loads(each.value()) for each in pipeline.read()]
    assert [(each["id"], each["dedup"]["duplicate_of"]) for each in written] == [
        ("a", None),
        ("b", "a"),
    ]
    [other] = pipeline.read(pipeline.dead_letters)
    assert b"the root 'order'" in dict(other.headers())["__connect.errors.exception.message"]
