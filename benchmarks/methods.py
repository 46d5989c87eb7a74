"""Error, bytes and speed of each sampler and feature: `python -m benchmarks.methods`."""

import math
import platform
import random
import tempfile
import time
from collections.abc import Callable, Sequence
from typing import Any

import click
import numpy as np
from msgspec.structs import replace

from benchmarks.measure import table
from stream_dedup import Config, Deduplicator, Feature, Verdict
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.features.base import FeatureSets
from stream_dedup.sketch.samplers import lazy
from stream_dedup.sketch.samplers.base import sampler_named
from stream_dedup.sketch.sketcher import Sketcher

POST, ARTICLE, DOCUMENT, EXCERPT = 20, 700, 3000, 200  # words
SHARED, OWN = 640, 80  # shingles of each text of a pair
RESEMBLANCE = SHARED / (SHARED + 2 * OWN)
SAMPLES = 128
ROUNDS = 3

# Each is the preset `article` with this change.
METHODS: dict[str, dict[str, Any]] = {
    "minhash": {"sampler": "minhash"},
    "one-permutation": {},
    "weighted": {"sampler": "weighted"},
    "modulo": {"sampler": "modulo"},
    "lazy-bytes": {"sampler": "lazy-bytes"},
    "lazy-geometric": {"sampler": "lazy-geometric"},
    "lazy-biased": {"sampler": "lazy-biased"},
    "bottom-k, 64": {"sample_size": 64},
    "2 bits x 128": {"verify": "bits", "sample_size": 128},
    "altavista": {"preset": "altavista"},
    "bing": {"preset": "bing"},
    "html": {"preset": "html"},
}


def words(rng: random.Random, count: int) -> list[str]:
    """Of six letters, so that hardly any shingle comes twice."""
    letters = "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=6 * count))
    return [letters[at : at + 6] for at in range(0, len(letters), 6)]


FEATURES: dict[str, tuple[Feature, Callable[[random.Random], object]]] = {
    "text of 20 words": (Feature("v"), lambda rng: " ".join(words(rng, POST))),
    "the same at weight 3": (Feature("v", weight=3), lambda rng: " ".join(words(rng, POST))),
    "number": (Feature("v", "number", radius=1), lambda rng: rng.uniform(0, 1e9)),
    "point": (Feature("v", "point", radius=1), lambda rng: [rng.uniform(0, 1e6) for _ in "xy"]),
    "set of 20": (Feature("v", "set"), lambda rng: words(rng, 20)),
    "20 weights": (
        Feature("v", "weights"),
        lambda rng: {word: rng.random() for word in words(rng, 20)},
    ),
    "1,000 bytes": (Feature("v", "bytes"), lambda rng: rng.randbytes(1000)),
}


def texts(count: int, length: int) -> list[str]:
    rng = random.Random(length)
    return [" ".join(words(rng, length)) for _ in range(count)]


def pairs(count: int, shingle_size: int) -> list[str]:
    """Texts 2n and 2n + 1 start alike and end apart, at exactly RESEMBLANCE."""
    rng = random.Random(1)
    starts = [words(rng, SHARED + shingle_size - 1) for _ in range(count)]
    return [" ".join(start + words(rng, OWN)) for start in starts for _ in range(2)]


def excerpts(documents: list[str]) -> list[str]:
    rng, both = random.Random(1), []
    for document in documents:
        start = rng.randrange(1, DOCUMENT - EXCERPT)
        both += [document, " ".join(document.split()[start : start + EXCERPT])]
    return both


def second_verdicts(config: Config, paired: list[str]) -> list[Verdict]:
    with Deduplicator(config) as dedup:
        return dedup.check_many(paired)[1::2]


def share_found(verdicts: list[Verdict]) -> str:
    return f"{sum(verdict.is_duplicate for verdict in verdicts) / len(verdicts):.0%}"


