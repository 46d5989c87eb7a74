"""Why two contents do or do not match. The first is the original, and the second comes later."""

from dataclasses import dataclass, field
from math import comb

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
from stream_dedup.sketch.sketcher import Sketcher, Sketches
from stream_dedup.store.open import open_engine

IDS = ("first", "second")


@dataclass
class Texts:
    normalised: tuple[str, str]
    shared: list[str]
    only_first: list[str]
    only_second: list[str]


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
    keys_shared: int
    stored_estimate: float | None  # what the verifier makes of the resemblance
    banding: Banding | None
    texts: Texts | None = None
    fields: list[tuple[str, Overlap]] = field(default_factory=list)
    explanation: str = ""


def compare(first: Content, second: Content, config: Config) -> Comparison:
    recipe, rule = resolve(config)
    sketcher, pair = Sketcher(recipe), [first, second]
    sketches = sketcher.sketch(sketcher.features(pair))
    is_empty = not sketches.sizes.all()
    keys = np.intersect1d(*sketches.keys)
    result = Comparison(
        recipe,
        rule,
        verdict=_verdict(pair, config),
        overlap=overlap(sketches.sets),
        keys_shared=0 if is_empty else int(np.count_nonzero(keys)),
        stored_estimate=None if is_empty else _stored_estimate(recipe, sketcher, sketches),
        banding=None if is_empty or recipe.modulus else _banding(recipe, sketcher, sketches),
    )
    if recipe.features:
        for feature in (feature for feature in recipe.features if feature.weight):
            alone = Combined(replace(recipe, features=(feature,)))
            result.fields.append((feature.field, overlap(alone(pair))))
    else:
        result.texts = _texts(first, second, recipe)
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
    a, b = (shingle(page_text(text) if recipe.markup else text, recipe) for text in (first, second))
    return Texts(
        normalised=(" ".join(a.tokens), " ".join(b.tokens)),
        shared=[text for key, text in a.shingles.items() if key in b.shingles],
        only_first=[text for key, text in a.shingles.items() if key not in b.shingles],
        only_second=[text for key, text in b.shingles.items() if key not in a.shingles],
    )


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
    if adds_facts:
        return "The second has a link or a number that the first lacks."
    if result.recipe.verify == "none":
        return f"Fewer than {result.recipe.m} supershingles agree."
    return _why_too_far(result)


def _why_too_far(result: Comparison) -> str:
    rule, shares = result.rule, result.overlap
    is_near = shares.resemblance >= rule.threshold
    is_contained = 0 < rule.containment <= shares.second_in_first
    is_wrapped = 0 < rule.wrapping <= shares.first_in_second
    if (is_near or is_contained or is_wrapped) and not result.keys_shared:
        return "They are close enough, but share no index key, so they never meet. See `tune`."
    if is_near:
        return f"The stored sample puts the resemblance below the threshold, {rule.threshold:g}."
    below = f"The resemblance is below the threshold, {rule.threshold:g}"
    if is_contained and shares.second < rule.least_shingles:
        return f"{below}, and the second is too short for containment to count."
    if is_wrapped and shares.second > rule.most_growth * shares.first:
        return f"{below}, and the second is too much longer to be a wrapping of the first."
    if is_contained or is_wrapped:
        return f"{below}, and too little was sampled to show that one holds the other."
    return below + "."
