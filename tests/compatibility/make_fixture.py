"""`python -m tests.compatibility.make_fixture`: stores a sample of a format at its release.

The state directory has merged and unmerged segments, a journal, a forgotten id and a checkpoint.
"""

import json
import tarfile
import tempfile
from contextlib import chdir, closing
from pathlib import Path

import msgspec
from msgspec.structs import replace

from stream_dedup import Config
from stream_dedup.kafka.changelog import records as changelog
from stream_dedup.kafka.changelog.commit import Commit, shortened
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.settings.matching import resolve
from stream_dedup.store.disk.directory import FORMAT_VERSION, StateDirectory
from tests.compatibility.make_recipe_1 import without_logs
from tests.engine.streams import ChosenBudget, Message, batch_of, new_posts

POSITION = "posts:0:topic-id"


def write(folder):
    posts, records = new_posts(500, words=10), [changelog.CLAIM]
    messages = [*posts, Message("", posts[0].id, forgets=True)]
    with StateDirectory("state") as directory:
        directory.claim(resolve(Config())[0], owner={})
        replica = Replica(directory.task_path(0), Config(), ChosenBudget(2**13))
        with closing(replica):
            before = None
            for first in range(0, len(messages), 20):
                part = messages[first : first + 20]
                changes = replica.engine.decide(replica.engine.prepare(batch_of(part)))
                positions = {POSITION: first + len(part)}
                commit = Commit(replica.recipe, changes.changes, positions)
                start = len(records)
                logged = replace(commit, changes=replica.engine.stripped(commit.changes))
                entry, before = shortened(logged, before), logged
                records += changelog.encode(entry, term=0)
                replica.commit(commit, changelog.Written(entry, 0, start, len(records)))
                replica.index.settle()
            assert {part.merges for part in replica.index.sealed.layout.segments} >= {0, 1}

    Path("changelog.msgpack").write_bytes(msgspec.msgpack.encode(records))
    Path("posts.json").write_text(json.dumps([post[:3] for post in posts]))
    with tarfile.open(folder / f"format-{FORMAT_VERSION}.tar.xz", "x:xz") as archive:
        for name in "state", "changelog.msgpack", "posts.json":
            archive.add(name, filter=without_logs)


if __name__ == "__main__":
    here = Path(__file__).resolve().parent
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write(here)
