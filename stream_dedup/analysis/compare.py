"""Why two contents do or do not match. The first is the original, and the second comes later."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import comb
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from stream_dedup.analysis.overlap import Overlap, overlap
from stream_dedup.analysis.texts import Texts, texts_of
from stream_dedup.engine.batch import Batch, Content
from stream_dedup.engine.packing import pack
from stream_dedup.engine.reference.alignment import Difference
from stream_dedup.engine.reference.record import records_of
from stream_dedup.engine.reference.verify import (
    Evidence,
    Match,
    Miss,
    finding_of,
    resemblance,
    weigh,
)
from stream_dedup.engine.rule import Checks, Rule, Verifier
from stream_dedup.engine.verdict import Verdict
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.curve import chance_found
from stream_dedup.sketch.features.combined import Combined
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.samplers import lazy
from stream_dedup.sketch.sketcher import Sketcher
from stream_dedup.sketch.sketches import Sketches
from stream_dedup.sketch.words import Shortness
from stream_dedup.store.open import open_engine

IDS = ("first", "second")
_LONGEST_QUOTE = 120  # characters
_CHANGES = {
    "replaced": 'has "{1}" in place of "{0}"',
    "added": 'adds "{1}"',
    "dropped": 'leaves out "{0}"',
}
_ALSO = {
    Miss.TOO_SHORT: ", and the second is too short for containment to count",
    Miss.OVERGROWN: ", and the second is too much longer to be a wrapping of the first",
    Miss.ORIGINAL_TOO_SHORT: ", and the first is too short for wrapping to count",
}


class Words(NamedTuple):
    """What each of the two has at one place."""

    first: str
    second: str

    @property
    def kind(self) -> str:
        return "added" if not self.first else "dropped" if not self.second else "replaced"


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
    changes: list[Words] = field(default_factory=list)  # that make the second say something else
    decoration: list[Words] = field(default_factory=list)  # and what was cut
    explanation: str = ""


def compare(
    first: Content, second: Content, config: Config, links: Sequence[Sequence[str]] | None = None
) -> Comparison:
    recipe, rule = resolve(config)
    sketcher, batch = Sketcher(recipe), Batch([first, second], IDS, links=links)
    verifier = Verifier.of(recipe, rule, sketcher)
    pair = sketcher.readable(sketcher.masks.masked(batch.contents), links)
    sketches = sketcher.sketch(sketcher.features(pair))
    is_empty = not sketches.sizes.all()
    keys = np.intersect1d(*sketches.keys)
    original, message = records_of(pack(batch, sketcher, rule, keeps_text=True))
    estimate = None
    if not is_empty and recipe.verify != "none":
        estimate = max(resemblance(verifier, message, original), 0.0)
    texts = None if recipe.features else texts_of(pair[0], pair[1], recipe)
    result = Comparison(
        recipe,
        rule,
        verdict=_verdict(batch, config),
        overlap=texts.overlap if texts else overlap(sketches.sets),
        is_cut=bool(sketches.sets.is_cut[1]),
        keys_shared=0 if is_empty else int(np.count_nonzero(keys)),
        stored_estimate=estimate,
        banding=None if is_empty or recipe.modulus else _banding(recipe, sketcher, sketches),
        texts=texts,
    )
    for feature in (feature for feature in recipe.features if feature.weight):
        alone = Combined(replace(recipe, features=(feature,)))
        result.fields.append((feature.field, overlap(alone(pair))))
    is_read = rule.checks & (Checks.WORDS | Checks.NUMBERS) and texts
    if is_read and (result.verdict.reason == "changed" or result.verdict.is_duplicate):
        finding = finding_of(verifier, message, original)
        result.changes, result.decoration = _words(finding.changes), _words(finding.others)
    result.explanation = _explanation(result)
    is_new = result.verdict.reason == "new"
    if is_new and config.min_words and Shortness(config.min_words, recipe)([first])[0]:
        result.explanation = "The first has fewer words than --min-words, so it is not stored."
    return result


def _words(differences: Sequence[Difference]) -> list[Words]:
    return [Words(old.written, new.written) for old, new in differences if old or new]


def _verdict(pair: Batch, config: Config) -> Verdict:
    with open_engine(config, None) as engine:
        return engine.decide(engine.prepare(pair)).verdicts.to_list()[1]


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


def _brief(words: str) -> str:
    return words if len(words) <= _LONGEST_QUOTE else f"{words[:_LONGEST_QUOTE]}…"


def _explanation(result: Comparison) -> str:
    rule, reason, shares = result.rule, result.verdict.reason, result.overlap
    if reason == "near" and result.recipe.verify == "none":
        return "Enough supershingles agree, and these settings verify nothing."
    if reason == "changed":
        what = [_CHANGES[each.kind].format(*map(_brief, each)) for each in result.changes[:1]]
        return f"They are close enough, but the second {what[0] if what else 'is changed'}."
    if reason in ("contained", "wrapped") and _weighed(result).is_loose:
        return "The two differ in nothing but decoration and spelling."
    if reason != "new":
        return {
            "empty": "Nothing is left of the second after normalising.",
            "exempt": "The second has fewer words than --min-words.",
            "exact": "The two are equal after normalising.",
            "near": f"The resemblance reaches the threshold, {rule.threshold:g}.",
            "contained": f"At least {rule.containment:g} of the second is in the first.",
            "wrapped": f"At least {rule.wrapping:g} of the first is in the second.",
            "link": "The first has every full link of the second, and --match-links is on.",
        }[reason]
    if not shares.first:
        return "Nothing is left of the first after normalising."
    if result.recipe.verify == "none":
        return f"Too few supershingles agree: {result.recipe.m} must."
    return _why_too_far(result) or _why_kept_apart(result)


def _weighed(result: Comparison) -> Match:
    first, second, shared = result.overlap
    return weigh(result.rule, Evidence(second, first, second, first, shared, result.is_cut))


def _why_too_far(result: Comparison) -> str | None:
    """None if the exact figures meet the rule."""
    match = _weighed(result)
    if not (miss := Miss.TOO_FAR if match.is_loose else match.miss):
        return None
    return (
        f"The resemblance is below the threshold, {result.rule.threshold:g}{_ALSO.get(miss, '')}."
    )


def _why_kept_apart(result: Comparison) -> str:
    if not result.keys_shared:
        return "They are close enough, but share no index key, so they never meet. See `tune`."
    return "They are close enough, but what is stored does not show it. See --sample-size."
