"""A message as the rule sees it: its words, with what stands between them, and its links.

They come from its text, as the newest recipe reads it. Without a text they come from the stored
wording, whose prints can vouch for equality and for nothing else.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntFlag
from functools import reduce
from itertools import pairwise
from operator import or_
from typing import NamedTuple

from msgspec.structs import replace

from stream_dedup.engine import glossary
from stream_dedup.engine.glossary import Kind
from stream_dedup.sketch import unicode, wording
from stream_dedup.sketch.recipe import RECIPE_VERSION, Recipe
from stream_dedup.sketch.reference.folding import Cell
from stream_dedup.sketch.reference.grammar import Spellings
from stream_dedup.sketch.reference.hashing import MASK
from stream_dedup.sketch.reference.post import SHORT_POST, with_fragment
from stream_dedup.sketch.reference.shingles import cells_of
from stream_dedup.sketch.reference.tokens import Gap, Token, scan
from stream_dedup.sketch.wording import WORD, Mark, Print, Role, Trait

_QUESTION = re.compile(r"(?<![ ?])\?|(?<!\?)\?(?!\?)")  # " ??" is what a lost emoji leaves
_SMILEY = re.compile(r"[:;=]'?-?(?:\)|\((?=[ \n(]|\Z))")
_MARKS = {"?": Kind.HEDGE, ":)": Kind.STATUS, ":(": Kind.STATUS}
_MARKED = re.compile(r"(?:[ ($]\.|[0-9]/)[0-9]|..[A-D]{1,3}-[ .,)]")
_ANCHOR = re.compile(r"[^#]*#(\w[\w-]*+)(?!=)", re.ASCII)
_SLUG = re.compile(r"[A-Z]{5,}-(?:[A-Z][a-z]|[^\0-\x7f])")  # as in "FOREX-Dollar falls"
_LONGEST_WORD = 64  # letters; a longer one is only ever equal
_FEW_WRAPS = 3  # lines that break within a sentence
_LONGEST_ENDING = 12
_MOST_LINKS = 256  # the last stands for the rest too
_LONGEST_PHRASE = 4  # characters that make one word of the glossary


class Break(IntFlag):
    """What stands before a word. The first four are the scanner's."""

    NONE = 0
    PAUSE = Gap.PAUSE
    DASH = Gap.DASH
    STOP = Gap.STOP
    QUOTE = Gap.QUOTE
    LINE = Gap.LINE
    COMMA = 32
    BRACKET = 64
    PERIOD = 128  # a stop that is written, and not just a capital on a new line


SENTENCE = Break.STOP | Break.LINE | Break.QUOTE
SHORTEST_PAGE = 40  # words
CASELESS = "\u0590"  # Hebrew, and the scripts after it
ORNAMENTS = (Role.SIGN, Role.TAG, Role.EMOJI)
_ANY_BREAK = Break.DASH | Break.STOP | Break.PERIOD  # a wording does not say which
_BREAKS = {
    "\n": Break.LINE,
    ",": Break.COMMA,
    **dict.fromkeys("()[]<>【】", Break.BRACKET),
    **dict.fromkeys(".!?", Break.PERIOD),
}


@dataclass
class Word:
    key: int  # equal for equal words, accents aside
    role: int
    before: Break
    kind: Kind
    letters: str = ""
    written: str = ""
    accents: int = 0
    weight: int = WORD
    is_capital: bool = False
    is_upper: bool = False
    is_mention: bool = False
    cells: tuple[int, int] = (0, 0)  # where it starts and ends; a link or a mark has no length

    @property
    def says_something(self) -> bool:
        """The letters before a cut do not, unless they are digits."""
        if self.role == Role.FRAGMENT:
            return "0" <= self.letters < ":"
        return self.role not in ORNAMENTS and Kind.FILLER not in self.kind


class Link(NamedTuple):
    key: int
    anchor: str = ""
    written: str = ""
    start: int = 0


@dataclass(eq=False)
class Reading:
    words: list[Word] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)  # the full ones
    figures: list[Word] = field(default_factory=list)
    sentences: list[int] = field(default_factory=list)  # of a longer text's wording
    end: Break = Break.STOP  # what follows the last word
    has_words: bool = True  # the wording of a long text has none
    is_short: bool = False
    is_cut: bool = False
    is_attributed: bool = False

    @property
    def accented(self) -> int:
        return sum(word.accents > 0 for word in self.words)

    @property
    def capitals(self) -> int:
        return sum(word.is_capital for word in self.words)

    @property
    def has_lines(self) -> bool:
        return any(Break.LINE in word.before for word in self.words[1:])

    @property
    def prose(self) -> int:
        return sum(word.weight for word in self.words if word.role not in ORNAMENTS)

    def add(self, word: Word) -> None:
        """A sign beside a number is a part of it."""
        last = self.words[-1] if self.words else word
        if {last.role, word.role} == {Role.SIGN, Role.NUMBER} and last.weight and not word.before:
            last.role = word.role = Role.NUMBER
        self.words.append(word)

    def before(self, at: int) -> Break:
        return self.words[at].before if at < len(self.words) else self.end


