"""Whether one message copies one original: first how much they share, then what differs."""

from bisect import bisect_right
from enum import Enum, auto
from functools import lru_cache
from math import inf
from typing import NamedTuple

from stream_dedup.engine.reference.changes import Finding, compare, is_excerpt
from stream_dedup.engine.reference.reading import Reading, read_text, read_wording
from stream_dedup.engine.reference.record import Record
from stream_dedup.engine.rule import Checks, Rule, Verifier
from stream_dedup.engine.verdict import Reason
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.reference.shingles import shingle

_MOST_DECORATION = 16  # shingles
_compare = lru_cache(16)(compare)  # a message that copies no match is read again, for `changed`


class Miss(Enum):
    """Why a pair does not match."""

    TOO_FAR = auto()
    TOO_SHORT = auto()  # the message is contained, but so is any short text by chance
    OVERGROWN = auto()  # the message holds the original, but is mostly something else
    ORIGINAL_TOO_SHORT = auto()  # for it to count that the message holds it
    LITTLE_EVIDENCE = auto()  # the samples meet the rule, but are too small to prove it
    ADDS_FACTS = auto()  # in recipe 1, which has no reason `changed`


class Match(NamedTuple):
    reason: Reason = Reason.NEW  # NEW is no match, and then `miss` says why
    similarity: float = 0.0
    miss: Miss | None = None
    is_loose: bool = False  # it holds only if the two differ in nothing but decoration


class Evidence(NamedTuple):
    """Counts of shingles: of the two sets, of the parts that can be compared, and in both parts."""

    size: float
    original_size: float
    sampled: float
    original_sampled: float
    shared: float
    is_cut: bool

    @property
    def resemblance(self) -> float:
        if not self.shared:
            return 0.0
        # Sizes bound the resemblance exactly, however lucky the samples are.
        ceiling = min(self.size, self.original_size) / max(self.size, self.original_size)
        return min(self.shared / (self.sampled + self.original_sampled - self.shared), ceiling)


def match_of(verifier: Verifier, message: Record, original: Record) -> Match:
    """By what they share, before their words are read."""
    rule = verifier.rule
    if not verifier.slot_bits:
        match = weigh(rule, _evidence(message, original))
    elif (estimate := _estimate(verifier, message, original)) >= rule.threshold:
        match = Match(Reason.NEAR, estimate)
    else:
        match = Match(miss=Miss.TOO_FAR)
    if not match.miss and Checks.RECIPE1_FACTS in rule.checks:
        return match if is_excerpt(message.facts, original.facts) else Match(miss=Miss.ADDS_FACTS)
    return match


def is_copy(verifier: Verifier, match: Match, message: Record, original: Record) -> bool:
    """Of a pair that matches. Texts that are equal after normalising may differ in a mark."""
    if differs_in_fields(message, original):
        return False
    if not verifier.rule.checks & (Checks.WORDS | Checks.NUMBERS):
        return True
    lacks_text = None in (message.text, original.text)
    if match.reason == Reason.EXACT and (lacks_text or message.spelling == original.spelling):
        return True
    finding = finding_of(verifier, message, original)
    return not finding.changes and (finding.is_whole or not match.is_loose)


def differs_in_fields(a: Record, b: Record) -> bool:
    return a.watched != b.watched or (0 not in (a.links, b.links) and a.links != b.links)


def finding_of(verifier: Verifier, message: Record, original: Record) -> Finding:
    new, old = _readings(verifier.recipe, message, original)
    return _compare(new, old, verifier.rule.checks)


def repeats_links(verifier: Verifier, message: Record, original: Record) -> bool:
    """A message with one more link says more, and the one that they share may be a footer's.

    Other anchors of one page are other entries, unless the texts have something in common.
    """
    is_related = resemblance(verifier, message, original) > 0
    new, old = (
        {(link.key, "" if is_related else link.anchor) for link in each.links}
        for each in _readings(verifier.recipe, message, original)
    )
    return bool(new) and new <= old and message.watched == original.watched


def resemblance(verifier: Verifier, message: Record, original: Record) -> float:
    """As far as what is stored shows it. A signature's estimate may be below 0."""
    if verifier.slot_bits:
        return _estimate(verifier, message, original)
    return _evidence(message, original).resemblance


def weigh(rule: Rule, evidence: Evidence) -> Match:
    """The first of near, contained and wrapped that holds, or else the first near miss."""
    size, original_size, sampled, original_sampled, shared, is_cut = evidence
    if not shared:
        return Match(miss=Miss.TOO_FAR)
    misses = []

    if evidence.resemblance >= rule.threshold:
        # Samples can never show that two sets are equal, which a threshold of 1 asks.
        if rule.threshold < 1 or (sampled, original_sampled) == (size, original_size):
            return Match(Reason.NEAR, evidence.resemblance)
        misses.append(Miss.LITTLE_EVIDENCE)

    if 0 < rule.containment <= shared / sampled:
        if size < rule.least_shingles and not is_cut:
            misses.append(Miss.TOO_SHORT)
        elif sampled < min(size, rule.least_evidence):
            misses.append(Miss.LITTLE_EVIDENCE)
        else:
            return Match(Reason.CONTAINED, shared / sampled)

    if 0 < rule.wrapping <= shared / original_sampled:
        if size > rule.most_growth * original_size:
            misses.append(Miss.OVERGROWN)
        elif original_size < rule.least_wrapped:
            misses.append(Miss.ORIGINAL_TOO_SHORT)
        elif original_sampled < min(original_size, rule.least_evidence):
            misses.append(Miss.LITTLE_EVIDENCE)
        else:
            return Match(Reason.WRAPPED, shared / original_sampled)

    fewer, more = sorted([size, original_size])
    is_close = shared >= max(2, fewer - rule.slack, fewer / 2) and more - shared <= _MOST_DECORATION
    if rule.slack and is_close and (sampled, original_sampled) == (size, original_size):
        reason = Reason.CONTAINED if size < original_size else Reason.WRAPPED
        return Match(reason, shared / fewer, is_loose=True)

    return Match(miss=misses[0] if misses else Miss.TOO_FAR)


def _evidence(message: Record, original: Record) -> Evidence:
    limit = min(_horizon(message), _horizon(original))
    new = message.sample[: bisect_right(message.sample, limit)]
    old = original.sample[: bisect_right(original.sample, limit)]
    shared = len(set(new).intersection(old))
    return Evidence(message.size, original.size, len(new), len(old), shared, message.is_cut)


def _horizon(record: Record) -> float:
    """Above this hash, a sample no longer says what its set holds."""
    return record.sample[-1] if 0 < len(record.sample) < record.size else inf


def _estimate(verifier: Verifier, message: Record, original: Record) -> float:
    """Compares two signatures slot by slot."""
    bits, estimates = verifier.slot_bits, verifier.estimates
    words = [a ^ b for a, b in zip(message.sample, original.sample, strict=True)]
    differing = sum((word >> at) % 2**bits != 0 for word in words for at in range(0, 32, bits))
    return float(estimates[differing]) if differing < len(estimates) else -inf


def _readings(recipe: Recipe, *pair: Record) -> list[Reading]:
    by_prints = any(each.text is None for each in pair)
    return [_read(recipe, each.text, tuple(each.facts), by_prints) for each in pair]


@lru_cache(2048)  # an original meets many messages
def _read(recipe: Recipe, text: str | None, facts: tuple[int, ...], by_prints: bool) -> Reading:
    if text is None:
        return read_wording(facts, recipe.hash_seed)
    if by_prints:
        return read_wording(shingle(text, recipe).facts, recipe.hash_seed)
    return read_text(text, recipe)
