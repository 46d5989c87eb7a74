import json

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