def read_text(text: str, recipe: Recipe) -> Reading:
    recipe = replace(recipe, version=RECIPE_VERSION)
    found = scan(cells := cells_of(text, recipe), recipe)
    (tokens, is_cut), spelled = with_fragment(found), Spellings(cells)
    is_short = sum(token.prose for token in tokens) < SHORT_POST and not is_cut
    result = Reading(is_short=is_short, is_cut=is_cut, is_attributed=found.is_attributed)
    # A whole web page has links that differ from one visit to the next.
    lists_links = recipe.match_links or not recipe.keep_links
    are_links_words = is_short or (recipe.keep_links and len(tokens) < SHORTEST_PAGE)
    waiting = Break.NONE  # it passes over the tokens that are left out
    for last, token in pairwise([None, *tokens, None]):
        between = "".join(
            map(_plain, cells[last.end if last else 0 : token.start if token else None])
        )
        if last and last.role != Role.LINK:
            result.words += _marks_in(between + "x" * bool(token), last.end)
        waiting |= (
            _breaks_in(between, last)
            if token is None or spelled.folded[last.end if last else 0 : token.start] != "."
            else Break.NONE
        )
        if token is None:
            break
        written = spelled.cased[token.start : token.end]
        waiting |= Break(token.gap)
        if last and between == "-" and _SLUG.match(spelled.shapes, last.start):
            waiting |= Break.DASH
        if between in ("-", "_") and token.weight < WORD and last:
            waiting |= Break.DASH  # as in "标题_新浪网"
        result.is_attributed |= Break.QUOTE in waiting
        if token.role == Role.LINK and not token.is_weak and lists_links:
            anchor = _ANCHOR.match(spelled.folded, token.start, token.end)
            result.links.append(Link(token.hash, anchor[1] if anchor else "", written, token.start))
        if (are_links_words or token.role != Role.LINK) and not token.is_aside:
            result.add(_word(token, written, waiting))
            result.words[-1].key ^= _has_lost_mark(spelled.shapes, token)
            result.figures += result.words[-1:] * token.is_figure
            waiting = Break.NONE
    result.end = waiting | Break.STOP
    while len(result.links) > _MOST_LINKS:
        extra, kept = result.links.pop(), result.links[_MOST_LINKS - 1]
        result.links[_MOST_LINKS - 1] = kept._replace(key=kept.key + extra.key & MASK)
    _unwrap(result.words)
    _find_phrases(result.words)
    _find_initials(result.words)
    return result


def read_wording(items: Sequence[int], seed: int) -> Reading:
    def listed(*roles: int) -> list[int]:
        return [item for item in items if item >> wording.ROLE_SHIFT in roles]

    traits = Trait(sum(listed(Role.HEADING)[:1]) & sum(Trait))
    result = Reading(
        links=[Link(item) for item in listed(Role.LINK)],
        figures=[Word(item, Role.NUMBER, Break.NONE, Kind.NONE) for item in listed(Role.FIGURE)],
        sentences=listed(Role.SENTENCE, Role.NOTICE),
        end=_ANY_BREAK,
        has_words=Trait.HAS_WORDS in traits,
        is_short=Trait.IS_SHORT in traits,
        is_cut=Trait.IS_CUT in traits,
        is_attributed=Trait.IS_ATTRIBUTED in traits,
    )
    follows_aside = False
    for item in listed(*range(Role.LINK)):
        role, key = item >> wording.ROLE_SHIFT, item % 2**wording.PRINT_BITS
        is_aside, is_capital = bool(item & Mark.ASIDE), bool(item & Mark.CAPITAL)
        before = _ANY_BREAK * bool(item & Mark.OPENS)
        before |= Break.QUOTE * (follows_aside and not is_aside and result.is_attributed)
        kind = glossary.kinds_by_print(seed).get(key, Kind.NONE) | _kind_of_role(role)
        if is_aside and role == Role.SMALL:
            kind |= Kind.PUBLISHER
        if is_capital and not before and Print.of(key).length <= 2:
            kind &= ~Kind.FILLER
        if not (is_aside and role == Role.FRAGMENT):
            weight = WORD // 2 if role == Role.CHARACTER else WORD
            word = Word(key, role, Break(before), kind, weight=weight, is_capital=is_capital)
            result.add(word)
        follows_aside = is_aside
    return result


