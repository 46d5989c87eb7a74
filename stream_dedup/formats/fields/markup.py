"""The text that a reader of some HTML sees, and where its links and pictures lead."""

import re
from typing import TYPE_CHECKING, NamedTuple

from stream_dedup.sketch.markup import bodies
from stream_dedup.sketch.pieces import pieces

if TYPE_CHECKING:
    from selectolax.lexbor import LexborNode

# These part words. Others must not: Mastodon splits links and hashtags over several spans.
_BLOCKS = frozenset(
    b"p br hr div li ul ol dl dd dt h1 h2 h3 h4 h5 h6 tr td th table pre blockquote figcaption "
    b"section article aside header footer nav main option summary".split()
)
_MOST_SEPARATORS = 2000  # in an anchor or a picture, and so its most attributes
# A feed's XML wraps HTML in this, and an HTML parser would take it for a comment.
_CDATA = re.compile(r"<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
# In SVG and XHTML these are empty, where in HTML they would hide all that follows.
_EMPTY = re.compile(r"<(?:title|style|script|template)(?:\s[^<>]*+(?<=/)|/)>", re.IGNORECASE)
_ADDRESSES = {"a": "href", "img": "src"}
_SPACE = re.compile(r"\s")
_ABSOLUTE = re.compile(r"https?://[^/]", re.IGNORECASE)
# How Mastodon and its kin mark mentions, hashtags and emoji, by attribute. A pixel only tracks.
_MARKS = {
    "class": {"mention", "hashtag", "emoji", "emojione", "custom-emoji", "wp-smiley"},
    "rel": {"tag"},
    **{side: {"0", "1", "0px", "1px"} for side in ("width", "height")},
}
_SIGILS = ("@", "#", "\uff20", "\uff03")  # and their full-width forms


class Visible(NamedTuple):
    text: str  # runs of white space are one space
    links: list[str]  # the absolute addresses in `<a>` and `<img>`, less mentions and hashtags


def read_html(markup: str) -> Visible:
    """Takes time linear in the length."""
    if "<" not in markup and "&" not in markup:
        return Visible(_single_spaced(markup), [])
    text, links = bytearray(), list[str]()
    for body in bodies(_EMPTY.sub("", _CDATA.sub(r"\1", markup)), _treat):
        for node in list(body.traverse()):
            if node.tag == "title":
                node.remove()
            elif node.tag in _ADDRESSES and (address := _address(node, _ADDRESSES[node.tag])):
                links.append(address)
        text += body.text().encode()
    return Visible(_single_spaced(text.decode()), links)


def _treat(name: bytes, tag: bytes) -> tuple[bytes, bool]:
    """The parser is spared the tags that say nothing of text or links."""
    if name in (b"a", b"img", b"title"):
        return b"", len(tag) - len(tag.translate(None, b" \t\n\f\r/\"'")) <= _MOST_SEPARATORS
    return b" " * (name in _BLOCKS), False


def _address(node: "LexborNode", name: str) -> str | None:
    attributes = node.attributes
    for mark, values in _MARKS.items():
        if (value := attributes.get(mark)) and not values.isdisjoint(value.lower().split()):
            return None
    address = (attributes.get(name) or "").strip()
    is_link = _ABSOLUTE.match(address) and not node.text().lstrip().startswith(_SIGILS)
    return address if is_link else None


def _single_spaced(text: str) -> str:
    spaced = (" ".join(piece.split()) for piece in pieces(text, _SPACE))
    return " ".join(filter(None, spaced))
