"""Why two contents do or do not match. The first is the original, and the second comes later."""

from dataclasses import dataclass, field
from math import comb
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from stream_dedup.analysis.overlap import Overlap, overlap
from stream_dedup.engine.batch import Batch, Content
from stream_dedup.engine.rule import Rule
from stream_dedup.engine.verdict import Verdict
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.curve import chance_found
from stream_dedup.sketch.features.combined import Combined
from stream_dedup.sketch.features.markup import page_text
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.reference.shingles import shingle
from stream_dedup.sketch.samplers import b_bit, bottom_k, lazy
from stream_dedup.sketch.sketcher import Sketcher
from stream_dedup.sketch.sketches import Sketches
from stream_dedup.store.open import open_engine

IDS = ("first", "second")
_ADDS_FACTS = (
    "They are close enough, but the second changes what a copy must keep: a word or link of "
    "a post that is short or mostly tags or, with --distinct-numbers, a number."
)


class Texts(NamedTuple):
    normalised: tuple[str, str]
    shared: list[str]
    only_first: list[str]
    only_second: list[str]

    @property
    def overlap(self) -> Overlap:
        shared = len(self.shared)
        return Overlap(shared + len(self.only_first), shared + len(self.only_second), shared)


@dataclass
class Banding:
    samples: int
    agreeing: int
    supershingles: list[bool]  # which agree
    megashingles: int  # that agree
    chance: float  # that a pair of this resemblance shares one
    random_bits: float | None  # a feature a sample, of a lazy sampler


@dataclass
class Comparison:
    recipe: Recipe
    rule: Rule
    verdict: Verdict
    overlap: Overlap
    is_cut: bool  # the second says that it was cut short
    keys_shared: int
    stored_estimate: float | None  # what the verifier makes of the resemblance
    banding: Banding | None
    texts: Texts | None
    fields: list[tuple[str, Overlap]] = field(default_factory=list)
    explanation: str = ""


def compare(first: Content, second: Content, config: Config) -> Comparison:
    recipe, rule = resolve(config)
    sketcher, pair = Sketcher(recipe), [first, second]
    sketches = sketcher.sketch(sketcher.features(pair))
    is_empty = not sketches.sizes.all()
    keys = np.intersect1d(*sketches.keys)
    texts = None if recipe.features else _texts(first, second, recipe)
    result = Comparison(
        recipe,
        rule,
        verdict=_verdict(pair, config),
        overlap=texts.overlap if texts else overlap(sketches.sets),
        is_cut=bool(sketches.sets.is_cut[1]),
        keys_shared=0 if is_empty else int(np.count_nonzero(keys)),
        stored_estimate=None if is_empty else _stored_estimate(recipe, sketcher, sketches),
        banding=None if is_empty or recipe.modulus else _banding(recipe, sketcher, sketches),
        texts=texts,
    )
    for feature in (feature for feature in recipe.features if feature.weight):
        alone = Combined(replace(recipe, features=(feature,)))
        result.fields.append((feature.field, overlap(alone(pair))))
    result.explanation = _explanation(result, _adds_facts(sketches))
    return result


def _verdict(pair: list[Content], config: Config) -> Verdict:
    with open_engine(config, None) as engine:
        return engine.decide(engine.prepare(Batch(pair, IDS))).verdicts.to_list()[1]


def _stored_estimate(recipe: Recipe, sketcher: Sketcher, sketches: Sketches) -> float | None:
    a, b = (sketches.samples.row(row)[: sketches.sample_lengths[row]] for row in (0, 1))
    if recipe.verify == "bits":
        return max(float(sketcher.estimates[b_bit.differing(a, b, recipe.bits)]), 0.0)
    if recipe.verify == "sample":
        return bottom_k.resemblance(a, int(sketches.sizes[0]), b, int(sketches.sizes[1]))
    return None


