"""A text to its set of shingles, its fingerprint, its anchors and its wording."""

from collections.abc import Iterator
from dataclasses import dataclass

from stream_dedup.sketch import unicode, wording
from stream_dedup.sketch.features.entities import decode_entities
from stream_dedup.sketch.recipe import CORE_KEYS, LINK_KEYS, PAIR_KEYS, Recipe
from stream_dedup.sketch.reference import items
from stream_dedup.sketch.reference.cores import cores
from stream_dedup.sketch.reference.folding import Cell, fold
from stream_dedup.sketch.reference.hashing import GOLDEN, MASK, hash_of, mix
from stream_dedup.sketch.reference.look_alikes import unmasked
from stream_dedup.sketch.reference.post import Post, read_post, with_fragment
from stream_dedup.sketch.reference.tokens import Token, scan
from stream_dedup.sketch.wording import WORD, Role, Trait

_PASSAGE = 5 * WORD
_FEW_SHINGLES = 12
_LEAST_CUT_BODY = 4 * WORD  # less turns up inside other texts by chance
# A small alphabet makes few distinct pairs, so a shingle takes twice as many of its letters.
_NARROW = 2


@dataclass
class Shingled:
    tokens: list[str]  # those that are shingled
    shingles: dict[int, str]  # by hash
    fingerprint: int
    anchors: list[int]  # keys for copies that the bands miss; 0 is none
    is_cut: bool
    facts: list[int]  # the wording


def cells_of(text: str, recipe: Recipe) -> list[Cell]:
    return unmasked(fold(decode_entities(text), unicode.table(recipe.version)))


def shingle(text: str, recipe: Recipe) -> Shingled:
    seed = recipe.hash_seed
    found = scan(cells_of(text, recipe), recipe)
    tokens, is_long = found.tokens, len(found.tokens) > wording.MOST_WORDS
    if is_long:
        body = [token for token in tokens if token.role != Role.LINK or recipe.keep_links]
        post = Post(body, body, is_short=False, is_cut=False)
    else:
        post = read_post(found, keeps_links=recipe.keep_links, finds_asides=recipe.wording)
    counted = [each for each in tokens if recipe.keep_links or post.is_short or not each.is_weak]
    links = [token for token in tokens if token.role == Role.LINK and not token.is_weak]

    facts: list[int] = []
    if recipe.wording:
        traits = 0 if is_long else items.traits_of(post) | Trait.IS_ATTRIBUTED * found.is_attributed
        facts.append(Role.HEADING << wording.ROLE_SHIFT | traits)
    if recipe.match_links or (recipe.wording and not recipe.keep_links):
        facts += items.listed(Role.LINK, links, wording.MOST_LINKS)
    if recipe.distinct_numbers:
        figures = [token for token in post.words if token.is_figure]
        facts += items.listed(Role.FIGURE, figures, wording.MOST_FIGURES)
    if recipe.wording and not is_long:
        facts += map(items.word_item, post.words)
    if recipe.wording and len(tokens) >= wording.FEWEST_WORDS_FOR_SENTENCES:
        facts += items.sentence_items(tokens, seed)
    del facts[wording.MOST_ITEMS :]

    shingles = _shingles(post.body, recipe)
    anchors = _passages(post.body, recipe.passages)
    if recipe.passages:
        anchors += _pairs(sorted(shingles))
    if recipe.passages and recipe.version > 2:
        anchors += (
            [0] * CORE_KEYS if is_long or post.is_short else cores(with_fragment(found)[0], seed)
        )
    if recipe.match_links:
        anchors += _padded([link.hash for link in links], LINK_KEYS)
    return Shingled(
        tokens=[token.text for token in post.body],
        shingles=shingles,
        fingerprint=hash_of((token.hash + token.accents & MASK for token in counted), seed),
        anchors=anchors,
        is_cut=post.is_cut and sum(token.weight for token in post.body) >= _LEAST_CUT_BODY,
        facts=facts,
    )


def _runs(sizes: list[int], least: int) -> Iterator[slice]:
    """For each place, the shortest run that ends there and has this size."""
    start = total = 0
    for end, size in enumerate(sizes, 1):
        total += size
        while total - sizes[start] >= least:
            total, start = total - sizes[start], start + 1
        if total >= least:
            yield slice(start, end)


def _rolled(hashes: list[int]) -> int:
    """A polynomial, so that a run of any length costs one step."""
    state = 0
    for hashed in hashes:
        state = state * GOLDEN + hashed & MASK
    return state


def _shingles(body: list[Token], recipe: Recipe) -> dict[int, str]:
    if recipe.by_character:
        characters = list(_characters(body, recipe.hash_seed))
        parts, between = [part for part, _ in characters], ""
        hashes = [hashed for _, hashed in characters]
        widths = [2] * len(parts)
    else:
        parts, between = [token.text for token in body], " "
        hashes = [token.hash for token in body]
        widths = [1 if token.weight == _NARROW else 2 for token in body]
    whole = [slice(None)] if parts else []  # a text shorter than a shingle is one
    runs = list(_runs(widths, 2 * recipe.shingle_size)) or whole
    return {mix(_rolled(hashes[run])) >> 32: between.join(parts[run]) for run in runs}


def _characters(body: list[Token], seed: int) -> Iterator[tuple[str, int]]:
    """A link counts as one, since links to one site share most of theirs."""
    for place, token in enumerate(body):
        is_link = token.role == Role.LINK
        for character in " " * (place > 0) + ("" if is_link else token.text):
            yield character, mix(seed + ord(character) & MASK)
        if is_link:
            yield token.text, token.hash


def _passages(body: list[Token], count: int) -> list[int]:
    """The first and the last, and those with the least hashes, which find an excerpt."""
    hashes = [token.hash for token in body]
    every = [_rolled(hashes[run]) for run in _runs([token.weight for token in body], _PASSAGE)]
    ends = [mix(every[0] + 1 & MASK), mix(every[-1] + 2 & MASK)] if every else [0, 0]
    least = sorted(every)[:count]
    keys = [0 if each in least[:at] else mix(each) for at, each in enumerate(least)]
    return ends + _padded(keys, count)


def _pairs(shingles: list[int]) -> list[int]:
    """One edit can break every passage of a short text, but seldom all pairs of its least four."""
    least = shingles[:4] if len(shingles) <= _FEW_SHINGLES else []
    keys = [mix(first << 32 | second) for at, second in enumerate(least) for first in least[:at]]
    return _padded(keys, PAIR_KEYS)


def _padded(keys: list[int], count: int) -> list[int]:
    return (keys + [0] * count)[:count]
