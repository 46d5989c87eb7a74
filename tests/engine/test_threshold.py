"""The chance of finding a pair, as the manual states it, against the chance measured."""

import math
import re
from functools import cache
from pathlib import Path

import pytest

from stream_dedup import Config, Deduplicator
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.curve import chance_found
from stream_dedup.sketch.sketcher import Sketcher

PAIRS = 2000
PAGE = (Path(__file__).parents[2] / "docs" / "judging" / "rule.md").read_text("utf-8")
ROW = re.compile(
    r"^\| ([\d.]+)(?: \(default\))? \| (\d+), (\d+), (\d+) \| ([\d.]+) \| ([\d.]+) \|$", re.M
)
DOCUMENTED = [tuple(map(float, row)) for row in ROW.findall(PAGE)]


@cache
def pairs(resemblance):
    """Each has 40 shingles in all. Its texts open and end differently."""
    shared, texts = round(40 * resemblance), []
    own = [(40 - shared + part) // 4 for part in range(4)]
    for pair in range(PAIRS):
        middle, *ends = (
            [f"{name}{pair}x{word}" for word in range(length)]
            for name, length in zip("mabcd", [shared + 1, *own], strict=True)
        )
        texts += [" ".join(ends[0] + middle + ends[3]), " ".join(ends[2] + middle + ends[1])]
    return texts


def share_found(threshold, resemblance):
    config = Config(threshold=threshold, containment=0, ignore_changes=True)
    with Deduplicator(config) as deduplicator:
        verdicts = deduplicator.check_many(pairs(resemblance))
    found = [verdict for verdict in verdicts if verdict.is_duplicate]
    assert {verdict.similarity for verdict in found} <= {resemblance}
    return len(found) / PAIRS


def share_banded(recipe, resemblance):
    keys = Sketcher(recipe)(pairs(resemblance)).keys[:, : math.comb(recipe.s, recipe.m)]
    return (keys[0::2] == keys[1::2]).any(axis=1).mean()


def test_the_page_has_its_table():
    assert len(DOCUMENTED) == 5


@pytest.mark.parametrize("row", DOCUMENTED, ids=lambda row: str(row[0]))
def test_the_documented_chance_is_the_measured_one(row):
    threshold, *bands, at_threshold, a_tenth_above = row
    recipe, _ = resolve(Config(threshold=threshold))
    assert [recipe.k, recipe.s, recipe.m] == bands
    for resemblance, stated in (
        (threshold, at_threshold),
        (round(threshold + 0.1, 1), a_tenth_above),
    ):
        chance = chance_found(resemblance, recipe.k, recipe.s, recipe.m)
        assert round(chance, 3) == stated
        error = math.sqrt(chance * (1 - chance) / PAIRS)
        banded = share_banded(recipe, resemblance)
        assert banded == pytest.approx(chance, abs=4 * error + 1e-3)
        assert share_found(threshold, resemblance) >= max(banded, 0.95)


@pytest.mark.parametrize(("threshold", "resemblance"), [(0.6, 0.575), (0.8, 0.775), (1, 0.975)])
def test_no_pair_below_the_threshold_is_flagged(threshold, resemblance):
    assert share_found(threshold, resemblance) == 0


@pytest.mark.parametrize("threshold", [0.05, 0.25, 0.59, 0.61, 0.75, 0.95, 0.999, 1])
def test_any_chosen_threshold_finds_nine_in_ten_pairs_at_it(threshold):
    recipe, _ = resolve(Config(threshold=threshold))
    assert chance_found(threshold, recipe.k, recipe.s, recipe.m) >= 0.9
