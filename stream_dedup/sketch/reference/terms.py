"""A text to its terms, which are its rarest words, cut to their stems and weighed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from stream_dedup.sketch.reference.folding import Cell
from stream_dedup.sketch.reference.hashing import hash_text
from stream_dedup.sketch.reference.shingles import cells_of
from stream_dedup.sketch.reference.tokens import Gap, Token, scan
from stream_dedup.sketch.terms import (
    IS_NAME,
    IS_OPENING,
    MOST_TERMS,
    RECIPE,
    STEM_SHIFT,
    TERM_KEYS,
    rarity_table,
)
from stream_dedup.sketch.unicode import ACCENTS, Kind
from stream_dedup.sketch.wording import WORD, Role

RAREST, LONGEST_STEM, LONGEST_COMPOUND = 15, 7, 6
_LEAST_RARITY = 5  # a commoner word says nothing of a subject
_MOST_TOKENS = 384  # a report starts with its subject
_MOST_REPEATS = 6  # each adds half of a word's weight
_LONGEST_PUBLISHER = 4
_LONGEST_WORD = 32
_CASELESS = "\u0590"
# Characters that make no known word: how many of them are a term, and how rare that is.
_GRAMS = {3: (2, 12), 2: (4, 9)}  # by a token's weight: ideographs, and then letters


class Entry(NamedTuple):
    """A slot of the table has the low 24 bits of a word's hash, and these in 4, 3 and 1 bits."""

    rarity: int  # in quarters of a factor of ten, from one word in a hundred
    stem: int  # its length
    is_name: bool  # it is mostly written with a capital


@dataclass
class Word:
    stem: str
    rarity: int
    is_name: bool
    may_be_name: bool  # if it opens the text, where any word has a capital
    repeats: int = 0

    @property
    def weight(self) -> int:
        return self.rarity * (2 + self.is_name) * (2 + min(self.repeats, _MOST_REPEATS)) // 2


def terms(text: str) -> tuple[list[int], list[int]]:
    """As `sketch.terms.terms_of` gives them."""
    cells = cells_of(text, RECIPE)
    tokens = _without_publisher(scan(cells, RECIPE).tokens[:_MOST_TOKENS], cells)
    words: dict[int, Word] = {}
    for word in _words(tokens, cells):
        if word.rarity >= _LEAST_RARITY:
            first = words.setdefault(hash_text(word.stem, 0), word)
            first.repeats += first is not word
            first.is_name |= word.is_name
    # The hash settles ties, so that two texts keep the same of their equally rare words.
    heaviest = sorted(words, key=lambda key: (-words[key].weight, key))[:MOST_TERMS]
    packed = [
        key >> 32 + STEM_SHIFT << STEM_SHIFT
        | IS_OPENING * (at == 0 and word.may_be_name)
        | IS_NAME * word.is_name
        | word.weight
        for at, (key, word) in enumerate(words.items())
        if key in heaviest
    ]
    return packed, (heaviest + [0] * TERM_KEYS)[:TERM_KEYS]


def home_of(hashed: int, slots: int) -> int:
    return (hashed >> 32) * slots >> 32


def entry_of(word: str) -> Entry | None:
    table, hashed = rarity_table(), hash_text(word, 0)
    at = home_of(hashed, len(table))
    while slot := int(table[at]):
        if slot >> 8 == hashed % 2**24:
            return Entry(slot >> 4 & 15, slot >> 1 & 7, bool(slot & 1))
        at = (at + 1) % len(table)
    return None


def usual_entry(word: str) -> Entry:
    """Of a word that the table lacks."""
    return Entry(RAREST, min(len(word) - word.endswith("s"), LONGEST_STEM), True)


def letters_of(cells: list[Cell]) -> str:
    kept = (cell.character for cell in cells if cell.kind <= Kind.SYLLABLE)
    return "".join(letter for letter in kept if ord(letter) not in ACCENTS)[:_LONGEST_WORD]