def _banding(recipe: Recipe, sketcher: Sketcher, sketches: Sketches) -> Banding:
    signatures, samples = sketcher.signatures(sketches.sets), recipe.k * recipe.s
    agree: list[bool] = np.equal(*sketcher.bands.supershingles(signatures)).tolist()
    random_bits = None
    if scheme := lazy.SCHEMES.get(recipe.sampler):
        knockout = lazy.Knockout(scheme, sketches.sets, samples, recipe.hash_seed)
        random_bits = knockout.bits_a_feature_a_sample
    return Banding(
        samples=samples,
        agreeing=int(np.count_nonzero(signatures[0] == signatures[1])),
        supershingles=agree,
        megashingles=comb(sum(agree), recipe.m),
        chance=chance_found(overlap(sketches.sets).resemblance, recipe.k, recipe.s, recipe.m),
        random_bits=random_bits,
    )


def _texts(first: str, second: str, recipe: Recipe) -> Texts:
    """Compares the shingles themselves, since among many their 32-bit hashes collide."""
    (words_a, a), (words_b, b) = _shingled(first, recipe), _shingled(second, recipe)
    return Texts(
        normalised=(words_a, words_b),
        shared=[text for text in a if text in b],
        only_first=[text for text in a if text not in b],
        only_second=[text for text in b if text not in a],
    )


def _shingled(text: str, recipe: Recipe) -> tuple[str, dict[str, None]]:
    """The normalised text, and its distinct shingles in order."""
    text = page_text(text) if recipe.markup else text
    # Shingles are kept by hash, so one that a collision hides takes another seed to show.
    usual, other = (shingle(text, replace(recipe, seed=recipe.seed ^ flip)) for flip in (0, 1))
    shingles = dict.fromkeys([*usual.shingles.values(), *other.shingles.values()])
    return " ".join(usual.tokens), shingles


def _adds_facts(sketches: Sketches) -> bool:
    old, new = (sketches.sets.facts.row(row).tolist() for row in (0, 1))
    return not any(old[at : at + len(new)] == new for at in range(len(old) - len(new) + 1))


def _explanation(result: Comparison, adds_facts: bool) -> str:
    rule, reason, shares = result.rule, result.verdict.reason, result.overlap
    if reason == "near" and result.recipe.verify == "none":
        return "Enough supershingles agree, and these settings verify nothing."
    if reason != "new":
        return {
            "empty": "Nothing is left of the second after normalising.",
            "exact": "The two are equal after normalising.",
            "near": f"The resemblance reaches the threshold, {rule.threshold:g}.",
            "contained": f"At least {rule.containment:g} of the second is in the first.",
            "wrapped": f"At least {rule.wrapping:g} of the first is in the second.",
        }[reason]
    if not shares.first:
        return "Nothing is left of the first after normalising."
    if result.recipe.verify == "none":
        has_met = result.banding and result.banding.megashingles
        if has_met and adds_facts:
            return _ADDS_FACTS
        return f"Too few supershingles agree: {result.recipe.m} must."
    return _why_too_far(result) or _why_kept_apart(result, adds_facts)


def _why_too_far(result: Comparison) -> str | None:
    """None if the exact figures meet the rule."""
    rule, shares = result.rule, result.overlap
    is_contained = 0 < rule.containment <= shares.second_in_first
    is_wrapped = 0 < rule.wrapping <= shares.first_in_second
    is_long_enough = result.is_cut or shares.second >= rule.least_shingles
    has_overgrown = shares.second > rule.most_growth * shares.first
    if (
        shares.resemblance >= rule.threshold
        or (is_contained and is_long_enough)
        or (is_wrapped and shares.first >= rule.least_shingles and not has_overgrown)
    ):
        return None
    below = f"The resemblance is below the threshold, {rule.threshold:g}"
    if is_contained:
        return f"{below}, and the second is too short for containment to count."
    if is_wrapped and has_overgrown:
        return f"{below}, and the second is too much longer to be a wrapping of the first."
    if is_wrapped:
        return f"{below}, and the first is too short for wrapping to count."
    return below + "."


def _why_kept_apart(result: Comparison, adds_facts: bool) -> str:
    if adds_facts:
        return _ADDS_FACTS
    if not result.keys_shared:
        return "They are close enough, but share no index key, so they never meet. See `tune`."
    return "They are close enough, but what is stored does not show it. See --sample-size."
