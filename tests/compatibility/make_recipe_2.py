"""`python -m tests.compatibility.make_recipe_2`: does as make_recipe_1.py does, for recipe 2."""

import json
import tarfile
import tempfile
from pathlib import Path

from tests.compatibility import make_recipe_1
from tests.compatibility.make_recipe_1 import HERE, given_families, without_logs, write

MEMBERS = (*make_recipe_1.MEMBERS, "similar_to", "copy")
CASES = make_recipe_1.CASES | {
    "spam": {"preset": "spam"},
    "logs": {"preset": "logs"},
    "mask": {"mask": [r"\d+", "(?i)bridge"]},
    "match-links": {"match_links": True},
    "ignore-changes": {"ignore_changes": True},
    "renewed": {"window_from": "last", "count": True, "min_words": 3},
    "latest": {"against": "latest", "scope": "field:place"},
}
LINES = [
    ["Mon Mar  3 09:00:01 2031 job_17_failed in 12 ms", "Tue Apr 15 23:10:44 job_9_done in 4 s"],
    ["no route to 192.0.2.14:80 from web-7f9cd-xkqzt", "no route to fe80::a:b:c from example.org"],
    ["cannot open /var/log/a.log for a@example.org", r"cannot open C:\x\b.txt for b@example.com"],
    ["\x1b[31mS3UploadFailed\x1b[0m deadbeef size >= 3 MiB", r"S3UploadFailed\n7f3a size < 3 MiB"],
    [
        "W1N a fr33 ph0ne nowwww, claim your prize @ann x7Qp",
        "Win a free phone now, claim your prize",
    ],
]


def pairs():
    lines = (HERE.parent / "engine" / "changes.jsonl").read_text(encoding="utf-8").splitlines()
    return [case["texts"] for case in map(json.loads, lines) if "texts" in case]


def wrapped():
    story, menu = (" ".join(f"{name}{n}" for n in range(300)) for name in ("story", "menu"))
    return [story, f"{menu} {story} {menu[:400]}"]


if __name__ == "__main__":
    texts, records = given_families()
    with tempfile.TemporaryDirectory() as scratch:
        for name, settings in CASES.items():
            more = pairs() if name in ("social", "article", "spam", "match-links") else []
            families = records if "features" in settings else [*texts, *LINES, wrapped(), *more]
            write(Path(scratch), name, settings, families, MEMBERS)
        with tarfile.open(HERE / "recipe-2.tar.xz", "x:xz") as archive:
            archive.add(scratch, ".", filter=without_logs)
