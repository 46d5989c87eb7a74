"""The compiled judge gives the verdicts of the reference judge, under every method."""

import random

import pytest

from stream_dedup import Config
from stream_dedup.engine.reference.verify import Evidence, Miss, weigh
from stream_dedup.engine.rule import Rule
from tests.engine.model import Model
from tests.engine.streams import Driver, Message, new_text, reworded

# Each with the reasons that the stream must reach, or the test would prove little.
METHODS = [
    ({}, {"near", "contained"}),
    ({"preset": "article"}, {"near", "contained", "wrapped"}),
    ({"preset": "html"}, {"near"}),
    ({"preset": "altavista"}, {"near"}),
    ({"preset": "bing"}, {"near"}),
    ({"sample_size": 4}, {"near"}),
    ({"preset": "article", "sample_size": 24}, {"near", "contained", "wrapped"}),
    ({"threshold": 1, "sample_size": 16}, set()),
    ({"verify": "bits"}, {"near"}),
    ({"verify": "bits", "bits": 8, "sample_size": 10}, {"near"}),
    ({"verify": "none"}, {"near"}),
    ({"preset": "article", "sampler": "modulo", "sample_size": 1}, {"near", "wrapped"}),
    ({"sampler": "modulo", "modulus": 2, "sample_size": 16}, {"near", "contained"}),
    ({"store": "hashes"}, {"near", "contained"}),
    ({"distinct_numbers": True}, {"near", "contained"}),
]


def kin(text, rng):
    """A repost, an excerpt, a wrapping, or the same with a number."""
    words = text.split()
    start, end = sorted(rng.choices(range(len(words) + 1), k=2))
    more = new_text(rng, rng.randrange(3 * len(words) + 1))
    return rng.choice(
        [
            reworded(text, rng),
            " ".join(words[: end + 1]),
            " ".join(words[start:]),
            f"{text} {more}",
            f"{text}. {more.capitalize()}.",
            f"{text}.\n{more.title()}\nShare this",
            " ".join([*words[:end], str(rng.randrange(3)), *words[end:]]),
        ]
    )


def families(count, seed):
    """Texts of all lengths, each followed by variations on it and on them."""
    rng, texts = random.Random(seed), []
    for n in range(count):
        first = n - n % 8
        length = rng.choice([4, 9, 14, 30, 90, 200])
        texts.append(kin(rng.choice(texts[first:]), rng) if n > first else new_text(rng, length))
    brief = new_text(rng, 10)  # so short that the smallest sample shows its wrapping
    texts[:2] = (
        brief,
        f"{brief} (Bay News) - Harbour Daily Herald - Port City Radio News - Sea Times",
    )
    ids = (n - rng.randrange(3) if rng.random() < 0.1 else n for n in range(count))
    return [Message(text, str(id)) for text, id in zip(texts, ids, strict=True)]


@pytest.mark.parametrize("recipe", [1, 3])
@pytest.mark.parametrize(("settings", "reasons"), METHODS, ids=[str(each) for each, _ in METHODS])
def test_variations_of_texts_get_the_verdicts_of_the_reference(tmp_path, settings, reasons, recipe):
    config, feed = Config(**settings), families(600, f"{settings}{recipe}")
    model = Model(config, recipe)
    with Driver(tmp_path / "index", config, version=recipe) as driver:
        verdicts = driver.check(feed[:500])
        assert verdicts == model.check(feed[:500])
        asked = model.records_of(feed[400:])
        assert driver.query(feed[400:]) == list(map(model.judge.query, asked))
    assert {verdict.reason for verdict in verdicts} >= {"new", "edit", "exact", *reasons}


@pytest.mark.parametrize(
    ("sizes", "sampled", "shared", "miss"),
    [
        ((20, 20), (20, 20), 5, Miss.TOO_FAR),
        ((20, 20), (20, 20), 0, Miss.TOO_FAR),
        ((7, 40), (7, 40), 7, Miss.TOO_SHORT),
        ((8, 40), (8, 40), 8, None),
        ((31, 10), (31, 10), 10, Miss.OVERGROWN),
        ((30, 10), (30, 10), 10, None),
        ((20, 7), (20, 7), 7, Miss.ORIGINAL_TOO_SHORT),
        ((100, 800), (15, 128), 15, Miss.LITTLE_EVIDENCE),
        ((100, 800), (16, 128), 16, None),
    ],
)
def test_a_pair_that_fails_says_why(sizes, sampled, shared, miss):
    rule = Rule(threshold=0.5, containment=0.8, wrapping=0.8, window_ms=1)
    assert weigh(rule, Evidence(*sizes, *sampled, shared, is_cut=False)).miss == miss
