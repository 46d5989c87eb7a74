"""`python -m tests.compatibility.make_review`: stores a reviewed index at a release.

Its state directory and its changelog have long texts, links, watched values, stories, kept copies,
a release and an erased author. Beside them is what the release said of each message.
"""

import json
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec

from stream_dedup.store.disk.directory import FORMAT_VERSION
from tests.broker.choice import any_broker
from tests.compatibility.make_recipe_1 import HERE, without_logs
from tests.engine.streams import START_MS, new_posts
from tests.kafka.harness import Pipeline, as_json
from tests.monitor.api_client import Client
from tests.monitor.commands import stream_dedup
from tests.monitor.reports import TOKEN

OPTIONS = [
    *("--stories", "--keep-copies", "--count", "--author-field", "by", "--prefer", "wire"),
    *("--scope", "field:room", "--link-field", "url", "--watch", "state", "--time-field", "ts"),
]
BRIDGE = "Harbour bridge closed until Monday while engineers inspect its cables"
POSTS = {
    "first": ("news", BRIDGE),
    "copy": ("wire", f"{BRIDGE} #traffic"),
    "released": ("ana", f"RT @news: {BRIDGE}"),
    "changed": ("blog", BRIDGE.replace("Monday", "Friday")),
    "retold": ("blog", "Rusty cables force engineers to shut the harbour bridge"),
    "erased": ("gone", "Nurses vote to strike over pay"),
    "chinese": ("news", "市气象台发布暴雨橙色预警"),
}
_ARTICLES, _SHORT = 30, 700  # enough for a text file, and for a file of the journal


def post(id, author, text):
    return as_json(id, text, by=author, room="uk", url="example.org/1", state="open", ts=START_MS)


def said_of(state):
    """The export, and a look-up of each post that was not erased."""
    ids = [id for id in POSTS if id != "erased"]
    export = stream_dedup("state", "export", "--state-dir", state).stdout.splitlines()
    found = [stream_dedup("state", "look-up", id, "--state-dir", state).stdout for id in ids]
    return list(map(json.loads, export + found))


def write(pipeline):
    long = [post(each.id, "paper", each.text) for each in new_posts(_ARTICLES, words=1500)]
    pipeline.create().send([*long, *(post(id, *each) for id, each in POSTS.items())])
    worker = pipeline.start(*OPTIONS, "--api-token", TOKEN)
    api = Client(worker.wait_for("messages_total", _ARTICLES + len(POSTS)).port)
    assert (api.release("released").status, api.forget_author("gone").status) == (204, 204)
    worker.stop()
    pipeline.send(
        [post(f"short {n}", "ben", each.text) for n, each in enumerate(new_posts(_SHORT, 2))]
    )
    pipeline.run(*OPTIONS)
    return [(each.offset(), each.value()) for each in pipeline.read(pipeline.changelog)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, any_broker() as brokers:
        folder = Path(scratch)
        with closing(Pipeline(brokers, folder)) as pipeline:
            (folder / "changelog.msgpack").write_bytes(msgspec.msgpack.encode(write(pipeline)))
        (folder / "said.json").write_text(json.dumps(said_of(folder / "state")))
        with tarfile.open(HERE / f"format-{FORMAT_VERSION}-review.tar.xz", "x:xz") as archive:
            for name in "state", "changelog.msgpack", "said.json":
                archive.add(folder / name, name, filter=without_logs)
