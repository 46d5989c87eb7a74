import random
from html.entities import html5

import numpy as np
import pytest
from msgspec.structs import replace

from stream_dedup import Config, _native
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.presets import PRESETS
from stream_dedup.sketch.bands import Bands
from stream_dedup.sketch.features.text import TextShingles
from stream_dedup.sketch.ragged import Ragged
from stream_dedup.sketch.recipe1 import shingles as recipe1
from stream_dedup.sketch.reference import shingles, signatures, terms
from stream_dedup.sketch.terms import terms_of
from tests.sketch.instruction_sets import each_instruction_set
from tests.sketch.texts import awkward_text

SOCIAL = PRESETS["social"].recipe


@pytest.fixture(params=[1, 2, 3], ids="recipe{}".format)
def social(request):
    return resolve(Config(), request.param)[0]


def assert_identical(texts, recipe):
    """The reference is slow, so it runs once for both instruction sets."""
    results = [TextShingles(recipe)(texts) for _ in each_instruction_set()]
    for row, text in enumerate(texts):
        expected = (recipe1 if recipe.version == 1 else shingles).shingle(text, recipe)
        for sets in results:
            assert sets.hashes.row(row).tolist() == sorted(expected.shingles), (text, expected)
            assert sets.fingerprints[row] == expected.fingerprint, text
            assert sets.anchors[row].tolist() == list(expected.anchors), text
            assert sets.is_cut[row] == expected.is_cut, text
            assert sets.facts.row(row).tolist() == expected.facts, text


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"shingle": "word:1", "distinct_numbers": True},
        {"shingle": "word:6", "keep_links": True, "seed": 0},
        {"shingle": "char:4", "seed": 2**63 - 1},
    ],
)
def test_shingles_of_awkward_texts(social, changes):
    rng = random.Random(str(changes))
    texts = [awkward_text(rng) for _ in range(1500)] + [awkward_text(rng, 3000) for _ in range(5)]
    assert_identical(texts, replace(social, **changes))


@pytest.mark.parametrize(
    "changes",
    [
        {"match_links": True, "distinct_numbers": True, "passages": 32},
        {"match_links": True, "wording": False, "passages": 0, "shingle": "word:64"},
    ],
)
def test_wordings_of_every_length(changes):
    rng = random.Random(str(changes))
    assert_identical([awkward_text(rng, 330) for _ in range(200)], replace(SOCIAL, **changes))


@pytest.mark.parametrize("words", [64, 65, 700, 4096, 4097])
@pytest.mark.parametrize("vocabulary", [3, 300, 10**6])
def test_each_way_of_sorting_a_set(words, vocabulary):
    rng = random.Random(words)
    text = " ".join(f"w{rng.randrange(vocabulary)}" for _ in range(words))
    assert_identical([text], replace(SOCIAL, shingle="word:1"))


def test_shingles_across_the_code_points(social):
    points = [*range(0x3400), *range(0x3400, 0x110000, 97)]
    texts = ["".join(map(chr, points[at : at + 50])) for at in range(0, len(points), 50)]
    assert_identical(texts, social)


def test_a_text_that_grows_when_folded(social):
    assert_identical(["".join(map(chr, range(0x3300, 0x3358)))], replace(social, shingle="char:3"))


@pytest.mark.parametrize("sampler", ["minhash", "one_permutation"])
@pytest.mark.parametrize(("k", "s", "m"), [(1, 1, 1), (2, 6, 2), (2, 24, 1), (14, 6, 2), (5, 6, 4)])
def test_signatures_and_keys(sampler, k, s, m):
    rng = np.random.default_rng(k * s)
    sets = Ragged.of_rows([rng.integers(2**32, size=size) for size in (0, 1, 2, 7, 20, 65, 700)])
    seed, bands = SOCIAL.hash_seed, Bands(k, s, m)
    expected = [
        getattr(signatures, sampler)(sets.row(row), k * s, seed) for row in range(sets.rows)
    ]
    keys = [signatures.megashingles(signatures.supershingles(each, k), m) for each in expected]
    for _ in each_instruction_set():
        compiled = np.empty((sets.rows, k * s), np.uint32)
        getattr(_native, sampler)(sets, seed, k * s, compiled)
        assert compiled.tolist() == [each.tolist() for each in expected]
        assert bands.megashingles(bands.supershingles(compiled)).tolist() == keys


def test_every_entity_is_decoded_as_the_standard_library_decodes_it():
    numbers = [*range(300), 0xD800, 0xFDD0, 0xFFFE, 0x1FFFF, 0x1F600, 0x110000, 10**30]
    names = [*html5, *(f"#{n};" for n in numbers), *(f"#x{n:X};" for n in numbers)]
    names += ["EACUTE;", "amp;" * 5, "#;", "#x;", "#1a;", "a" * 33 + ";", "l\u200bt;", "nGt;&nGt;"]
    texts = [f"a&{escape}{name}b" for name in names for escape in ("", "amp;")]
    assert_identical(texts, SOCIAL)


def test_terms_of_awkward_texts():
    rng = random.Random(1)
    more = [
        "地震",
        "能登半島",
        "삼성전자가",
        "#BostonMarathon",
        " Snowden's",
        " l'Italie",
        " - Bay News",
    ]
    texts = [
        "".join(rng.choice([awkward_text(rng, 6), *more]) for _ in range(n % 9)) for n in range(400)
    ]
    texts += [awkward_text(rng) for _ in range(400)] + [" ".join(texts)]
    results = [terms_of(texts) for _ in each_instruction_set()]
    for row, text in enumerate(texts):
        expected = terms.terms(text)
        for found, keys in results:
            assert (found.row(row).tolist(), keys[row].tolist()) == expected, text
