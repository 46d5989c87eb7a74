"""Picks the content, id, time, scope and the rest out of decoded messages, a column at a time."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import (
    LONGEST_ID,
    NO_TIME,
    SCOPE_SEPARATOR,
    Batch,
    Content,
    Deleted,
    Deletion,
    joined_values,
)
from stream_dedup.errors import InputError, SettingsError
from stream_dedup.formats.causes import quoted
from stream_dedup.formats.fields.conditions import Events, Exemptions
from stream_dedup.formats.fields.envelopes import Envelopes
from stream_dedup.formats.fields.links import LinkReader
from stream_dedup.formats.fields.markup import read_html
from stream_dedup.formats.fields.paths import WHOLE, FieldPath, has_any
from stream_dedup.formats.fields.scalars import (
    as_id,
    as_label,
    as_scope,
    as_text,
    as_time,
    as_watched,
)
from stream_dedup.formats.fields.steps import without
from stream_dedup.formats.fields.times import whole_numbers_to_epoch_ms
from stream_dedup.formats.json.documents import Columns, blanked, fields_of
from stream_dedup.formats.json.large import value_of
from stream_dedup.formats.json.members import MISSING, WholeNumbers
from stream_dedup.formats.json.splicing import MEMBER
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.sketch.columns import ByteColumn, TextColumn

T = TypeVar("T")

NO_TEXT = "no text field"
_SPELLED = TextColumn, WholeNumbers  # their bytes are what `scalars.spelled` would give


class Extractor:
    def __init__(self, fields: Fields, config: Config, label: str | None = None) -> None:
        self._fields = fields
        self._features = None
        if config.feature_fields:
            from stream_dedup.formats.fields.features import FeatureReader  # rare, so loaded on use

            if fields.names_text_field:
                raise SettingsError("features name the fields to compare: drop --text-field")
            self._features = FeatureReader(config, fields.strip_html)
        self.content = [FieldPath(path) for path in config.feature_fields or fields.text_field]
        self.id = FieldPath(fields.id_field)
        self.time = FieldPath(fields.time_field) if fields.time_field else None
        self.scopes = list(map(FieldPath, config.scope_fields))
        self.watched = list(map(FieldPath, fields.watch))
        self.exemptions = Exemptions(fields.pass_)
        self.author = None if fields.author_field is None else FieldPath(fields.author_field)
        self.label = None if label is None else FieldPath(label)
        self._links = LinkReader(fields, config)
        self.envelopes, self._events = Envelopes(fields.envelope, self.content), Events(fields)

    @property
    def paths(self) -> list[FieldPath]:
        return [*self.field_paths, *self.envelopes.paths, *self._events.paths]

    @property
    def field_paths(self) -> list[FieldPath]:
        """Those that any post may be expected to have."""
        single = filter(None, (self.id, self.time, self.author, self.label))
        several = *self.scopes, *self.watched, *self._links.paths, *self.exemptions.paths
        return [*self.content, *single, *several]

    def extract(
        self, columns: Columns, documents: Sequence[bytes], errors: dict[int, str]
    ) -> Batch:
        """`columns` has the keys of `paths`, and gains what its envelopes hold.

        Adds to `errors`; a row keeps its first cause. Each deletion comes after its own row, and
        one of an id has an empty name if the row gives none.
        """
        if WHOLE in columns:
            columns[WHOLE] = [
                self._whole(each, row in errors) for row, each in enumerate(documents)
            ]
        inside = self.envelopes.open(columns, errors)
        if not self._events.are_expected:
            return self._extract(columns, inside, documents, errors)
        texts = [path.pick(inside) for path in self.content]
        links = (path.pick(inside) for path in self._links.paths)
        events, deletions = self._events.read(columns, texts, links)
        events -= errors.keys()
        inside = inside | _blanked_at(inside, self._links.paths, events, MISSING)
        inside |= _blanked_at(inside, self.content, events, None)  # as a tombstone's is
        decoded = self._extract(columns, inside, documents, errors)
        for row in sorted(events):
            errors.pop(row, None)  # its id or time may be of any shape, and no verdict needs them
            if kind := deletions.get(row):
                names = self._deleted(kind, columns, decoded, row)
                names = names or [""] * (kind == "id")
                decoded.deletions += (Deletion(row + 1, name, kind) for name in names)
        return decoded

    def _deleted(self, kind: Deleted, columns: Columns, decoded: Batch, row: int) -> list[str]:
        if kind == "all":
            return [""]
        if kind == "author":
            return [] if decoded.authors is None else list(filter(None, [decoded.authors[row]]))
        values = self.id.each({key: [columns[key][row]] for key in self.id.keys})
        return list(filter(None, _each(as_id, values, self.id, {}, None)))

    def _whole(self, document: bytes, is_invalid: bool) -> Any:
        """Without the members that are bound to differ in a copy."""
        message = None if is_invalid else value_of(memoryview(document.strip()))
        return without(
            message, [[MEMBER], *self.id.routes, *(self.time.routes if self.time else ())]
        )

    def _extract(
        self, columns: Columns, inside: Columns, documents: Sequence[bytes], errors: dict[int, str]
    ) -> Batch:
        links = None
        if self._features:
            contents: Sequence[Content] = self._features.of_columns(inside, errors)
        else:
            parts = self._text_parts(inside, documents, errors)
            pages = [list(map(read_html, part)) for part in parts if self._fields.strip_html]
            links = self._links.read(inside, pages, documents, errors)
            contents = _joined([[page.text for page in part] for part in pages] or parts)
        ids = self._ids(columns, errors)
        times_ms = self._times(self.time, columns, errors) if self.time else None
        decoded = Batch(contents, ids, times_ms, self._scopes(columns, errors), errors=errors)
        decoded.links, decoded.is_exempt = links, self.exemptions.read(columns)
        if self.watched:
            values = (map(as_watched, path.pick(columns)) for path in self.watched)
            decoded.watched = list(map(joined_values, zip(*values, strict=True)))
        if self.author:
            decoded.authors = labels_at(self.author, columns)
        if self.label:
            decoded.labels = labels_at(self.label, columns)
        return decoded

    def unused_paths(self, columns: Columns) -> list[tuple[str, str]]:
        self.envelopes.open(columns, {})
        single = [("--scope", path) for path in self.scopes]
        single += [("--author-field", self.author)] if self.author else []
        single += [("--metric-label", self.label)] if self.label else []
        unused = [(flag, path) for flag, path in single if not any(labels_at(path, columns))]
        unused += [
            ("--watch", p) for p in self.watched if not any(map(as_watched, p.pick(columns)))
        ]
        unused += [("--pass", path) for path in self.exemptions.unused_paths(columns)]
        return [(flag, path.written) for flag, path in unused if not path.optional]

    def _scopes(self, columns: Columns, errors: dict[int, str]) -> Sequence[bytes] | None:
        parts = [_scopes_at(path, columns, errors) for path in self.scopes]
        if len(parts) < 2:
            return parts[0] if parts else None
        return list(map(SCOPE_SEPARATOR.join, zip(*parts, strict=True)))

    def _text_parts(
        self, columns: Columns, documents: Sequence[bytes], errors: dict[int, str]
    ) -> list[Sequence[str]]:
        """A column for each text field."""
        parts = [path.pick(columns) for path in self.content]
        irregular = [n for n, part in enumerate(parts) if _kinds(part) != {str}]
        if len(irregular) == len(parts) and not all(path.optional for path in self.content):
            for row, values in enumerate(zip(*parts, strict=True)):
                if values.count(MISSING) == len(values) and row not in errors:
                    errors[row] = self._no_text(documents[row])
        for n in irregular:
            parts[n] = _each(as_text, parts[n], self.content[n], errors, "")
        return parts

    def _no_text(self, document: bytes) -> str:
        wanted = " or ".join(quoted(path.written) for path in self.content)
        try:
            seen = fields_of(document)
        except InputError as error:
            return str(error)
        if feed := self._fields.feed:
            wanted += f", and no event of the feed {feed}, which takes one post a message"
        return f"{NO_TEXT} {wanted}; the fields are {seen}; choose one with --text-field"

    def _ids(self, columns: Columns, errors: dict[int, str]) -> Sequence[str]:
        values = self.id.pick_one(columns)
        if isinstance(values, _SPELLED) and values.lengths.max() <= LONGEST_ID:
            return TextColumn.of(values)
        if not has_any(values):
            return [""] * len(values)
        if (
            _kinds(values) == {str}
            and "".join(values).isascii()
            and max(map(len, values)) <= LONGEST_ID
        ):
            return values
        return [id or "" for id in _each(as_id, values, self.id, errors, None)]

    def _times(
        self, path: FieldPath, columns: Columns, errors: dict[int, str]
    ) -> NDArray[np.int64]:
        values, unit = path.pick_one(columns), self._fields.time_unit
        if any(each in values for each in self._fields.placeholder):
            values = [None if each in self._fields.placeholder else each for each in values]
        if _kinds(values) == {int}:
            times_ms = whole_numbers_to_epoch_ms(values, unit)
            if times_ms is not None:
                return times_ms
        advice = "; --time-field '' reads the feed without times" * bool(self._fields.feed)
        times = _each(partial(as_time, unit=unit), values, path, errors, NO_TIME, advice)
        return np.array(times, np.int64)


def _kinds(values: Sequence[Any]) -> set[type]:
    if isinstance(values, _SPELLED):
        return {str if isinstance(values, TextColumn) else int}
    return set(map(type, values))


def _scopes_at(path: FieldPath, columns: Columns, errors: dict[int, str]) -> Sequence[bytes]:
    values = path.pick_one(columns)
    if isinstance(values, _SPELLED):
        return ByteColumn.of(values)
    return _each(as_scope, values, path, errors, b"")


def _joined(parts: Sequence[Sequence[str]]) -> Sequence[str]:
    if len(parts) == 1:
        return parts[0]
    return ["\n".join(filter(None, texts)) for texts in zip(*parts, strict=True)]


def _blanked_at(columns: Columns, paths: list[FieldPath], rows: set[int], blank: Any) -> Columns:
    """Copies of the columns of `paths`, with `blank` in these rows."""
    keys = {key for path in paths for key in path.keys if rows}
    own = {key: columns[key] for key in keys if blank is None or has_any(columns[key])}
    return blanked(own, rows, blank)


def labels_at(path: FieldPath, columns: Columns) -> Sequence[str]:
    """Empty where a row has no string, number or boolean there."""
    if isinstance(values := path.pick_one(columns), _SPELLED):
        return TextColumn.of(values)
    return [as_label(value) or "" for value in values]


def _each(
    convert: Callable[[Any], T],
    values: Sequence[Any],
    path: FieldPath,
    errors: dict[int, str],
    bad: T,
    advice: str = "",
) -> list[T]:
    converted = []
    for row, value in enumerate(values):
        try:
            converted.append(convert(value))
        except InputError as error:
            errors.setdefault(row, f"field {quoted(path.written)}: {error}{advice}")
            converted.append(bad)
    return converted
