"""What a shape of bands finds, what it costs, and which shape suits a threshold."""

from dataclasses import dataclass
from math import comb

from stream_dedup._native import POSTING_BYTES
from stream_dedup.engine.index.records import HEADER, LENGTHS
from stream_dedup.errors import SettingsError
from stream_dedup.sketch.curve import best_bands, chance_found
from stream_dedup.sketch.recipe import PAIR_KEYS, Recipe
from stream_dedup.sketch.sketcher import Sketcher
from stream_dedup.sketch.wording import MOST_WORDS

_IDENTITY_KEYS = 2  # the exact text and the id


@dataclass(frozen=True)
class Plan:
    k: int
    s: int
    m: int
    samples: int
    keys: int  # megashingles
    index_bytes: int  # of an original, with the keys that do not come from the bands
    most_bytes: int  # with its record, less its id and any text, if it fills the stored sample

    def chance(self, resemblance: float) -> float:
        return chance_found(resemblance, self.k, self.s, self.m)

    def resemblance_at(self, chance: float) -> float:
        """Where the curve, which only rises, reaches this chance."""
        low, high = 0.0, 1.0
        while high - low > 1e-6:
            middle = (low + high) / 2
            low, high = (middle, high) if self.chance(middle) < chance else (low, middle)
        return high


def anchor_keys(recipe: Recipe) -> int:
    """The keys that a text of some length has beside its megashingles."""
    keys: int = Sketcher(recipe)([""]).keys.shape[1]
    return keys - comb(recipe.s, recipe.m) - PAIR_KEYS * (recipe.passages > 0)


def plan(recipe: Recipe, k: int, s: int, m: int, keeps_text: bool) -> Plan:
    index_bytes = POSTING_BYTES * (comb(s, m) + _IDENTITY_KEYS + anchor_keys(recipe))
    words = {
        "sample": recipe.sample_size,
        "bits": -(-recipe.sample_size * recipe.bits // 32),
        "none": s,
    }[recipe.verify]
    wording = recipe.wording * min(recipe.sample_size, MOST_WORDS)
    words += LENGTHS.itemsize // 4 if keeps_text else wording
    return Plan(k, s, m, k * s, comb(s, m), index_bytes, index_bytes + HEADER.itemsize + 4 * words)


def current(recipe: Recipe, keeps_text: bool) -> Plan:
    if recipe.sampler == "modulo":
        raise SettingsError(
            "sampler=modulo has no bands to tune: it makes a key of one shingle in "
            f"{recipe.modulus}. Set --modulus, and try it with `eval`"
        )
    return plan(recipe, recipe.k, recipe.s, recipe.m, keeps_text)


def recommended(
    recipe: Recipe, threshold: float, recall: float, most_keys: int, keeps_text: bool
) -> Plan:
    shape = best_bands(threshold, recall, most_keys)
    if shape is None:
        raise SettingsError(
            f"no bands of at most {most_keys} keys find {recall:g} of the pairs at a resemblance "
            f"of {threshold:g}: raise --most-keys, or lower --recall"
        )
    return plan(recipe, *shape, keeps_text)
