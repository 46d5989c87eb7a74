"""Gathers each message's links from its link fields and from the anchors of its HTML."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

from stream_dedup.errors import InputError, SettingsError
from stream_dedup.formats.causes import quoted
from stream_dedup.formats.fields.links import (
    Links,
    bounded,
    links_in,
    reads_anchors,
    unless_empty,
    why_links_go_unread,
)
from stream_dedup.formats.fields.markup import Visible
from stream_dedup.formats.fields.paths import FieldPath
from stream_dedup.formats.fields.scalars import stand_in_for
from stream_dedup.formats.json.documents import MISSING, Columns
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.presets import PRESETS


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