def error(estimates: Any) -> str:
    """The root of the mean square."""
    return f"{math.sqrt(np.mean(np.square(np.subtract(estimates, RESEMBLANCE)))):.3f}"


def cost(config: Config, contents: Sequence[Any]) -> tuple[str, str]:
    """Bytes on disk an original, and the least CPU microseconds a message of several rounds."""
    seconds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as folder, Deduplicator(config, folder) as dedup:
            empty, started = dedup.info(), time.process_time()
            dedup.check_many(contents)
            seconds.append(time.process_time() - started)
            full = dedup.info()
    microseconds = float(f"{min(seconds) / len(contents) * 1e6:.2g}")
    return f"{(full.disk_bytes - empty.disk_bytes) / full.originals:,.0f}", f"{microseconds:,g}"


def sets_of(config: Config, contents: Sequence[Any]) -> FeatureSets:
    return Sketcher(resolve(config)[0]).features(contents)


def signature_error(config: Config, paired: list[str]) -> str:
    recipe, _ = resolve(config)
    if recipe.sampler == "modulo":
        return "-"
    signatures = sampler_named(recipe.sampler)(sets_of(config, paired), SAMPLES, recipe.hash_seed)
    return error((signatures[0::2] == signatures[1::2]).mean(axis=1))


def methods(count: int) -> None:
    posts, articles = texts(10 * count, POST), texts(count, ARTICLE)
    quoted, rows = excerpts(texts(max(count // 4, 1), DOCUMENT)), []
    for name, change in METHODS.items():
        config = Config(**{"preset": "article"} | change)
        paired = pairs(count, resolve(config)[0].shingle_size)
        verdicts = second_verdicts(replace(config, ignore_changes=True), paired)
        similarities = [verdict.similarity for verdict in verdicts if verdict.reason == "near"]
        is_verified = resolve(config)[0].verify != "none"
        size, article_time = cost(config, articles)
        rows.append(
            (
                name,
                signature_error(config, paired),
                error(similarities) if is_verified else "-",
                share_found(verdicts),
                share_found(second_verdicts(config, quoted)),
                size,
                cost(config, posts)[1],
                article_time,
            )
        )
    errors = "sampler's error", "verdict's error", "pairs found", "excerpts found"
    heading = "method", *errors, "bytes", "µs a post", "µs an article"
    table(f"Methods, on {count} pairs of resemblance {RESEMBLANCE}", heading, *rows)


def features(count: int) -> None:
    rows = []
    for name, (feature, make) in FEATURES.items():
        rng, config = random.Random(1), Config(features=[feature])
        messages = [{"v": make(rng)} for _ in range(10 * count)]
        mean_size = sets_of(config, messages[:count]).hashes.lengths.mean()
        rows.append((name, f"{mean_size:.0f}", *cost(config, messages)))
    table("Features", ("value", "features", "bytes", "µs a message"), *rows)


def random_bits(count: int) -> None:
    config = Config(shingle="word:1")
    shapes = (POST, SAMPLES), (ARTICLE, SAMPLES), (20_000, 8 * SAMPLES)
    columns = [
        (sets_of(config, texts(max(count * 200 // size, 1), size)), samples)
        for size, samples in shapes
    ]
    rows = [
        (
            name,
            *(
                f"{lazy.Knockout(scheme, sets, samples, 1).bits_a_feature_a_sample:.2f}"
                for sets, samples in columns
            ),
        )
        for name, scheme in lazy.SCHEMES.items()
    ]
    heading = "sampler", *(f"{size:,} features, {samples:,} samples" for size, samples in shapes)
    table("Random bits a feature a sample", heading, *rows)


@click.command(help=__doc__)
@click.option(
    "--count",
    default=400,
    type=click.IntRange(min=1),
    show_default=True,
    help="Pairs and articles. There are ten times as many posts.",
)
def main(count: int) -> None:
    print(f"{platform.platform()}, Python {platform.python_version()}")
    methods(count)
    features(count)
    random_bits(count)


if __name__ == "__main__":
    main()
