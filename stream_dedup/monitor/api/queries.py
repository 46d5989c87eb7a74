"""Reads the body of a query as the messages that the stream would make of it."""

import json
import time
from itertools import chain
from typing import Any

import msgspec
import numpy as np

from stream_dedup.engine.batch import NO_TIME, SCOPE_SEPARATOR, Batch, Content, joined_values
from stream_dedup.errors import InputError
from stream_dedup.formats.causes import printable
from stream_dedup.formats.fields.features import FeatureReader
from stream_dedup.formats.fields.links import Links, bounded, links_in, reads_anchors, unless_empty
from stream_dedup.formats.fields.markup import read_html
from stream_dedup.formats.fields.scalars import as_id, as_scope, as_time, as_watched
from stream_dedup.monitor.api.index import Refusal, TooLarge
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields

MOST_QUERIES, MOST_EXPLAINED = 1000, 100  # in one request

_Name = str | int | None


class BinaryKey(msgspec.Struct, forbid_unknown_fields=True):
    hex: str


_Part = _Name | bool | BinaryKey


class Query(msgspec.Struct, forbid_unknown_fields=True):
    text: str | dict[str, Any]
    id: _Name = None
    time: int | float | str | None = None
    scope: _Part | list[_Part] = None
    links: list[_Name] | None = None
    watch: Any = None
    explain: bool = False


class QueryReader:
    def __init__(self, config: Config, fields: Fields) -> None:
        self.scopes = [*config.scope_fields, *["key"] * config.is_keyed]
        self._fields, self._reads_hrefs = fields, reads_anchors(config)
        self._features = FeatureReader(config, fields.strip_html) if config.features else None

    def read(self, body: bytes) -> tuple[Batch, list[int], bool]:
        """Also returns the rows to explain, and whether the body is an array. Raises a Refusal."""
        try:
            parsed = json.loads(body)  # unlike msgspec, it takes an emoji that is cut in half
        except (ValueError, RecursionError) as error:
            raise Refusal(f"the body is not valid JSON: {error}") from None
        documents = parsed if (is_array := isinstance(parsed, list)) else [parsed]
        if len(documents) > MOST_QUERIES:
            raise TooLarge(f"an array may have {MOST_QUERIES} queries, not {len(documents)}")
        rows, explained = list[tuple[Any, ...]](), list[int]()
        try:
            for document in documents:
                query = msgspec.convert(document, Query)
                id, scope = as_id(query.id) or "", self._scope(query.scope)
                watched = self._watched(query.watch)
                explained += [len(rows)] * query.explain
                rows.append((*self._content(query), id, self._time_ms(query.time), scope, watched))
        except (ValueError, msgspec.ValidationError) as error:
            raise Refusal(f"query {len(rows)}: " * is_array + printable(str(error))) from None
        if len(explained) > MOST_EXPLAINED:
            raise TooLarge(
                f"an array may have {MOST_EXPLAINED} queries to explain, not {len(explained)}"
            )
        contents, links, ids, times_ms, scopes, values = ([r[n] for r in rows] for n in range(6))
        batch = Batch(contents, ids, np.array(times_ms, np.int64), scopes)
        batch.links, batch.watched = unless_empty(links), values
        return batch, explained, is_array

    def _content(self, query: Query) -> tuple[Content, Links]:
        text, links = query.text, links_in(query.links)
        if self._features:
            if isinstance(text, str) or query.links:
                raise InputError("this index compares features: give them as an object in `text`")
            return self._features.of_message(text), ()
        if not isinstance(text, str):
            raise InputError("`text` must be a string")
        if self._fields.strip_html:
            text, hrefs = read_html(text)
            links = chain(links, hrefs if self._reads_hrefs else ())
        return text, bounded(links)

    def _time_ms(self, given: object) -> int:
        """Without one it is now, as for a record that is produced now."""
        time_ms = as_time(given, self._fields.time_unit)
        return time.time_ns() // 10**6 if time_ms == NO_TIME else time_ms

    def _watched(self, given: Any) -> bytes:
        paths = self._fields.watch
        if given is None or not paths:
            return b""
        values = given if len(paths) > 1 else [given]
        if not isinstance(values, list) or len(values) != len(paths):
            names = ", ".join(paths)
            raise InputError(f"`watch` must have a value for each of these, in order: {names}")
        return joined_values(list(map(as_watched, values)))

    def _scope(self, given: object) -> bytes:
        if not self.scopes:
            return b""
        parts = (
            given
            if isinstance(given, list)
            else [given] * (len(self.scopes) if given is None else 1)
        )
        if len(parts) != len(self.scopes):
            names = ", ".join(self.scopes)
            raise InputError(f"`scope` must have a value for each of these, in order: {names}")
        return SCOPE_SEPARATOR.join(
            bytes.fromhex(part.hex) if isinstance(part, BinaryKey) else as_scope(part)
            for part in parts
        )
