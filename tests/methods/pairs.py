"""Seeded pairs of known resemblance, and what the real engine makes of them."""

import numpy as np

from stream_dedup import Deduplicator
from stream_dedup.sketch.features.collect import collect, rows_of


def word_pairs(count, shared, own, shingle=1):
    """Each text has `shared` word shingles in common with its partner, and `own` more."""
    for pair in range(count):
        common = [f"p{pair}w{n}" for n in range(shared + shingle - 1)]
        yield tuple(" ".join(common + [f"p{pair}{side}{n}" for n in range(own)]) for side in "ab")


def hashed_pairs(count, first_weights, second_weights, seed=1):
    """Rows 2n and 2n + 1 give the same random features these weights. 0 leaves one out."""
    size = len(first_weights)
    hashes = np.random.PCG64(seed).random_raw((count, 1, size)).repeat(2, axis=1).reshape(-1)
    weights = np.tile(np.append(first_weights, second_weights).astype(float), count)
    rows, kept = rows_of(np.full(2 * count, size)), weights > 0
    return collect(rows[kept], hashes[kept], [0] * 2 * count, weights[kept])


def plain_pairs(count, shared, own):
    sets = hashed_pairs(
        count, np.repeat([1, 1, 0], [shared, own, own]), np.repeat([1, 0, 1], [shared, own, own])
    )
    sets.weights = None
    return sets


def agreement(signatures):
    return (signatures[0::2] == signatures[1::2]).mean(axis=1)


def second_verdicts(config, pairs):
    contents = [content for pair in pairs for content in pair]
    with Deduplicator(config) as dedup:
        return dedup.check_many(contents, scopes=[n // 2 for n in range(len(contents))])[1::2]


def verdict(config, first, second):
    return second_verdicts(config, [(first, second)])[0]


def assert_estimates(estimates, mean, variance):
    """Within four standard errors, for the mean and for the variance."""
    count = len(estimates)
    assert abs(np.mean(estimates) - mean) < 4 * (variance / count) ** 0.5
    assert abs(np.var(estimates, ddof=1) / variance - 1) < 4 * (2 / count) ** 0.5
