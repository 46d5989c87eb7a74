"""When a message counts as a copy of an original, and what is then done with it."""

from enum import IntFlag
from typing import Any, NamedTuple, Self

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from stream_dedup.engine import glossary
from stream_dedup.sketch.features.text import shingling_of
from stream_dedup.sketch.recipe import RECIPE_VERSION, Recipe
from stream_dedup.sketch.sketcher import Sketcher


class Checks(IntFlag):
    """What is looked at besides resemblance. native/judge/changes.h mirrors them."""

    NONE = 0
    RECIPE1_FACTS = 1
    WORDS = 2  # a message that says something else is `changed`
    PAGES = 4  # with WORDS: a text of some length may have a site's boilerplate around it
    NUMBERS = 8
    LINKS = 16  # the same links make a duplicate
    EDITS = 32  # the new text of an id may copy another id's
    TEMPLATES = 64  # what a preset masks is no edit
    STORIES = 128  # each original joins a story, or opens one


class Rule(NamedTuple):
    """native/judge/verify.c applies these numbers."""

    threshold: float  # the least resemblance of `near`
    containment: float  # the least share of the new text in the original; 0 is off
    wrapping: float  # the least share of the original in the new text; 0 is off
    window_ms: int
    # A shorter text turns up inside unrelated ones by chance, unless it is marked as cut off.
    least_shingles: int = 8
    # A share that is estimated from fewer sampled shingles is too noisy to act on.
    least_evidence: int = 16
    # Past this growth the new text is an article that quotes the original, not a wrapping of it.
    most_growth: float = 3.0
    least_wrapped: int = 8  # shingles; a shorter original turns up inside other texts by chance
    # With more than 0, a pair that lacks this many shingles is still read. It matches if the two
    # differ in nothing but decoration, which can outweigh a short text.
    slack: int = 0
    checks: Checks = Checks.NONE
    # With more than 0, each copy renews its original's window, and has it stored again if it was
    # last stored longer ago than this.
    renewal_ms: int = 0
    against_latest: bool = False  # only the latest message of a scope counts
    story_threshold: float = 0.0  # the least cosine to a story of one message

    @property
    def needs_copy_times(self) -> bool:
        return self.renewal_ms > 0 or self.against_latest

    @property
    def retention_ms(self) -> int:
        """For how long a stored original may be needed."""
        return self.window_ms + self.renewal_ms


class Policy(NamedTuple):
    """What is done with a copy once it is found, and which messages are never judged."""

    numbers_copies: bool = False
    allow: int = 1  # of an original and its copies, this many pass
    summarises: bool = False
    min_words: int = 0
    keeps_copies: bool = False
    preferred: tuple[str, ...] = ()  # authors, the best first

    def lists_members(self, rule: Rule) -> bool:
        """Then summaries come from the members, and not from the tallies."""
        return self.keeps_copies or (self.summarises and Checks.STORIES in rule.checks)

    def summarises_tallies(self, rule: Rule) -> bool:
        return self.summarises and not self.lists_members(rule)

    def keeps_times(self, rule: Rule) -> bool:
        return self.summarises_tallies(rule) or rule.needs_copy_times

    def counts(self, rule: Rule) -> bool:
        """Whether originals have tallies."""
        return self.keeps_times(rule) or self.numbers_copies or self.allow > 1


class Verifier(NamedTuple):
    """All that it takes to check one pair. native/bindings/judge.c reads it as a tuple."""

    rule: Rule
    # With 0 a sample is the smallest hashes of a set. Otherwise it is a signature of slots that
    # wide, and `estimates[n]` is the resemblance when n of them differ.
    slot_bits: int
    estimates: NDArray[np.float64]
    recipe: Recipe
    language: tuple[Any, ...] | None  # for native/judge/reader.h, if words are checked

    @classmethod
    def of(cls, recipe: Recipe, rule: Rule, sketcher: Sketcher) -> Self:
        if recipe.verify == "none":
            rule = rule._replace(threshold=0.0)  # the bands alone decide
        language = language_of(recipe) if rule.checks & _READ else None
        return cls(rule, sketcher.slot_bits, sketcher.estimates, recipe, language)


_READ = Checks.WORDS | Checks.NUMBERS | Checks.LINKS


def language_of(recipe: Recipe) -> tuple[Any, ...]:
    shinglings = map(shingling_of, [recipe, replace(recipe, version=RECIPE_VERSION)])
    return *shinglings, glossary.glossary_table(recipe.hash_seed), glossary.common_words()
