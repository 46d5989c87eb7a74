"""Cells to tokens."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

from stream_dedup.sketch.reference import grammar
from stream_dedup.sketch.reference.folding import Cell

# The first three are prose. A tag is a mention or a hashtag.
TokenKind = Literal["word", "ideograph", "syllable", "emoji", "tag", "link"]

_GRAMMAR = re.compile(
    rf"""
      (?P<marker> {grammar.MARKER} )
    | (?P<quote> {grammar.QUOTE} )
    | (?P<link> {grammar.LINK} )
    | (?P<word> (?:{grammar.ALNUM}|{grammar.MINUS}) {grammar.REST_OF_WORD} )
    | (?P<ideograph> ⒾⓂ* )
    | (?P<syllable> ⓈⓂ* )
    | (?P<tag> {grammar.MENTION} | {grammar.LONG_HASHTAG} )
    | (?P<emoji> {grammar.EMOJI} )
    | (?P<ellipsis> \.{{3,}} )
    """,
    re.VERBOSE | re.ASCII,
)
_TOUCHING = re.compile(r"[^ A-Za-z0-9$Ⓐ-ⓄⓆ-Ⓩ]{0,3}")  # a little punctuation at most

_TRACKING = re.compile(
    r"utm_|(?:fbclid|gclid|dclid|msclkid|yclid|igshid|igsh|mc_cid|mc_eid|ref_src|ref_url|si)=",
    re.IGNORECASE | re.ASCII,
)
_LINK_PARTS = re.compile(r"([^/?#]*)([^?#]*)\??([^#]*)(.*)")


class Token(NamedTuple):
    text: str
    kind: TokenKind
    is_number: bool


@dataclass
class Scan:
    tokens: list[Token] = field(default_factory=list)
    attributed: bool = False  # had a marker such as "RT @name:"
    trails_off: bool = False  # only links follow the last ellipsis
    touched: int | None = None  # the token that this ellipsis touches


def scan(cells: list[Cell]) -> Scan:
    text = grammar.Spellings(cells)
    folded, cased, shapes, end = text.folded, text.cased, text.shapes, text.opening_length
    result, last_end = Scan(attributed=end > 0), None
    while match := _GRAMMAR.search(shapes, end):
        start, end = match.span()
        if match.lastgroup in ("marker", "quote"):
            result.attributed = True
            if match.lastgroup == "quote" and (repost := grammar.WEIBO_REPOST.match(folded, end)):
                end = repost.end()
        elif match.lastgroup == "ellipsis":
            touches = last_end is not None and _TOUCHING.fullmatch(shapes, last_end, start)
            result.trails_off, result.touched = True, len(result.tokens) - 1 if touches else None
        elif match.lastgroup == "link":
            if match[0].endswith("..."):
                result.trails_off, result.touched = True, len(result.tokens)
            result.tokens.append(Token(_tidy_link(cased[start:end]), "link", False))
            last_end = end
        else:
            is_hashtag = shapes[start - 1 : start] == "#" and match.lastgroup == "word"
            kind = "tag" if is_hashtag else cast(TokenKind, match.lastgroup)
            is_name = shapes[start] == "@" and not shapes[start + 1].isdecimal()
            is_number = not is_name and any(cell.is_flagged for cell in cells[start:end])
            result.tokens.append(Token(folded[start:end].replace("'", ""), kind, is_number))
            result.trails_off, last_end = False, end
    return result


def _tidy_link(link: str) -> str:
    """Links to one target become equal. All but the host keeps its case."""
    link = re.sub(rf"(?a)^{grammar.SCHEME}?(?i:www\.)?", "", link).rstrip(".,;:!?)]}'")
    host, path, query, fragment = cast(re.Match[str], _LINK_PARTS.match(link)).groups()
    kept = "&".join(part for part in query.split("&") if part and not _TRACKING.match(part))
    host = re.sub("[A-Z]+", lambda letters: letters[0].lower(), host)
    return host + path.rstrip("/") + ("?" + kept if kept else "") + fragment
