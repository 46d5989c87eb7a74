"""A message's links and media ids from outside its text: those of its link fields and its HTML."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, TypeVar

import xxhash

from stream_dedup.errors import InputError, SettingsError
from stream_dedup.formats.causes import kind_of, quoted
from stream_dedup.formats.fields.markup import Visible
from stream_dedup.formats.fields.paths import FieldPath
from stream_dedup.formats.fields.scalars import spelled, stand_in, stand_in_for
from stream_dedup.formats.fields.steps import Items, is_array, items_of
from stream_dedup.formats.json.documents import Columns
from stream_dedup.formats.json.members import MISSING
from stream_dedup.formats.json.scanning import is_utf8
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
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


class LinkReader:
    """Raises SettingsError for a link field that these settings would not read."""

    def __init__(self, fields: Fields, config: Config) -> None:
        self.paths = [FieldPath(path) for path in fields.link_field]
        obstacle = why_links_go_unread(config)
        if self.paths and obstacle:
            raise SettingsError(f"--link-field cannot be used: {obstacle}")
        if config.match_links and PRESETS[config.preset].recipe.log_masks and not self.paths:
            raise SettingsError(
                f"the preset {config.preset} reads no link in a text, "
                "so --match-links needs a --link-field"
            )
        self._reads_hrefs = fields.strip_html and reads_anchors(config)
        self._placeholders = frozenset(fields.placeholder)

    def read(
        self,
        columns: Columns,
        pages: list[list[Visible]],
        documents: Sequence[bytes],
        errors: dict[int, str],
    ) -> list[Links] | None:
        """`pages` has a column for each text field of HTML. Adds to `errors`."""
        if not self.paths and not self._reads_hrefs:
            return None
        sources = defaultdict[int, list[Iterable[str]]](list)  # most rows have none
        for path in self.paths:
            for row, value in enumerate(path.pick(columns)):
                if value is not MISSING and value is not None:
                    sources[row].append(self._of_field(path, value, documents, row))
        for column in pages if self._reads_hrefs else ():
            for row, page in enumerate(column):
                if page.links:
                    sources[row].append(page.links)
        found: list[Links] = [()] * len(documents)
        for row, links in sources.items():
            try:
                found[row] = bounded(chain.from_iterable(links))
            except InputError as error:
                errors.setdefault(row, str(error))
        return found if self.paths else unless_empty(found)

    def _of_field(
        self, path: FieldPath, value: Any, documents: Sequence[bytes], row: int
    ) -> Iterator[str]:
        try:
            for link in links_in(value):
                # Nobody knows where it leads, so it agrees with no other message's.
                yield stand_in_for(documents[row]) if link in self._placeholders else link
        except InputError as error:
            raise InputError(f"field {quoted(path.written)}: {error}") from None
