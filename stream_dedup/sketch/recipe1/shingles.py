"""A text to its set of shingles, its fingerprint, its anchors and its facts."""

from dataclasses import dataclass
from itertools import accumulate

from stream_dedup.sketch import unicode
from stream_dedup.sketch.features.entities import decode_entities
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.recipe1.tokens import Token, scan
from stream_dedup.sketch.reference.folding import fold
from stream_dedup.sketch.reference.hashing import MASK, absorb, hash_of

# How much a token says: a word is worth two ideographs, or three kana or Thai letters.
_WORD = 6
_WEIGHT = {"ideograph": 3, "syllable": 2} | dict.fromkeys(("word", "emoji", "tag", "link"), _WORD)
_PROSE = _WEIGHT | {"emoji": 0, "tag": 0, "link": 0}
# Tags that outweigh the rest two to one could carry a match alone: "@a @b @c @d yes" and "... no".
_CROWDING = {kind: -2 * weight for kind, weight in _WEIGHT.items()} | {"tag": _WORD, "link": 0}
# A small alphabet makes few distinct pairs, so a shingle takes twice as many of its letters.
_WIDTH = dict.fromkeys(_WEIGHT, 2) | {"syllable": 1}

_SHORT_POST = 4 * _WORD  # with less prose than this, each word and link is the content
_ANCHOR = 5 * _WORD
# People also end short posts with dots, so only a longer one counts as cut off.
_CUT_WITH_MARKER = 5 * _WORD
_CUT_WITHOUT_MARKER = 9 * _WORD  # the 8 shingles that any other excerpt needs
_MOST_FACTS = 64


@dataclass
class Shingled:
    tokens: list[str]  # without the one that an ellipsis cut
    shingles: dict[int, str]  # by hash
    fingerprint: int
    # Keys from the first and the last five words. They find a cut-off copy, or a short post with
    # a word changed, whose resemblance is too low for the bands.
    anchors: tuple[int, int]
    is_cut: bool
    # What a copy may not add or change: a short post's links and words, the words and emoji of a
    # post that is mostly tags and, with distinct_numbers, the numbers.
    facts: list[int]


def shingle(text: str, recipe: Recipe) -> Shingled:
    seed = recipe.hash_seed
    found = scan(fold(decode_entities(text), unicode.table(1)))
    is_short = sum(_PROSE[token.kind] for token in found.tokens) < _SHORT_POST
    kept = {
        place: token
        for place, token in enumerate(found.tokens)
        if token.kind != "link" or (token.text and (is_short or recipe.keep_links))
    }
    fingerprint = hash_of((_hash(token, seed) for token in kept.values()), seed)

    end = found.touched if found.touched in kept else len(found.tokens)
    whole = sum(_WEIGHT[token.kind] for place, token in kept.items() if place < (end or 0))
    least = _CUT_WITH_MARKER if found.attributed else _CUT_WITHOUT_MARKER
    is_cut = found.trails_off and whole >= least
    tokens = [token for place, token in kept.items() if not (is_cut and place == end)]

    make = _character_shingles if recipe.by_character else _word_shingles
    is_crowded = sum(_CROWDING[token.kind] for token in tokens) >= 0

    def is_fact(token: Token) -> bool:
        if token.kind == "link":
            return is_short
        # Character shingles are chosen to see through a typo, in a name or a short title too.
        is_one_of_few = is_short and _PROSE[token.kind] > 0 and not recipe.by_character
        is_content = (is_crowded and token.kind != "tag") or is_one_of_few
        return (is_content and not is_cut) or (recipe.distinct_numbers and token.is_number)

    return Shingled(
        tokens=[token.text for token in tokens],
        shingles=make(tokens, recipe.shingle_size, seed) if tokens else {},
        fingerprint=fingerprint,
        anchors=(_anchor(tokens, seed, 1), _anchor(tokens, seed, -1)),
        is_cut=is_cut,
        facts=_fact_hashes(list(filter(is_fact, tokens)), seed),
    )


def _hash(token: Token, seed: int) -> int:
    return hash_of(map(ord, token.text), seed)


def _length_reaching(tokens: list[Token], measure: dict[str, int], least: int) -> int:
    """How many of the first tokens add up to `least`, or 0 if all of them fall short."""
    totals = accumulate(measure[token.kind] for token in tokens[:least])
    return next((count for count, total in enumerate(totals, 1) if total >= least), 0)


def _word_shingles(tokens: list[Token], size: int, seed: int) -> dict[int, str]:
    windows = (tokens[first : first + 2 * size] for first in range(len(tokens)))
    runs = [run for w in windows if (run := w[: _length_reaching(w, _WIDTH, 2 * size)])]
    return {
        hash_of((_hash(token, seed) for token in run), seed) >> 32: " ".join(t.text for t in run)
        for run in runs or [tokens]  # a text shorter than a shingle is one
    }


def _character_shingles(tokens: list[Token], size: int, seed: int) -> dict[int, str]:
    text = " ".join(token.text for token in tokens)
    runs = [text[first : first + size] for first in range(len(text) - size + 1)]
    return {hash_of(map(ord, run), seed) >> 32: run for run in runs or [text]}


def _anchor(tokens: list[Token], seed: int, step: int) -> int:
    ordered = tokens[::step]
    run = ordered[: _length_reaching(ordered, _WEIGHT, _ANCHOR)]
    return hash_of((_hash(token, seed) for token in run), seed + step & MASK) if run else 0


def _fact_hashes(facts: list[Token], seed: int) -> list[int]:
    hashes = [_hash(token, seed) >> 32 for token in facts[:_MOST_FACTS]]
    for token in facts[_MOST_FACTS:]:
        hashes[-1] = absorb(hashes[-1], _hash(token, seed)) >> 32
    return hashes