def _marks_in(between: str, at: int) -> list[Word]:
    """A question mark and a smiley are words."""
    words = []
    for found in filter(None, [_QUESTION.search(between), _SMILEY.search(between)]):
        mark, cells = ":" * (found[0] != "?") + found[0][-1], (at + found.start(),) * 2
        kind = _MARKS[mark]
        words.append(
            Word(ord(mark[-1]), Role.SIGN, Break.NONE, kind, "", mark, weight=0, cells=cells)
        )
    return words


def _has_lost_mark(shapes: str, token: Token) -> bool:
    """Normalising drops the marks of ".5", "1/2" and "AA-", which make other values."""
    around = (
        shapes[max(token.start - 2, 0) : token.start].rjust(2) + shapes[token.start : token.end + 2]
    )
    return bool(_MARKED.match(around + "  "))


def _plain(cell: Cell) -> str:
    """Spaces and stops of other scripts, as ASCII has them."""
    if cell.kind == unicode.Kind.SPACE:
        return cell.character if cell.character == "\n" else " "
    if cell.kind == unicode.Kind.PUNCTUATION and cell.is_flagged and not cell.character.isascii():
        return "?" if cell.character == "؟" else "."
    return cell.character


def _breaks_in(between: str, last: Token | None) -> Break:
    is_byline = last and last.is_mention and between.lstrip(" )").startswith(":")
    found = Break(Break.QUOTE * bool(is_byline) | Break.PAUSE * ("..." in between))
    return reduce(or_, (_BREAKS.get(character, Break.NONE) for character in between), found)


def _unwrap(words: list[Word]) -> None:
    """A wire or an e-mail breaks its lines at any word. Its first line may still be a title."""
    starts = [word for word in words if Break.LINE in word.before]
    wraps = sum(
        word.before & ~Break.COMMA == Break.LINE and ":" < word.letters < CASELESS
        for word in starts
    )
    if wraps >= _FEW_WRAPS and 3 * wraps > len(starts):
        for word in starts[1:]:
            word.before &= ~(Break.NONE if Break.PERIOD in word.before else Break.LINE | Break.STOP)


def _word(token: Token, written: str, before: Break) -> Word:
    letters = "" if token.role == Role.LINK or len(token.text) > _LONGEST_WORD else token.text
    kind, is_upper = (
        _kind_of(letters) | _kind_of_role(token.role),
        bool(re.fullmatch("[A-Z]+", written)),
    )
    cells = token.start, token.start if token.role == Role.LINK else token.end
    flags = token.is_capital, is_upper, token.is_mention, cells
    return Word(
        token.hash, token.role, before, kind, letters, written, token.accents, token.weight, *flags
    )


def _kind_of(letters: str) -> Kind:
    endings = (f"-{letters[-n:]}" for n in range(min(len(letters) - 2, _LONGEST_ENDING), 1, -1))
    known = glossary.entries()
    return next((known[each][0] for each in (letters, *endings) if each in known), Kind.NONE)


def _kind_of_role(role: int) -> Kind:
    return Kind(Kind.HEDGE * (role == Role.NEGATION) | Kind.STATUS * (role == Role.CORRECTION))


def _find_phrases(words: list[Word]) -> None:
    """Several tokens may make one word of the glossary, as in a script without spaces."""
    for start in range(len(words)):
        for end in range(start + 2, min(start + _LONGEST_PHRASE, len(words)) + 1):
            phrase = words[start:end]
            if (
                not all(word.letters for word in phrase)
                or phrase[-1].before
                or sum(word.weight for word in phrase) > 2 * WORD
            ):
                break
            kind, _ = glossary.entries().get("".join(w.letters for w in phrase), (Kind.NONE, ""))
            for word in phrase if kind & ~Kind.SAME else ():
                word.kind = kind | word.kind * (word.weight < WORD)


def _find_initials(words: list[Word]) -> None:
    """There is no article in "Plan A" or "the UN", unless the whole text is in capitals."""
    for at, word in enumerate(words):
        is_initial = word.is_upper and (
            len(word.letters) == 2 or (len(word.letters) == 1 and not word.before)
        )
        if is_initial and not (at and words[at - 1].is_upper):
            word.kind &= ~Kind.FILLER
