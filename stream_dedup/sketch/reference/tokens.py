"""Cells to tokens, each with its role and with the punctuation before it."""

import re
from dataclasses import dataclass, field
from enum import IntFlag

from stream_dedup.sketch import lexicon
from stream_dedup.sketch.lexicon import Use
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.sketch.reference import grammar
from stream_dedup.sketch.reference.folding import Cell
from stream_dedup.sketch.reference.hashing import hash_text
from stream_dedup.sketch.reference.links import read_link
from stream_dedup.sketch.unicode import ACCENTS, Kind
from stream_dedup.sketch.wording import WORD, Role, print_of

_WEIGHTS = {"ideograph": 3, "syllable": 2}

_ENDS = f"(?!{grammar.ALNUM}|Ⓜ)"
_AT_AMOUNT = "@[0-9][0-9.]*+(?>(?i:am|pm))?+(?![A-Za-z0-9_ⓁⓂⒾⓈ])"  # "@12.50" and "@5pm" name nobody
_GRAMMAR = re.compile(
    rf"""
      (?P<marker> {grammar.MARKER} )
    | (?P<quote> {grammar.QUOTE} )
    | (?P<link> {grammar.LINK} )
    | (?P<number> (?:{grammar.MINUS})? [0-9] (?:[.,]?[0-9])* ) (?:(?i:st|nd|rd|th){_ENDS})?
    | (?P<word> {grammar.ALNUM} {grammar.REST_OF_WORD} (?:(?:\+\+?+|\#){_ENDS}(?![ⒾⓈ]))? )
    | (?P<ideograph> ⒾⓂ* )
    | (?P<syllable> ⓈⓂ* )
    | (?P<tag> (?!{_AT_AMOUNT}) {grammar.MENTION} | {grammar.LONG_HASHTAG} )
    | (?P<emoji> {grammar.EMOJI.replace("$", "$%")} )
    | (?P<comparison> (?<![-=<>]) (?:[<>]=?+|!=)
                      (?: (?=[ ]?[-$]?[0-9]) (?!3(?![0-9.,]?[0-9]|[ ]?[a-z%]))
                        | (?<=[ ][<>])(?=[ ]) ) )
    | (?P<ellipsis> \.{{3,}} )
    | (?P<other> . )
    """,
    re.VERBOSE | re.ASCII,
)
_ARABIC = re.compile("[\u0600-\u06ff]")
_THOUSANDS = re.compile(",(?=[0-9]{3}(?![0-9]))")
_UNSPELLED = dict.fromkeys([ord("'"), ord(" "), *ACCENTS])


class Gap(IntFlag):
    """What lies between two tokens. A comma is nothing."""

    NONE = 0
    PAUSE = 1  # a bracket, a quotation mark, a link or an emoji
    DASH = 2  # or a colon or a bar, as around a publisher's name
    STOP = 4  # the end of a sentence
    QUOTE = 8  # a marker such as "RT @name", after which the words are another's
    LINE = 16  # a new line, which is a stop if a capital follows


@dataclass
class Token:
    text: str
    hash: int
    role: Role
    weight: int = WORD
    gap: Gap = Gap.NONE
    print: int = 0
    accents: int = 0  # a sum that tells the tones of one word apart, or 0
    is_capital: bool = False
    use: Role | Use | None = None  # in the lexicon
    is_mention: bool = False
    is_figure: bool = False  # a number, or a hashtag with one
    is_weak: bool = False  # a link that is shortened or cut, and so may differ from copy to copy
    is_aside: bool = False
    start: int = 0  # among the cells
    end: int = 0

    @property
    def prose(self) -> int:
        return self.weight if self.role < Role.SIGN or self.role == Role.SMALL else 0


@dataclass
class Scan:
    tokens: list[Token] = field(default_factory=list)
    is_attributed: bool = False
    ellipsis: int | None = None  # how many tokens precede one that only links and tags follow


