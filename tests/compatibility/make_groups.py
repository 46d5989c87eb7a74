"""`python -m tests.compatibility.make_groups`: stores groups of --tasks and --shards at a release.

Each has its state directory and its changelog, with a warm-up, tallies, authors, renewals, edits
and a forget. The first also has a record and a notice that wait in its repartition topic.
"""

import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec
import numpy as np
from confluent_kafka import Message

from stream_dedup.engine.batch import Deletion
from stream_dedup.kafka.input.batch import InputBatch, Origin
from stream_dedup.kafka.input.consuming import records_of
from stream_dedup.kafka.repartition import envelopes
from stream_dedup.store.disk.directory import FORMAT_VERSION
from tests.broker.choice import any_broker
from tests.compatibility.make_recipe_1 import HERE, without_logs
from tests.engine.streams import START_MS, new_posts
from tests.kafka.harness import Pipeline, as_json

_POLICY = "--count --window-from last --author-field by --time-field ts"
_POLICY += " --id-field @key --forget-tombstones"
OPTIONS = {
    "tasks": [*_POLICY.split(), "--tasks", "2", "--scope", "field:room"],
    "shards": [*_POLICY.split(), "--shards", "2"],
}
TEXTS = [post.text for post in new_posts(600, words=10)]
EDITED, FORGOTTEN, PRELOADED = 0, 1, 2


def post(id, number, text=None):
    """A key and a value, in the room of the post with that number."""
    return id.encode(), as_json(id, text or TEXTS[number], room=number % 5, by=id, ts=START_MS)


def send(pipeline, posts):
    for key, value in posts:
        pipeline.producer.produce(pipeline.input, value, key, timestamp=START_MS)
    assert not pipeline.producer.flush()


def write(pipeline, options):
    export = pipeline.folder / "export.jsonl"
    export.write_bytes(post(str(PRELOADED), PRELOADED)[1])
    posts = [post(str(number), number) for number in range(600) if number != PRELOADED]
    posts += [post(f"copy {number}", number) for number in range(600)]
    posts += [post(str(EDITED), EDITED, "Now it says something else altogether")]
    send(pipeline.create(), [*posts, (b"%d" % FORGOTTEN, None)])
    pipeline.run(*options, "--preload", export)
    pipeline.run(*options)  # in which the shards read the rest
    logged = pipeline.read(pipeline.changelog)
    return [(each.partition(), each.offset(), each.value()) for each in logged]


def waiting():
    """A copy of the last post, from offset 7 of another topic, and a notice to forget that post."""
    key, value = post("waiting", 599)
    records = records_of([Message(key=key, value=value, offset=7, timestamp=(1, START_MS))])
    batch = InputBatch.of(records, [Origin(("earlier", 0), 9)], np.zeros(1, np.intp))
    [key], [task] = envelopes.sealed(batch, np.arange(1)), envelopes.tasks_of([b"4"], 2).tolist()
    return [(task, key, value), (task, envelopes.notice(Deletion(0, "599")), None)]


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as scratch,
        any_broker() as brokers,
        tarfile.open(HERE / f"format-{FORMAT_VERSION}-groups.tar.xz", "x:xz") as archive,
    ):
        for mode, options in OPTIONS.items():
            (folder := Path(scratch, mode)).mkdir()
            with closing(Pipeline(brokers, folder)) as pipeline:
                topics = write(pipeline, options), waiting() if mode == "tasks" else []
            (folder / "topics.msgpack").write_bytes(msgspec.msgpack.encode(topics))
            for name in "state", "topics.msgpack":
                archive.add(folder / name, f"{mode}/{name}", filter=without_logs)
