"""Picks the content, id, time and scope out of decoded messages, a column at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import LONGEST_ID, NO_TIME, Content
from stream_dedup.errors import InputError, SettingsError
from stream_dedup.formats.causes import MOST_NAMES, listed, quoted
from stream_dedup.formats.documents import MISSING, Columns, large_object, parse_object
from stream_dedup.formats.markup import html_to_text
from stream_dedup.formats.paths import FieldPath
from stream_dedup.formats.scalars import as_id, as_scope, as_text, as_time
from stream_dedup.formats.structure import is_utf8
from stream_dedup.formats.times import whole_numbers_to_epoch_ms
from stream_dedup.formats.unparsed import LARGEST_PARSED
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields

T = TypeVar("T")


@dataclass
class Decoded:
    """Columns with an item for each message. Those of the rows in `errors` mean nothing."""

    contents: list[Content]
    ids: list[str | None]
    times_ms: NDArray[np.int64] | None
    scopes: list[bytes] | None
    errors: dict[int, str]


class Extractor:
    def __init__(self, fields: Fields, config: Config) -> None:
        self._fields = fields
        self._features = None
        if config.feature_fields:
            from stream_dedup.formats.features import FeatureReader  # rare, so loaded on use

            if fields.names_text_field:
                raise SettingsError("features name the fields to compare: drop --text-field")
            self._features = FeatureReader(config, fields.strip_html)
        self.content = [FieldPath(path) for path in config.feature_fields or fields.text_field]
        self.id = FieldPath(fields.id_field)
        self.time = FieldPath(fields.time_field) if fields.time_field else None
        self.scope = FieldPath(config.scope_field) if config.scope_field else None

    @property
    def paths(self) -> list[FieldPath]:
        return [*self.content, *filter(None, (self.id, self.time, self.scope))]

    def extract(
        self, columns: Columns, documents: Sequence[bytes], errors: dict[int, str]
    ) -> Decoded:
        """`columns` has the keys of `paths`. Adds to `errors`; a row keeps its first cause."""
        if self._features:
            contents: list[Content] = self._features.of_columns(columns, errors)
        else:
            contents = self._texts(columns, documents, errors)
        ids = self._ids(columns, errors)
        times_ms = self._times(self.time, columns, errors) if self.time else None
        scopes = None
        if self.scope:
            scopes = _each(as_scope, self.scope.pick(columns), self.scope, errors, b"")
        return Decoded(contents, ids, times_ms, scopes, errors)

    def _texts(
        self, columns: Columns, documents: Sequence[bytes], errors: dict[int, str]
    ) -> list[str]:
        parts = [path.pick(columns) for path in self.content]
        irregular = [n for n, part in enumerate(parts) if set(map(type, part)) != {str}]
        if len(irregular) == len(parts) and not all(path.optional for path in self.content):
            for row, values in enumerate(zip(*parts, strict=True)):
                if values.count(MISSING) == len(values) and row not in errors:
                    errors[row] = self._no_text(documents[row])
        for n in irregular:
            parts[n] = _each(as_text, parts[n], self.content[n], errors, "")
        if self._fields.strip_html:
            parts = [list(map(html_to_text, part)) for part in parts]
        if len(parts) == 1:
            return parts[0]
        return ["\n".join(filter(None, texts)) for texts in zip(*parts, strict=True)]

    def _no_text(self, document: bytes) -> str:
        wanted = " or ".join(quoted(path.written) for path in self.content)
        try:
            seen = _fields_of(document)
        except InputError as error:
            return str(error)
        return f"no text field {wanted}; the fields are {seen}; choose one with --text-field"

    def _ids(self, columns: Columns, errors: dict[int, str]) -> list[str | None]:
        values = self.id.pick(columns)
        kinds = set(map(type, values))
        if kinds == {type(MISSING)}:
            return [None] * len(values)
        if kinds == {int}:
            values = list(map(str, values))
        if kinds in ({str}, {int}) and _are_ids(values):
            return values
        return _each(as_id, values, self.id, errors, None)

    def _times(
        self, path: FieldPath, columns: Columns, errors: dict[int, str]
    ) -> NDArray[np.int64]:
        values, unit = path.pick(columns), self._fields.time_unit
        if set(map(type, values)) == {int}:
            times_ms = whole_numbers_to_epoch_ms(values, unit)
            if times_ms is not None:
                return times_ms
        return np.array(_each(partial(as_time, unit=unit), values, path, errors, NO_TIME), np.int64)


def _each(
    convert: Callable[[Any], T], values: list[Any], path: FieldPath, errors: dict[int, str], bad: T
) -> list[T]:
    converted = []
    for row, value in enumerate(values):
        try:
            converted.append(convert(value))
        except InputError as error:
            errors.setdefault(row, f"field {quoted(path.written)}: {error}")
            converted.append(bad)
    return converted


def _are_ids(names: list[str]) -> bool:
    """Whether `as_id` would leave every one as it is."""
    if not all(names) or max(map(len, names)) > LONGEST_ID:
        return False
    return is_utf8("".join(names).encode(errors="surrogatepass"))


def _fields_of(document: bytes) -> str:
    if len(document) <= LARGEST_PARSED:
        return listed(_field_names(parse_object(document)))
    names = (name for name, _ in large_object(document).items())
    return listed(list(islice(names, MOST_NAMES)), unseen=sum(1 for _ in names))


def _field_names(members: dict[str, Any]) -> list[str]:
    """The top-level names, then the paths of nested strings, since the text is likely one."""
    return list(dict.fromkeys([*members, *_string_paths(members, "", levels=3)]))


def _string_paths(members: dict[str, Any], prefix: str, levels: int) -> Iterator[str]:
    for name, value in members.items():
        if isinstance(value, str):
            yield prefix + name
        elif isinstance(value, dict) and levels > 1:
            # Cut, or one long name would be copied for each member under it.
            yield from _string_paths(value, f"{prefix}{name[:40]}.", levels - 1)
