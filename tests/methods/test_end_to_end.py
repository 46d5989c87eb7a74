"""Each sampler and each kind of feature, from a settings file, in the real commands."""

import json
import random
from contextlib import closing

import pytest

from tests.files.helpers import jsonl, tag, verdicts
from tests.kafka.harness import Pipeline, verdict_of

COUNT = 12


def feature(field, kind, more=""):
    return f'[[features]]\nfield = "{field}"\nkind = "{kind}"\n{more}\n'


SETTINGS = {
    "minhash": 'sampler = "minhash"',
    "one-permutation": 'sampler = "one-permutation"',
    "weighted": 'sampler = "weighted"',
    "modulo": 'sampler = "modulo"',
    "lazy-bytes": 'sampler = "lazy-bytes"',
    "lazy-geometric": 'sampler = "lazy-geometric"',
    "lazy-biased": 'sampler = "lazy-biased"',
    "2-bit": 'verify = "bits"',
    "altavista": 'preset = "altavista"',
    "bing": 'preset = "bing"',
    "html": 'preset = "html"',
    "whole field weights": feature("text", "text") + feature("tags", "set", "weight = 3"),
    "real field weights": feature("text", "text", "weight = 0.5") + feature("tags", "set"),
    "number": feature("price", "number", "radius = 50"),
    "point": feature("place", "point", "radius = 0.1\nstep = 0.02"),
    "set": feature("tags", "set"),
    "weights": feature("bag", "weights"),
    "bytes": feature("@value", "bytes"),
}


def row(n, is_copy):
    """Every field of a copy is a little off its original's, and far from every other's."""
    rng = random.Random(n)
    words = [f"w{rng.getrandbits(32):x}" for _ in range(600)]
    return {
        "id": f"copy{n}" if is_copy else n,
        "text": " ".join(words + ["(video)"] * is_copy),
        "price": 1000 * n + 3 + is_copy,
        "place": [n + 0.001 * is_copy, 5],
        "tags": words[: 40 + is_copy],
        "bag": dict.fromkeys(words[:20], 1.5 + 0.05 * is_copy),
    }


ORIGINALS = [row(n, is_copy=False) for n in range(COUNT)]
LATER = [*(row(n, is_copy=True) for n in range(COUNT)), row(COUNT, is_copy=False)]
EXPECTED = [("new", None)] * COUNT + [("near", str(n)) for n in range(COUNT)] + [("new", None)]


@pytest.fixture(params=SETTINGS)
def config(request, tmp_path):
    path = tmp_path / "settings.toml"
    path.write_text(SETTINGS[request.param])
    return "--config", path


def outcomes(found):
    return [(verdict["reason"], verdict["duplicate_of"]) for verdict in found]


def test_tag_finds_copies_after_a_restart(config, tmp_path):
    runs = [
        tag(*config, "--state-dir", tmp_path / "state", stdin=jsonl(*rows))
        for rows in (ORIGINALS, LATER)
    ]
    assert outcomes(verdicts(b"".join(done.stdout for done in runs))) == EXPECTED


def test_run_finds_copies_after_a_restore_from_the_changelog(config, brokers, tmp_path):
    with closing(Pipeline(brokers, tmp_path).create()) as pipeline:
        for state, rows in (("first", ORIGINALS), ("second", LATER)):
            pipeline.send(json.dumps(each).encode() for each in rows)
            pipeline.run(*config, state=state)
        assert outcomes(map(verdict_of, pipeline.read())) == EXPECTED
