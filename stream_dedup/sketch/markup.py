"""Parses HTML in linear time, and reads a web page as Broder did: with its URLs as words."""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING
from urllib.parse import quote

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

# From a tag's name in lower case and the tag: the gap that goes before it, and whether it stays.
Treatment = Callable[[bytes, bytes], tuple[bytes, bool]]

# A parser's time is quadratic in a page's depth and in an element's attributes, so it gets a page
# in pieces. These bounds affect hashes.
_TAGS_A_PIECE = 200
_TAG_CHARACTERS_A_PIECE = 4000
_LONGEST_TAG = 2000  # a longer one holds data, such as an inline image

# Finds the places where a page can be cut. A branch that starts always matches, so time is linear.
_MARKUP = re.compile(
    rb"(?P<unseen><!--(?:-?>|.*?(?:--!?>|\Z))"
    rb"|<(?P<raw>script|style|template)[\s/>].*?(?:</(?P=raw)[^>]*>?|\Z))"
    rb"""|<(?=[a-z/!?])/?(?P<name>[a-z0-9]*+)(?>=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^>])*+>?""",
    re.IGNORECASE | re.DOTALL,
)
# These may fall inside a word. Every other tag parts words.
_INLINE = frozenset(
    b"abbr b big cite code em font i mark s small span strong sub sup tt u wbr".split()
)
_NO_TARGET = re.compile(r"#|(?:data|javascript):|\Z", re.IGNORECASE)
_SCHEME = re.compile(r"\A(?:https?:)?//", re.IGNORECASE)


def bodies(page: str, treat: Treatment) -> Iterator["LexborNode"]:
    """The page's pieces as trees, without comments, scripts, styles and templates."""
    from selectolax.lexbor import LexborHTMLParser  # only for those who need it

    # The parser takes no lone surrogates.
    for piece in _pieces(page.encode(errors="replace"), treat):
        if body := LexborHTMLParser(b"<body>" + piece).body:
            yield body


def page_text(page: str) -> str:
    return page_utf8(page).decode(errors="surrogatepass")


def page_utf8(page: str, between_blocks: bytes = b" ") -> bytes:
    """In UTF-8 throughout, since one emoji makes each copy of a string four times as large."""

    def treat(name: bytes, tag: bytes) -> tuple[bytes, bool]:
        gap = b"" if name in _INLINE else b" " if name in (b"a", b"img") else between_blocks
        return gap, len(tag.decode()) <= _LONGEST_TAG

    if "<" not in page:
        return page.encode(errors="surrogatepass")
    return b"".join(map(_with_urls, bodies(page, treat)))


def _pieces(page: bytes, treat: Treatment) -> Iterator[bytearray]:
    piece = bytearray()
    done = tags = characters = 0
    for match in _MARKUP.finditer(page):
        piece += page[done : match.start()]
        done, tag = match.end(), match[0]
        if piece.endswith(b"<"):  # which is text, and must not start a tag with what comes next
            piece[-1:] = b"&lt;"
        if match["unseen"]:
            continue
        gap, stays = treat(match["name"].lower(), tag)
        piece += gap
        if not stays:
            continue
        if tags >= _TAGS_A_PIECE or characters >= _TAG_CHARACTERS_A_PIECE:
            yield piece
            piece, tags, characters = bytearray(), 0, 0
        piece += tag
        tags, characters = tags + 1, characters + len(tag.decode())
    piece += page[done:]
    yield piece


def _with_urls(body: "LexborNode") -> bytes:
    for node in body.css("a[href], img[src]"):
        url = (node.attributes.get("href" if node.tag == "a" else "src") or "").strip()
        if not _NO_TARGET.match(url):
            # The scheme makes the tokeniser keep even a relative URL as one word.
            node.insert_before(f" http://{quote(_SCHEME.sub('', url), safe='/?#&=%:@+,;')} ")
    return body.text().encode()
