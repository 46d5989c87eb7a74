"""Cells to tokens."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast

from stream_dedup.sketch.reference.folding import Cell
from stream_dedup.sketch.unicode import Kind

# The first three are prose. A tag is a mention or a hashtag.
TokenKind = Literal["word", "ideograph", "syllable", "emoji", "tag", "link"]

# The grammar sees ASCII as it is, and any other character as the circled initial of its kind.
_STAND_INS = {
    Kind.LETTER: "Ⓛ",
    Kind.MARK: "Ⓜ",
    Kind.IDEOGRAPH: "Ⓘ",
    Kind.SYLLABLE: "Ⓢ",
    Kind.SYMBOL: "Ⓔ",
    Kind.FLAG_HALF: "Ⓕ",
    Kind.PUNCTUATION: "Ⓟ",
    Kind.MODIFIER: "Ⓣ",
    Kind.JOINER: "Ⓙ",
}
_ALNUM = "[A-Za-z0-9Ⓛ]"
_SCHEME = "(?i:https?://)"
_HOST_AND_PATH = (  # such as "bit.ly/x", but not "Node.js/React"
    r"(?=[A-Za-z0-9.-]{0,64}/)[A-Za-z0-9][A-Za-z0-9.-]*\.(?!js/)[a-z]{2,6}/[A-Za-z0-9]"
)
_IN_NAME = "[A-Za-z0-9_ⓁⓂⒾⓈ]"
_NAME = f"(?:(?!{_SCHEME}){_IN_NAME})"
_ASCII_NAME = f"(?:(?!{_SCHEME})[A-Za-z0-9_])"
_HANDLE = f"@{_ASCII_NAME}(?:[.@]?{_ASCII_NAME})*"
_MENTION = f"@{_NAME}(?:{_NAME}|[.@]{_ASCII_NAME})*"
# One that the rule for words would split. After a name, "#" may close Weibo's "#topic#".
_LONG_HASHTAG = rf"(?:(?<!{_IN_NAME})\#|\#(?={_NAME}*+\#))(?={_NAME}*?[_ⒾⓈ]){_NAME}+"
_BYLINE = "@[A-Za-z0-9ⓁⓂⒾⓈ_.@-]{1,64}[ ]?:(?!//)"
_MARKER = rf"(?i:rt|mt|qt|ht|h/t|via):?[ ]{{0,3}}(?:{_BYLINE}|{_HANDLE})"
_GRAMMAR = re.compile(
    rf"""
      (?P<marker> {_MARKER} )
    | (?P<quote> (?://|")[ ]{{0,3}}{_BYLINE} )
    | (?P<link> (?={_SCHEME}|(?i:www\.)|{_HOST_AND_PATH}) [!\#-;=?-~ⓁⓂ]+ )
    | (?P<word> (?:{_ALNUM}|(?<![^ (])-(?=[0-9]))
                (?:(?!{_SCHEME}){_ALNUM} | Ⓜ | '(?={_ALNUM}) | (?<=[0-9])[.,](?=[0-9]))* )
    | (?P<ideograph> ⒾⓂ* )
    | (?P<syllable> ⓈⓂ* )
    | (?P<tag> {_MENTION} | {_LONG_HASHTAG} )
    | (?P<emoji> ⒻⒻ? | [Ⓔ$]Ⓣ*(?:Ⓙ[Ⓔ$]Ⓣ*)* | \[Ⓘ{{1,4}}\] )
    | (?P<ellipsis> \.{{3,}} )
    """,
    re.VERBOSE | re.ASCII,
)
# "RT" without a name, or what Weibo writes for a repost without a comment.
_OPENING = re.compile(rf"[ ]{{0,3}}(?!{_MARKER})(?i:rt)(?=[ :])", re.ASCII)
_WEIBO_REPOST = re.compile("转发微博|轉發微博")
_WEIBO_OPENING = re.compile(f"[ ]{{0,3}}(?:{_WEIBO_REPOST.pattern})")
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
    folded = "".join(" " if cell.kind == Kind.SPACE else cell.character for cell in cells)
    cased = "".join(
        c.upper() if cell.was_upper else c for c, cell in zip(folded, cells, strict=True)
    )
    shapes = "".join(
        c if c.isascii() else _STAND_INS[cell.kind] for c, cell in zip(cased, cells, strict=True)
    )
    opening = _OPENING.match(shapes) or _WEIBO_OPENING.match(folded)
    result, last_end = Scan(attributed=bool(opening)), None
    end = opening.end() if opening else 0
    while match := _GRAMMAR.search(shapes, end):
        start, end = match.span()
        if match.lastgroup in ("marker", "quote"):
            result.attributed = True
            if match.lastgroup == "quote" and (repost := _WEIBO_REPOST.match(folded, end)):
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
            is_number = not is_name and any(cell.is_numeric for cell in cells[start:end])
            result.tokens.append(Token(folded[start:end].replace("'", ""), kind, is_number))
            result.trails_off, last_end = False, end
    return result


def _tidy_link(link: str) -> str:
    """Links to one target become equal. All but the host keeps its case."""
    link = re.sub(rf"(?a)^{_SCHEME}?(?i:www\.)?", "", link).rstrip(".,;:!?)]}'")
    host, path, query, fragment = cast(re.Match[str], _LINK_PARTS.match(link)).groups()
    kept = "&".join(part for part in query.split("&") if part and not _TRACKING.match(part))
    host = re.sub("[A-Z]+", lambda letters: letters[0].lower(), host)
    return host + path.rstrip("/") + ("?" + kept if kept else "") + fragment
