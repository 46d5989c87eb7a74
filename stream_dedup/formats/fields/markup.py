"""The text that a reader of some HTML sees."""

import re
from collections.abc import Iterable, Iterator

from stream_dedup.sketch.pieces import PIECE, pieces

# Building an HTML tree takes time quadratic in its depth, and in one tag's attributes. Within
# these bounds that is a few milliseconds; past them the tags are cut out with no tree.
_MOST_TAGS = 500
_LONGEST_PARSED = 20_000  # characters

_UNSEEN = ("script", "style", "template", "title")
# These part words. Others must not: Mastodon splits links and hashtags over several spans.
_BLOCK_START = re.compile(
    r"<(?=/?(?:p|br|hr|div|li|[uod]l|d[dt]|h[1-6]|t[rdh]|table|pre|blockquote|figcaption"
    r"|section|article|aside|header|footer|nav|main|option|summary)[\s/>])",
    re.IGNORECASE,
)
# Every branch matches to the end of the text if it must, so no part is scanned twice.
MARKUP = re.compile(
    rf"<!--.*?(?:-->|\Z)|<({'|'.join(_UNSEEN)})[\s/>].*?(?:</\1[^>]*>?|\Z)"
    r"""|<[a-z/!?](?>=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^>])*+>?""",
    re.IGNORECASE | re.DOTALL,
)
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_OVERLONG_REFERENCE = re.compile(r"&#[0-9]{100,};?")  # int() refuses thousands of digits
_TAG_START, _REFERENCE_START = re.compile(b"<"), re.compile(b"&")


def html_to_text(markup: str) -> str:
    """Takes time linear in the length. Runs of white space become one space."""
    if "<" not in markup and "&" not in markup:
        return _single_spaced(markup)
    markup, spaced = without_cdata(markup), bytearray()
    for piece in pieces(markup.encode(errors="replace"), _TAG_START):
        spaced += _BLOCK_START.sub(" <", piece.decode()).encode()
    if len(markup) <= _LONGEST_PARSED:
        markup = spaced.decode()
        if len(markup) <= _LONGEST_PARSED and markup.count("<") <= _MOST_TAGS:
            return _single_spaced(_parsed(markup))
    # Each step lets go of the string before it, which may take four bytes a character.
    bare = _joined(_between_tags(spaced.decode()))
    return _single_spaced(_joined(_unescaped(bare)).decode())


def without_cdata(markup: str) -> str:
    """A feed's XML wraps HTML in this, and an HTML parser would take it for a comment."""
    return _CDATA.sub(r"\1", markup) if "<![CDATA[" in markup else markup


def _single_spaced(text: str) -> str:
    if len(text) <= PIECE:
        return " ".join(text.split())
    return _joined(_spaced_slices(text)).decode(errors="surrogatepass")


def _spaced_slices(text: str) -> Iterator[str]:
    has_words = is_apart = False
    for part in _slices(text, 0, len(text)):
        if words := " ".join(part.split()):
            yield f" {words}" if has_words and (is_apart or part[0].isspace()) else words
            has_words = True
        is_apart = part[-1].isspace()


def _joined(parts: Iterable[str]) -> bytes:
    """In UTF-8, as the parts may be millions, or take four bytes a character."""
    joined = bytearray()
    for part in parts:
        joined += part.encode(errors="surrogatepass")
    return bytes(joined)


def _parsed(markup: str) -> str:
    from selectolax.lexbor import LexborHTMLParser  # only for those who need it

    tree = LexborHTMLParser(markup)
    tree.strip_tags(list(_UNSEEN))
    return tree.body.text() if tree.body else ""


def _between_tags(markup: str) -> Iterator[str]:
    start = 0
    for tag in MARKUP.finditer(markup):
        yield from _slices(markup, start, tag.start())
        start = tag.end()
    yield from _slices(markup, start, len(markup))


def _slices(text: str, start: int, end: int) -> Iterator[str]:
    for at in range(start, end, PIECE):
        yield text[at : min(at + PIECE, end)]


def _unescaped(text: bytes) -> Iterator[str]:
    from html import unescape

    for piece in pieces(text, _REFERENCE_START):
        yield unescape(_OVERLONG_REFERENCE.sub("\ufffd", piece.decode()))
