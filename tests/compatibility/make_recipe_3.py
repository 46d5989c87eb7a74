"""`python -m tests.compatibility.make_recipe_3`: does as make_recipe_1.py does, for recipe 3.

Except under stories, its originals have no text, so that their wordings are frozen too.
"""

import tarfile
import tempfile
from pathlib import Path

from tests.compatibility import make_recipe_2
from tests.compatibility.make_recipe_1 import HERE, given_families, without_logs, write
from tests.compatibility.make_recipe_2 import MEMBERS, pairs
from tests.engine.streams import new_posts

CASES = make_recipe_2.CASES | {
    "alerts": {"preset": "alerts"},
    "stories": {"stories": True, "store": "text"},
}
LINES = [
    *make_recipe_2.LINES,
    ["GET /orders/17 answered 200 in 12 ms", "GET /orders/94 answered 503 in 4 ms"],
    ["<11>E0301 level=50 backup ended with exit code 137", "P1 backup ended with rc=0, 0 failed"],
    ["Disk on db-01 is at 81% for 1h30m", "Disk on db-01 is at 97% for 2h"],
    ["أعلنت الحكومة إغلاق المدرسة الكبرى غدا", "اعلنت الحكومه اغلاق المدرسه الكبري غدا"],
    ["See https://cdn2.example.org/a/amp?ref=rss", "See https://cdn.example.org/a"],
    ["BREAKING: Ferries stay in port - Bay News #storm", "Ferries stay in port"],
]


def wrapped():
    sentences = [f"{post.text.capitalize()}." for post in new_posts(60, words=12)]
    return [" ".join(sentences[20:40]), " ".join(sentences)]


if __name__ == "__main__":
    texts, records = given_families()
    with tempfile.TemporaryDirectory() as scratch:
        for name, settings in CASES.items():
            more = pairs() if name in ("social", "article", "spam", "match-links") else []
            families = records if "features" in settings else [*texts, *LINES, wrapped(), *more]
            write(Path(scratch), name, {"store": "hashes"} | settings, families, MEMBERS)
        with tarfile.open(HERE / "recipe-3.tar.xz", "x:xz") as archive:
            archive.add(scratch, ".", filter=without_logs)
