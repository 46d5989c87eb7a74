"""Gathers each message's links from its link fields and from the anchors of its HTML."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from stream_dedup.errors import InputError, SettingsError
from stream_dedup.formats.anchors import hrefs_in
from stream_dedup.formats.causes import quoted
from stream_dedup.formats.documents import Columns
from stream_dedup.formats.links import Links, bounded, links_in, unless_empty, why_links_go_unread
from stream_dedup.formats.paths import FieldPath
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields


class LinkReader:
    """Raises SettingsError for a link field that these settings would not read."""

    def __init__(self, fields: Fields, config: Config) -> None:
        self.paths = [FieldPath(path) for path in fields.link_field]
        obstacle = why_links_go_unread(config)
        if self.paths and obstacle:
            raise SettingsError(f"--link-field cannot be used: {obstacle}")
        if config.match_links and config.preset == "logs" and not self.paths:
            raise SettingsError(
                "the preset logs masks links, so --match-links needs a --link-field"
            )
        self._reads_hrefs = fields.strip_html and not obstacle

    def read(
        self, columns: Columns, texts: list[list[str]], errors: dict[int, str]
    ) -> list[Links] | None:
        """`texts` has a column for each text field, with its markup. Adds to `errors`."""
        values = [path.pick(columns) for path in self.paths]
        pages = texts if self._reads_hrefs else []
        found: list[Links] = []
        for row, cells in enumerate(zip(*values, *pages, strict=True)):
            hrefs = chain.from_iterable(map(hrefs_in, cells[len(values) :]))
            try:
                found.append(bounded(chain(self._of_fields(cells), hrefs)))
            except InputError as error:
                errors.setdefault(row, str(error))
                found.append(())
        return found if self.paths else unless_empty(found)

    def _of_fields(self, cells: Sequence[Any]) -> Iterator[str]:
        for path, value in zip(self.paths, cells, strict=False):
            try:
                yield from links_in(value)
            except InputError as error:
                raise InputError(f"field {quoted(path.written)}: {error}") from None
