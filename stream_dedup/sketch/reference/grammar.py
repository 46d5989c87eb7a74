"""What the tokenisers of all recipes share: names, links, emoji and the marks of a repost.

Released hashes depend on it, so it never changes.
"""

import re

from stream_dedup.sketch.reference.folding import Cell
from stream_dedup.sketch.unicode import Kind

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
ALNUM = "[A-Za-z0-9Ⓛ]"
SCHEME = "(?i:https?://)"
_HOST_AND_PATH = (  # such as "bit.ly/x", but not "Node.js/React"
    r"(?=[A-Za-z0-9.-]{0,64}/)[A-Za-z0-9][A-Za-z0-9.-]*\.(?!js/)[a-z]{2,6}/[A-Za-z0-9]"
)
_IN_NAME = "[A-Za-z0-9_ⓁⓂⒾⓈ]"
_NAME = f"(?>(?!{SCHEME}){_IN_NAME})"
_ASCII_NAME = f"(?:(?!{SCHEME})[A-Za-z0-9_])"
_HANDLE = f"@{_ASCII_NAME}(?:[.@]?{_ASCII_NAME})*"
MENTION = f"@{_NAME}(?:{_NAME}|[.@]{_ASCII_NAME})*"
# One that the rule for words would split. After a name, "#" may close Weibo's "#topic#".
LONG_HASHTAG = rf"(?:(?<!{_IN_NAME})\#|\#(?={_NAME}*+\#))(?={_NAME}*?[_ⒾⓈ]){_NAME}+"
BYLINE = "@[A-Za-z0-9ⓁⓂⒾⓈ_.@-]{1,64}[ ]?:(?!//)"
MARKER = rf"(?i:rt|mt|qt|ht|h/t|via):?[ ]{{0,3}}(?:{BYLINE}|{_HANDLE})"
QUOTE = f'(?://|")[ ]{{0,3}}{BYLINE}'
LINK = rf"(?={SCHEME}|(?i:www\.)|{_HOST_AND_PATH})[!\#-;=?-~ⓁⓂ]+"
# Keeps "don't", "1,200" and "3.5" whole, and stops where a link is glued on.
REST_OF_WORD = rf"(?:(?!{SCHEME}){ALNUM}|Ⓜ|'(?={ALNUM})|(?<=[0-9])[.,](?=[0-9]))*"
MINUS = "(?<![^ (])-(?=[0-9])"
EMOJI = r"ⒻⒻ?|[Ⓔ$]Ⓣ*(?:Ⓙ[Ⓔ$]Ⓣ*)*|\[Ⓘ{1,4}\]"

# "RT" without a name, or what Weibo writes for a repost without a comment.
_OPENING = re.compile(rf"[ ]{{0,3}}(?!{MARKER})(?i:rt)(?=[ :])", re.ASCII)
WEIBO_REPOST = re.compile("转发微博|轉發微博")
_WEIBO_OPENING = re.compile(f"[ ]{{0,3}}(?:{WEIBO_REPOST.pattern})")


class Spellings:
    """A text three ways, with a character for each cell."""

    def __init__(self, cells: list[Cell]) -> None:
        self.folded = "".join(" " if cell.kind == Kind.SPACE else cell.character for cell in cells)
        self.cased = "".join(
            c.upper() if cell.was_upper and c.isascii() else c
            for c, cell in zip(self.folded, cells, strict=True)
        )
        self.shapes = "".join(
            c if c.isascii() else _STAND_INS[cell.kind]
            for c, cell in zip(self.cased, cells, strict=True)
        )

    @property
    def opening_length(self) -> int:
        opening = _OPENING.match(self.shapes) or _WEIBO_OPENING.match(self.folded)
        return opening.end() if opening else 0
