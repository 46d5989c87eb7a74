"""Puts links from outside a text at its end, where they count as its own do."""

import re
from collections.abc import Sequence
from urllib.parse import quote

_SCHEME = re.compile("https?://", re.IGNORECASE | re.ASCII)
_IN_LINK = "!#$%&'()*+,/:;=?@[]"


def with_links(texts: Sequence[str], links: Sequence[Sequence[str]]) -> list[str]:
    rows = zip(texts, links, strict=True)
    return [" ".join([text, *map(_written, own)]) if own else text for text, own in rows]


def _written(link: str) -> str:
    """A media id becomes a link too, whose last character keeps any punctuation in it."""
    if _SCHEME.match(link):
        return quote(link, _IN_LINK)
    return f"http://id.invalid/{quote(link, '')}_"