def _without_publisher(tokens: list[Token], cells: list[Cell]) -> list[Token]:
    """Feeds end a headline with " - The Times", which two stories would have in common."""
    tokens = [t for t in tokens if t.role not in (Role.LINK, Role.EMOJI) and not t.is_mention]
    for at in range(max(len(tokens) - _LONGEST_PUBLISHER, _LONGEST_PUBLISHER), len(tokens)):
        before = [cell.character for cell in cells[tokens[at].start - 2 : tokens[at].start]]
        if before in (["-", " "], ["|", " "]) and tokens[at].is_capital:
            return tokens[:at]
    return tokens


def _words(tokens: list[Token], cells: list[Cell]) -> Iterator[Word]:
    long = [token.is_capital for token in tokens if token.end - token.start > 3]
    is_titled, has_capitals = 10 * sum(long) > 7 * len(long), any(t.is_capital for t in tokens)
    for are_words, group in groupby(tokens, lambda token: token.weight == WORD):
        if not are_words:
            yield from _unspaced(list(group), cells)
            continue
        for token in group:
            is_telling = not (is_titled or token.gap & (Gap.STOP | Gap.DASH | Gap.QUOTE))
            for piece in _pieces(token, cells):
                word, is_capital = letters_of(piece), piece[0].was_upper
                if len(word) < 2 or piece[0].kind != Kind.LETTER:
                    continue
                entry = entry_of(word) or _korean(word) or usual_entry(word)
                is_name = entry.is_name and (is_capital or not has_capitals)
                is_name |= is_capital and is_telling
                may_be_name = is_capital or word >= _CASELESS
                yield Word(word[: entry.stem], entry.rarity, is_name, may_be_name)


def _pieces(token: Token, cells: list[Cell]) -> list[list[Cell]]:
    """The words of #BostonMarathon, and the name in "Boston's" or "l'Italie". "Didn't" is known."""
    whole = cells[token.start : token.end]
    if token.role != Role.TAG and entry_of(letters_of(whole)):
        return [whole]
    pieces: list[list[Cell]] = [[]]
    for cell in whole:
        if cell.kind > Kind.SYLLABLE:
            pieces.append([])
        elif (
            token.role == Role.TAG
            and cell.was_upper
            and pieces[-1]
            and not pieces[-1][-1].was_upper
        ):
            pieces.append([cell])
        else:
            pieces[-1].append(cell)
    return [piece for piece in pieces if piece]


def _korean(word: str) -> Entry | None:
    """Its particles are joined to its words, and are not in the table."""
    if not "가" <= word[0] <= "힣":
        return None
    known = (entry_of(word[:end]) for end in range(min(len(word) - 1, LONGEST_STEM), 1, -1))
    return next(filter(None, known), Entry(RAREST, 2, True))


def _unspaced(tokens: list[Token], cells: list[Cell]) -> Iterator[Word]:
    """Takes the longest known word at each place."""
    letters, at, loose = [letters_of(cells[t.start : t.end]) for t in tokens], 0, 0
    while at < len(tokens):
        end = at + 1
        while end < min(at + LONGEST_COMPOUND, len(tokens)) and _touches(tokens, end):
            end += 1
        while not (entry := entry_of(word := "".join(letters[at:end]))) and end > at + 1:
            end -= 1
        if end > at + 1 and entry:
            yield Word(word, entry.rarity, entry.rarity == RAREST, True)
        is_loose = end == at + 1 and (not entry or entry.rarity >= _LEAST_RARITY)
        goes_on = _touches(tokens, at) and tokens[at - 1].weight == tokens[at].weight
        loose, (size, rarity) = (loose * goes_on + 1) * is_loose, _GRAMS[tokens[at].weight]
        if loose >= size:
            yield Word("".join(letters[end - size : end]), rarity, size == 2, True)
        at = end


def _touches(tokens: list[Token], at: int) -> bool:
    return at > 0 and tokens[at].start == tokens[at - 1].end
