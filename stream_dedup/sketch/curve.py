"""The chance that Manasse's index finds a pair, and the k, s and m that suit a threshold."""

from functools import cache
from math import comb

CHANCE_AT_THRESHOLD = 0.9
KEY_BUDGET = 20
_SAMPLE_BUDGET = 128
_STEPS = 20


def chance_found(resemblance: float, k: int, s: int, m: int) -> float:
    """The chance that at least m of s supershingles, of k min-hashes each, agree."""
    agree = resemblance**k
    return sum(comb(s, i) * agree**i * (1 - agree) ** (s - i) for i in range(m, s + 1))


@cache
def fit_bands(threshold: float) -> tuple[int, int, int]:
    """The (k, s, m) that finds nine in ten pairs at the threshold, and the fewest below it.

    State directories depend on the answers, so they never change.
    """
    return best_bands(threshold, CHANCE_AT_THRESHOLD, KEY_BUDGET) or (1, 64, 1)


def best_bands(threshold: float, chance: float, most_keys: int) -> tuple[int, int, int] | None:
    """Of the shapes that find a pair at the threshold with this chance, the least wasteful."""
    if threshold == 1:
        return 32, 1, 1
    most_samples = max(_SAMPLE_BUDGET, 4 * most_keys)
    shapes = [
        (k, s, m)
        for s in range(1, most_keys + 1)
        for m in range(1, s + 1)
        if comb(s, m) <= most_keys
        for k in range(1, most_samples // s + 1)
        if chance_found(threshold, k, s, m) >= chance
    ]

    def waste(shape: tuple[int, int, int]) -> float:
        below = (threshold * (step + 0.5) / _STEPS for step in range(_STEPS))
        return round(sum(chance_found(resemblance, *shape) for resemblance in below), 9)

    return min(shapes, key=waste, default=None)
