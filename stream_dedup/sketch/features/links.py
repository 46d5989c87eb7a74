"""Links from outside a text. They are put at its end, where they count as its own do."""

import re
from collections.abc import Sequence
from urllib.parse import quote

import numpy as np
from numpy.typing import NDArray

from stream_dedup.sketch.features.text import TextShingles
from stream_dedup.sketch.recipe import Recipe

_SCHEME = re.compile("https?://", re.IGNORECASE | re.ASCII)
_IN_LINK = "!#$%&'()*+,/:;=?@[]"


def with_links(texts: Sequence[str], links: Sequence[Sequence[str]]) -> list[str]:
    rows = zip(texts, links, strict=True)
    return [" ".join([text, *map(_written, own)]) if own else text for text, own in rows]


class LinkHasher:
    """For a recipe that reads no words: a hash of each message's full links, or 0 for none."""

    def __init__(self, recipe: Recipe) -> None:
        listing = Recipe(shingle="word:1", k=1, s=1, m=1, seed=recipe.seed, match_links=True)
        self._shingles = TextShingles(listing)

    def __call__(self, links: Sequence[Sequence[str]]) -> NDArray[np.uint32]:
        ordered = [sorted(own) for own in links]
        listed = self._shingles(with_links([""] * len(links), ordered)).facts
        totals = np.append(np.uint32(0), listed.data).cumsum(dtype=np.uint32)
        return np.diff(totals[listed.offsets])


def _written(link: str) -> str:
    """A media id becomes a link too, whose last character keeps any punctuation in it."""
    if _SCHEME.match(link):
        return quote(link, _IN_LINK)
    return f"http://id.invalid/{quote(link, '')}_"