def scan(cells: list[Cell], recipe: Recipe) -> Scan:
    text = grammar.Spellings(cells)
    at, gap = text.opening_length, Gap.STOP
    result = Scan(is_attributed=at > 0)
    while match := _GRAMMAR.match(text.shapes, at):
        kind, start, at = str(match.lastgroup), at, match.end()
        if kind in ("marker", "quote"):
            result.is_attributed = True
            gap |= Gap.PAUSE if text.folded[start] in "vh" else Gap.QUOTE  # "via" and "h/t"
            if kind == "quote" and (repost := grammar.WEIBO_REPOST.match(text.folded, at)):
                at = repost.end()
        elif kind == "ellipsis":
            result.ellipsis, gap = len(result.tokens), gap | Gap.PAUSE
        elif kind == "other":
            gap |= _gap_at(cells, text.shapes, start)
        else:
            end = match.end(kind)
            if kind == "word":
                at = end = _with_affix(text, start, end, recipe.version)
            token = _token(kind, cells, text, start, end, recipe)
            token.start, token.end = start, end
            is_new_sentence = Gap.LINE in gap and token.is_capital
            after = Gap.PAUSE if token.role in (Role.LINK, Role.EMOJI) else Gap.NONE
            token.gap, gap = gap & ~Gap.LINE | Gap.STOP * is_new_sentence | after, after
            result.tokens.append(token)
            result.is_attributed |= token.is_mention and text.shapes.startswith(":", at)
            if token.role not in (Role.LINK, Role.TAG):
                result.ellipsis = None
            elif kind == "link" and match[0].endswith("..."):
                result.ellipsis = len(result.tokens)
    return result


def _with_affix(text: grammar.Spellings, start: int, end: int, version: int) -> int:
    """The end of a word in Arabic script, past a space that only parts an affix from its stem."""
    if not (_ARABIC.match(text.folded, start) and _ARABIC.match(text.folded, end + 1)):
        return end
    following = _GRAMMAR.match(text.shapes, end + 1)
    if text.shapes[end] != " " or not following or following.lastgroup != "word":
        return end
    words = text.folded[start:end], text.folded[end + 1 : following.end()]
    first, second = (lexicon.use_of(word, version) for word in words)
    return following.end() if first == Use.PREFIX or second == Use.SUFFIX else end


def _gap_at(cells: list[Cell], shapes: str, at: int) -> Gap:
    cell = cells[at]
    if cell.kind != Kind.PUNCTUATION:
        return Gap.LINE if cell.character == "\n" else Gap.NONE
    is_inside_word = at > 0 and re.fullmatch("[A-Za-z0-9ⓁⓂⒾⓈ]{2}", shapes[at - 1 : at + 2 : 2])
    if cell.character in ",'&/_#@+、" or (is_inside_word and cell.character in ".-"):
        return Gap.NONE
    return Gap.STOP if cell.is_flagged else Gap.DASH if cell.character in "-|:" else Gap.PAUSE


def _token(
    kind: str, cells: list[Cell], text: grammar.Spellings, start: int, end: int, recipe: Recipe
) -> Token:
    seed, version = recipe.hash_seed, recipe.version
    if kind == "link":
        link = read_link(text.cased[start:end], version)
        is_weak = link.is_weak or text.cased.endswith("...", start, end)
        return Token(str(link), link.hashed(seed), Role.LINK, is_weak=is_weak)
    first, before = cells[start], text.shapes[start - 1] if start else ""
    spelled = written = _THOUSANDS.sub("", text.folded[start:end]).translate(_UNSPELLED)
    marks = [ord(cell.character) for cell in cells[start:end] if ord(cell.character) in ACCENTS]
    use = lexicon.use_of(spelled, version) if kind not in ("tag", "emoji") else None
    has_digit = any(cell.is_flagged for cell in cells[start:end] if cell.kind < Kind.SYMBOL)
    role = _role(kind, first, has_digit=has_digit)
    if use == Use.SCALE and before.isdecimal():
        use = Role.NUMBER
    if kind == "word" and before == "#" and use != Role.CORRECTION:
        role = Role.TAG
    elif (known := lexicon.role_of(use)) and not (use == Role.SMALL and marks):
        role, spelled = known, lexicon.entries(version)[spelled].canonical
    hashed = hash_text(spelled, seed)
    return Token(
        written,
        hashed,
        role,
        _WEIGHTS.get(kind, WORD),
        print=print_of(spelled, hashed, is_number=role == Role.NUMBER),
        accents=sum((mark - ACCENTS[0]) % 31 + 1 for mark in marks),
        is_capital=first.was_upper,
        use=use,
        is_mention=first.character == "@",
        is_figure=role == Role.NUMBER or (has_digit and first.character != "@"),
    )


def _role(kind: str, first: Cell, *, has_digit: bool) -> Role:
    if kind == "tag":
        return Role.TAG
    if kind in ("emoji", "comparison"):
        return Role.SIGN if kind == "comparison" or first.is_flagged else Role.EMOJI
    return Role.NUMBER if has_digit else Role.CHARACTER if kind in _WEIGHTS else Role.WORD
