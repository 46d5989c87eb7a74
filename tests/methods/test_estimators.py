"""Each estimator's mean and variance, against the exact resemblance and the theory."""

import numpy as np
import pytest

from stream_dedup import Config, Feature
from stream_dedup.sketch.samplers import b_bit, lazy, weighted
from stream_dedup.sketch.samplers.base import sampler_named
from tests.methods.pairs import (
    agreement,
    assert_estimates,
    hashed_pairs,
    plain_pairs,
    second_verdicts,
    word_pairs,
)

INDEPENDENT = ["minhash", "weighted", *lazy.SCHEMES]
# Bands that miss no pair and a threshold that passes all, so each similarity is a raw estimate.
MODULO = {
    "sampler": "modulo",
    "modulus": 4,
    "shingle": "word:1",
    "sample_size": 1,
    "ignore_changes": True,
}
EVERY_PAIR = {
    "ignore_changes": True,
    "shingle": "word:1",
    "threshold": 0.01,
    "k": 1,
    "s": 48,
    "m": 1,
}


def similarities(config, pairs):
    return [verdict.similarity for verdict in second_verdicts(config, pairs)]


@pytest.mark.parametrize("name", INDEPENDENT)
@pytest.mark.parametrize(("shared", "own"), [(2, 1), (10, 20), (80, 10)])
def test_independent_samples_agree_like_coin_tosses(name, shared, own):
    exact = shared / (shared + 2 * own)
    signatures = sampler_named(name)(plain_pairs(500, shared, own), 70, 7)
    assert_estimates(agreement(signatures), exact, exact * (1 - exact) / 70)


def test_one_permutation_samples_a_long_set_without_replacement():
    signatures = sampler_named("one-permutation")(plain_pairs(800, 300, 150), 64, 7)
    assert_estimates(agreement(signatures), 0.5, 0.25 / 64 * (600 - 64) / 599)


def test_one_permutation_stays_unbiased_when_most_bins_are_empty():
    estimates = agreement(sampler_named("one-permutation")(plain_pairs(2000, 6, 3), 64, 7))
    assert estimates.mean() == pytest.approx(0.5, abs=0.006)
    assert 0.25 / 64 < estimates.var() < 1.5 * 0.25 / 64  # bins that copy add no evidence


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ([1.0], [0.3]),
        ([0.5, 2.25, 0, 7], [1.5, 2.25, 3, 0.1]),
        ([1e-20, 3e-20], [2e-20, 1e-20]),
        ([1e20] + [1e18] * 30, [6e19] + [3e18] * 30),
    ],
)
def test_weighted_samples_estimate_the_weighted_resemblance(first, second):
    exact = np.minimum(first, second).sum() / np.maximum(first, second).sum()
    signatures = weighted.consistent_weighted(hashed_pairs(1000, first, second), 64, 7)
    assert_estimates(agreement(signatures), exact, exact * (1 - exact) / 64)


def test_the_portable_logarithm_is_accurate():
    values = np.append(np.geomspace(1e-300, 1e300, 5001), 1 - np.geomspace(1e-15, 0.5, 500))
    np.testing.assert_allclose(weighted.log(values), np.log(values), rtol=3e-9, atol=1e-20)


def test_bottom_k_is_a_draw_without_replacement_from_the_union():
    config = Config(**EVERY_PAIR, sample_size=60)
    # Both samples are whole up to the lower of their ends, which covers about 77 of the union.
    assert_estimates(
        similarities(config, word_pairs(500, 200, 100)), 0.5, 0.25 / 77 * (400 - 77) / 399
    )


def test_bottom_k_is_exact_for_sets_that_fit():
    config = Config(**EVERY_PAIR)
    assert set(similarities(config, word_pairs(20, 30, 15))) == {0.5}


def test_bottom_k_estimates_containment():
    def pair(n):
        words = [f"p{n}w{word}" for word in range(700)]
        return " ".join(words[:640]), " ".join(words[400:])

    # The first's 128 smallest reach a fifth of the way up, and so cover 60 of the second's 300.
    config = Config(**EVERY_PAIR | {"threshold": 0.9}, containment=0.1, sample_size=128)
    assert_estimates(similarities(config, map(pair, range(400))), 0.8, 0.16 / 60 * (1 - 1 / 5))


