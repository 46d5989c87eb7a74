"""Bitmaps rule out most candidates, and never one that matches."""

import random
from itertools import product

import numpy as np
import pytest

from stream_dedup import Config
from stream_dedup.engine.index.prefilter import UNKNOWN_BITMAP, Prefilter
from stream_dedup.engine.index.records import KEY_CAP
from stream_dedup.engine.packing import pack
from stream_dedup.engine.reference.bitmap import bitmap_of, may_match
from stream_dedup.engine.reference.verify import match_of
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.sketcher import Sketcher
from tests.engine.model import Model
from tests.engine.streams import WORDS, Driver, Message, batch_of, new_posts, new_text

SETTINGS = [
    {},
    {"ignore_changes": True},
    {"threshold": 0.3},
    {"threshold": 1.0},
    {"preset": "article"},
    {"preset": "spam"},
    {"sample_size": 16},
    {"verify": "bits"},
    {"match_links": True},
    {"against": "latest"},
]


def passages(seed, count=40):
    """Of one long text, so that pairs share anything from nothing to all."""
    rng = random.Random(seed)
    words = new_text(rng, 320).split()
    spans = [
        (rng.randrange(6), rng.choice([1, 3, 6, 9, 12, 20, 30, 60, 300])) for _ in range(count)
    ]
    texts = (" ".join(words[at : at + size]) + rng.choice(["", "…"]) for at, size in spans)
    return [Message(text, str(number)) for number, text in enumerate(texts)]


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_no_pair_that_matches_is_ruled_out(settings):
    model = Model(Config(**settings))
    records = model.records_of(passages(1))
    pairs = [
        pair for pair in product(records, repeat=2) if not match_of(model.verifier, *pair).miss
    ]
    assert len(pairs) > len(records)
    assert all(may_match(model.verifier, new, bitmap_of(old)) for new, old in pairs)


@pytest.mark.parametrize("settings", SETTINGS, ids=str)
def test_the_compiled_prefilter_needs_what_the_reference_does(settings):
    config, messages = Config(**settings), passages(2, 20)
    model, (recipe, rule) = Model(config), resolve(config)
    records, sketcher = model.records_of(messages), Sketcher(recipe)
    bitmaps = [*map(bitmap_of, records), UNKNOWN_BITMAP]
    for message, record in zip(messages, records, strict=True):
        prefilter = Prefilter(model.verifier, pack(batch_of([message]), sketcher, rule))
        band_key = next(filter(None, record.band_keys))
        for first in range(0, len(bitmaps), KEY_CAP):
            some = bitmaps[first : first + KEY_CAP]

            def needs(key, prefilter=prefilter, some=some):
                keys = np.full(len(some), key, np.uint64)
                numbers = np.arange(len(some))
                return prefilter.needs(
                    keys, numbers, np.array(some, np.uint64), numbers < 0
                ).tolist()

            assert needs(band_key) == [may_match(model.verifier, record, each) for each in some]
            assert all(needs(record.id_key) + needs(record.exact_key))
            assert not any(needs(band_key ^ 2**40))


def test_stored_originals_have_the_bitmaps_of_the_reference_before_and_after_a_restart(tmp_path):
    rng = random.Random(3)
    posts = [Message(new_text(rng, size), str(size)) for size in (1, 2, 14, 60, 255, 256, 400)]
    config = Config(sample_size=300)
    expected = list(map(bitmap_of, Model(config).records_of(posts)))
    assert expected.count(UNKNOWN_BITMAP) == 2
    with Driver(tmp_path / "index", config) as driver:
        driver.check(posts)
        for _ in range(2):
            [table] = driver.index.all_records()
            assert table.bitmaps.tolist() == expected
            driver.restart()


def test_nearly_all_posts_that_share_only_a_phrase_are_ruled_out():
    model, phrase = Model(Config()), " ".join(WORDS[:5])
    records = model.records_of([p._replace(text=f"{phrase} {p.text}") for p in new_posts(60)])
    pairs = [(new, old) for new, old in product(records, repeat=2) if new is not old]
    passed = sum(may_match(model.verifier, new, bitmap_of(old)) for new, old in pairs)
    assert passed < len(pairs) / 100
