"""Writes recipe-1.tar.xz. Run it as a script, with the release of commit 682ee89 installed.

It uses the public API only. For each case the archive has a state directory, and beside it a JSON
file with the settings, the rows that were stored, and probes with the release's verdicts.
"""

import json
import random
import tarfile
import tempfile
import tomllib
from pathlib import Path

from stream_dedup import Config, Deduplicator

HERE = Path(__file__).resolve().parent
MEMBERS = ("status", "reason", "duplicate_of", "similarity")
SAMPLERS = ["one-permutation", "weighted", "modulo", "lazy-bytes", "lazy-geometric", "lazy-biased"]
FEATURES = [
    {"field": "title", "shingle": "word:1", "weight": 2},
    {"field": "price", "kind": "number", "radius": 50},
    {"field": "place", "kind": "point", "radius": 0.02},
    {"field": "tags", "kind": "set", "weight": 3},
    {"field": "photo", "kind": "bytes", "size": 4},
]
WEIGHTS = {"field": "terms", "kind": "weights"}
CASES = {
    **{name: {"preset": name} for name in ("social", "article", "html", "altavista", "bing")},
    **{name: {"sampler": name} for name in SAMPLERS},  # social has minhash
    "verify-bits": {"verify": "bits"},
    "verify-none": {"verify": "none"},
    "characters": {"shingle": "char:5"},
    "distinct-numbers": {"distinct_numbers": True},
    "scope": {"scope": "field:place"},
    "threshold": {"threshold": 0.8},
    "bands-and-seed": {"k": 3, "s": 5, "m": 1, "sample_size": 32, "seed": 7},
    "features": {"features": FEATURES},
    "features-repeated": {"features": [*FEATURES, WEIGHTS], "sampler": "minhash"},
    "features-weighted": {"features": [*FEATURES, WEIGHTS | {"weight": 1.5}]},
}


def long_texts(vocabulary):
    """Each with an excerpt, a cut, a wrapping, a swapped word and a rewritten end."""
    draw = random.Random(1)
    for length in 60, 200, 600:
        words, other = draw.choices(vocabulary, k=length), draw.choices(vocabulary, k=length)
        yield [
            " ".join(each)
            for each in (
                words,
                words[length // 3 : length * 3 // 4],
                [*words[: length // 3], "…"],
                other[: length * 2 // 3] + words + other[: length // 3 : -1],
                [*words[:20], "cancelled", *words[21:]],
                words[: -length // 8] + other[: length // 8],
            )
        ]


def write(folder, name, settings, families, members=MEMBERS):
    def message(id, content, number):
        scope = ("north", "south")[number % 2] if "scope" in settings else None
        return {"text": content, "id": id, "time": 1_700_000_000 + number, "scope": scope}

    rows = [message(f"row-{n}", family[0], n) for n, family in enumerate(families)]
    probes = [
        message(f"probe-{n}-{place}", content, n + place // 2)
        for n, family in enumerate(families)
        for place, content in enumerate(family)
    ]
    with Deduplicator(Config(**settings), folder / name) as dedup:
        for row in rows:
            dedup.check(**row)
        found = [dedup.query(**probe) for probe in probes]
    verdicts = [{member: getattr(verdict, member) for member in members} for verdict in found]
    case = {"settings": settings, "rows": rows, "probes": probes, "verdicts": verdicts}
    (folder / f"{name}.json").write_text(json.dumps(case))


def without_logs(file):
    file.uid, file.gid, file.uname, file.gname = 0, 0, "", ""
    return None if "/LOG" in file.name else file


def given_families():
    """Of texts, and of records."""
    given = tomllib.loads((HERE / "recipe-1-texts.toml").read_text(encoding="utf-8"))
    plain = {word for family in given["texts"] for word in family[0].split() if word.isalpha()}
    return [*given["texts"], *long_texts(sorted(filter(str.isascii, plain)))], given["records"]


if __name__ == "__main__":
    assert "recipe" not in Config.__struct_fields__, "this is not the release of recipe 1"
    texts, records = given_families()
    with tempfile.TemporaryDirectory() as scratch:
        for name, settings in CASES.items():
            families = records if "features" in settings else texts
            write(Path(scratch), name, settings, families)
        with tarfile.open(HERE / "recipe-1.tar.xz", "x:xz") as archive:
            archive.add(scratch, ".", filter=without_logs)
