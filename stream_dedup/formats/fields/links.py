"""A message's links and media ids from outside its text, as `Batch.links` holds them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import xxhash

from stream_dedup.errors import InputError
from stream_dedup.formats.causes import kind_of
from stream_dedup.formats.fields.scalars import spelled, stand_in, stand_in_for
from stream_dedup.formats.fields.steps import Items, is_array, items_of
from stream_dedup.formats.json.documents import MISSING
from stream_dedup.formats.json.scanning import is_utf8
from stream_dedup.settings.config import Config
from stream_dedup.settings.presets import PRESETS

Links = tuple[str, ...]
L = TypeVar("L", bound=Sequence[str])

MOST_LINKS = 64  # of a message; one more stands for all the rest
LONGEST_LINK = 2048  # characters


def why_links_go_unread(config: Config) -> str | None:
    """None if these settings compare links from outside the text."""
    if config.feature_fields:
        return "features name all that is compared, so list the links as a feature of the kind set"
    return None


def reads_anchors(config: Config) -> bool:
    """Those of HTML are links in the text, which a preset that reads no words ignores."""
    is_read = PRESETS[config.preset].recipe.wording or config.match_links
    return is_read and not config.features


def links_in(value: Any) -> Iterator[str]:
    """Those of a field's value. Raises InputError."""
    if type(value) is Items or is_array(value):
        for item in items_of(value):
            yield from links_in(item)
    elif isinstance(value, str | bytes | int | float) and not isinstance(value, bool):
        if link := spelled(value).strip():
            yield link
    elif value is not None and value is not MISSING:
        kind = kind_of(value)
        hint = "; name its member, as in media.*.url" if kind == "an object" else ""
        raise InputError(f"a link must be a string or a number, not {kind}{hint}")


def bounded(links: Iterable[str]) -> Links:
    """Each once, in order. What is past the limits is hashed, so that it still tells them apart."""
    kept: dict[str, None] = {}
    rest = 0
    for link in links:
        written = link.encode(errors="surrogatepass")
        is_plain = len(link) <= LONGEST_LINK and is_utf8(written)
        name = link if is_plain else stand_in_for(written)
        if len(kept) < MOST_LINKS:
            kept[name] = None
        elif name not in kept:
            rest += xxhash.xxh3_128_intdigest(written)
    return (*kept, stand_in(rest)) if rest else tuple(kept)


def unless_empty(column: list[L] | None) -> list[L] | None:
    """A batch without any links has None, and so costs the engine nothing."""
    return column if column and any(column) else None