def test_a_modulo_sample_estimates_from_one_feature_in_m():
    config = Config(**MODULO, threshold=0.01)
    assert_estimates(similarities(config, word_pairs(500, 200, 100)), 0.5, 0.25 / 100 * 0.75)


def test_a_modulo_sample_estimates_containment():
    def pair(n):
        words = [f"p{n}w{word}" for word in range(1400)]
        return " ".join(words[:1320]), " ".join(words[1000:])

    config = Config(**MODULO, containment=0.1)
    assert_estimates(similarities(config, map(pair, range(300))), 0.8, 0.16 / 100 * 0.75)


@pytest.mark.parametrize("bits", [1, 2, 4, 8, 16, 32])
@pytest.mark.parametrize(("shared", "own"), [(2, 1), (30, 15)])
def test_b_bit_signatures_are_corrected_for_luck(bits, shared, own):
    settings = {"verify": "bits", "bits": bits, "sample_size": 125}
    luck, config = 0.5**bits, Config(**EVERY_PAIR, features=[Feature("set", "set")], **settings)
    pairs = [[{"set": text.split()} for text in pair] for pair in word_pairs(600, shared, own)]
    agree = 0.5 + 0.5 * luck
    variance = agree * (1 - agree) / 125 / (1 - luck) ** 2
    assert_estimates(similarities(config, pairs), 0.5, variance)


def test_128_samples_of_2_bits_take_32_bytes():
    assert b_bit.packed(np.zeros((1, 128), np.uint32), 2).nbytes == 32


@pytest.mark.parametrize("sampler", ["minhash", "weighted"])
def test_repeating_and_weighted_sampling_estimate_the_same_whole_weights(sampler):
    features = [Feature("bag", "weights")]
    config = Config(**EVERY_PAIR, features=features, sampler=sampler, verify="bits", bits=32)
    pairs = [
        ({"bag": {f"a{n}": 5, f"b{n}": 1}}, {"bag": {f"a{n}": 2, f"b{n}": 3, f"c{n}": 2}})
        for n in range(600)
    ]
    assert_estimates(similarities(config, pairs), 0.3, 0.21 / 128)


@pytest.mark.parametrize(
    ("weight", "sampler"), [(3, "minhash"), (3, "weighted"), (0.4, "weighted")]
)
def test_field_weights_are_estimated_as_the_weighted_resemblance(weight, sampler):
    features = [Feature("title", weight=weight), Feature("body")]
    config = Config(**EVERY_PAIR, features=features, sampler=sampler, verify="bits", bits=32)
    pairs = [
        tuple({"title": f"t{n}a t{n}b t{n}c t{n}d", "body": body} for body in bodies)
        for n, bodies in enumerate(word_pairs(500, 2, 5))
    ]
    exact = (4 * weight + 2) / (4 * weight + 12)
    assert_estimates(similarities(config, pairs), exact, exact * (1 - exact) / 128)


def test_two_bits_of_weighted_samples_estimate_real_weights():
    config = Config(**EVERY_PAIR, features=[Feature("bag", "weights")], bits=2)
    pairs = [
        ({"bag": {f"a{n}": 0.9, f"b{n}": 0.1}}, {"bag": {f"a{n}": 0.65, f"b{n}": 0.6}})
        for n in range(600)
    ]
    assert_estimates(similarities(config, pairs), 0.5, 0.625 * 0.375 / 128 / 0.75**2)


@pytest.mark.parametrize(
    ("name", "least", "most"),
    [("lazy-bytes", 8, 8.1), ("lazy-geometric", 1.95, 2.05), ("lazy-biased", 0.3, 0.37)],
)
def test_lazy_samplers_look_at_few_random_bits(name, least, most):
    knockout = lazy.Knockout(lazy.SCHEMES[name], plain_pairs(1, 5000, 0), 256, 7)
    assert least < knockout.bits_a_feature_a_sample < most
