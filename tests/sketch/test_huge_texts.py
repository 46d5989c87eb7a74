"""Huge texts are taken in windows, pieces and parts, which must change no hash."""

import numpy as np
import pytest
from msgspec.structs import replace

from stream_dedup import Config
from stream_dedup.formats.fields.markup import read_html
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.presets import PRESETS
from stream_dedup.sketch.features.text import TextShingles
from stream_dedup.sketch.pieces import PIECE
from stream_dedup.sketch.recipe1 import shingles as recipe1
from stream_dedup.sketch.reference import shingles as reference
from stream_dedup.sketch.reference.hashing import GOLDEN, hash_text, mix
from stream_dedup.sketch.samplers import parts
from stream_dedup.sketch.sketcher import Sketcher

SOCIAL = PRESETS["social"].recipe
WINDOW = 2**16  # tokens, as in native/recipe1/text.h


def ideographs(count):
    return np.random.default_rng(count).integers(0x4E00, 0x9000, count, dtype=np.uint32)


def as_text(points):
    return points.tobytes().decode("utf-32-le")


@pytest.mark.parametrize("kind", ["word:3", "char:3"])
@pytest.mark.parametrize(("version", "shingle"), [(1, recipe1.shingle), (3, reference.shingle)])
def test_a_text_of_more_than_one_window_matches_the_reference(version, shingle, kind):
    recipe, _ = resolve(Config(shingle=kind, distinct_numbers=True), version)
    text = f"1 a {as_text(ideographs(WINDOW - 4))} http://a.b/c 2 かな cut of… http://a.b/d"
    sets, expected = TextShingles(recipe)([text]), shingle(text, recipe)
    assert sets.hashes.data.tolist() == sorted(expected.shingles)
    assert sets.facts.data.tolist() == expected.facts
    assert (sets.fingerprints[0], *sets.anchors[0]) == (expected.fingerprint, *expected.anchors)
    assert sets.is_cut[0] == expected.is_cut


def test_millions_of_shingles_come_out_sorted_and_distinct():
    points = np.tile(ideographs(1_200_000), 2)
    of_point = [hash_text(chr(point), SOCIAL.hash_seed) for point in range(0x4E00, 0x9000)]
    tokens = np.array(of_point, np.uint64)[points - 0x4E00]
    expected = np.unique(mix(tokens[:-1] * np.uint64(GOLDEN) + tokens[1:]) >> np.uint64(32))
    assert np.array_equal(TextShingles(SOCIAL)([as_text(points)]).hashes.data, expected)


@pytest.mark.parametrize("sampler", ["modulo", "lazy-bytes", "lazy-geometric", "lazy-biased"])
def test_sets_sampled_in_parts_give_the_same_sketches(monkeypatch, sampler):
    sketcher = Sketcher(replace(SOCIAL, sampler=sampler, modulus=2))
    texts = [as_text(ideographs(count)) for count in (0, 9, 50_000, 0, 600, 700, 3, 1500, 0)]

    def sketched():
        each = sketcher(texts)
        stored = [each.samples.row(n)[:size].tolist() for n, size in enumerate(each.sample_lengths)]
        return each.keys.tolist(), each.sizes.tolist(), stored

    whole = sketched()
    monkeypatch.setattr(parts, "FEATURES_A_PART", 1000)
    assert sketched() == whole


def test_html_is_stripped_across_pieces():
    assert read_html("<p>a<b>b</b> \n &lt;c" * PIECE + " " * 3 * PIECE).text == " ".join(
        ["ab <c"] * PIECE
    )
