"""Turns the arguments of a call to the library into the engine's batches."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from stream_dedup.api.arguments import (
    read_author,
    read_id,
    read_links,
    read_scope,
    read_time_ms,
    read_watched,
)
from stream_dedup.api.columns import column, plain, plain_throughout
from stream_dedup.api.positions import Place, read_position
from stream_dedup.engine.batch import Batch, Content
from stream_dedup.errors import InputError, SettingsError
from stream_dedup.formats.fields.links import Links, unless_empty, why_links_go_unread
from stream_dedup.settings.config import Config

_ROWS_A_BATCH = 4096


class Call(NamedTuple):
    """Columns as the caller gave them. Each but the first may be None."""

    texts: Any
    ids: Any
    times: Any
    scopes: Any
    links: Any
    positions: Any
    watches: Any
    authors: Any = None

    @classmethod
    def of_one(cls, text: Content, *others: object) -> Self:
        return cls([text], *(None if value is None else [value] for value in others))


class CallReader:
    def __init__(self, config: Config) -> None:
        self._link_obstacle = why_links_go_unread(config)
        self._features = None
        if config.features:
            from stream_dedup.formats.fields.features import FeatureReader  # rare, so loaded on use
            from stream_dedup.formats.fields.paths import FieldPath

            self._features = FeatureReader(config)
            self._keys = {key for path in config.feature_fields for key in FieldPath(path).keys}

    def batches(self, call: Call, messages_before: int) -> list[Batch]:
        """Reads all of the call before it returns any. Raises InputError or SettingsError."""
        contents = column("texts", call.texts, None, self._content, takes_rows=bool(self._features))
        count = len(contents)
        ids = column("ids", call.ids, count, read_id)
        times_ms = np.array(column("times", call.times, count, read_time_ms), np.int64)
        scopes = column("scopes", call.scopes, count, read_scope)
        links = [] if call.links is None else self._links(call.links, count)
        watched = (
            [] if call.watches is None else column("watches", call.watches, count, read_watched)
        )
        authors = (
            None if call.authors is None else column("authors", call.authors, count, read_author)
        )
        places: list[Place] = []
        if call.positions is not None:
            places = column("positions", call.positions, count, read_position, takes_rows=True)
            # A number in the stream would be another in a replay.
            ids = [id or place.name for id, place in zip(ids, places, strict=True)]
        names = [id or f"#{number}" for number, id in enumerate(ids, messages_before + 1)]

        def batch(at: slice) -> Batch:
            made = Batch(contents[at], names[at], times_ms[at], scopes[at])
            made.links, made.watched = unless_empty(links[at]), watched[at] or None
            made.authors = None if authors is None else authors[at]
            if places:
                made.sources = np.array([place.source for place in places[at]], np.uint32)
                made.offsets = np.array([place.offset for place in places[at]], np.int64)
            return made

        return [batch(slice(at, at + _ROWS_A_BATCH)) for at in range(0, count, _ROWS_A_BATCH)]

    def _links(self, links: Any, count: int) -> list[Links]:
        if self._link_obstacle:
            raise SettingsError(f"links cannot be used: {self._link_obstacle}")
        return column("links", links, count, read_links)

    def _content(self, given: Content) -> Content:
        if self._features:
            return self._features.of_message(self._fields(given))
        text = given if type(given) is str else plain(given)
        if text is not None and not isinstance(text, str):
            raise InputError(f"a text must be a str, not {type(given).__name__}")
        return text or ""

    def _fields(self, given: Content) -> dict[str, Any]:
        row = given if isinstance(given, Mapping) else plain(given)
        if row is None:
            return {}
        if not isinstance(row, Mapping):
            raise InputError(f"features need a mapping of fields, not {type(given).__name__}")
        return {key: plain_throughout(row.get(key)) for key in self._keys if key in row}
