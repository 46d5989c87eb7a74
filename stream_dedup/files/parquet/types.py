"""Finds Arrow types for JSON values, and what a column of some type can hold of a value."""

from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from typing import Any

import pyarrow as pa
from pyarrow import types

from stream_dedup.formats.json.lenient import Number

# Every row pays for every field, and an object may have ids as its names.
_MOST_FIELDS = 2048
_MOST_MEMBERS = 256  # of a nested object
_DEEPEST = 16


class Guess:
    """What is left of the limit on fields."""

    def __init__(self) -> None:
        self._left = _MOST_FIELDS

    def fields(self, objects: Iterable[dict[str, Any]], depth: int = 0) -> list[pa.Field]:
        columns: dict[str, list[Any]] = {}
        most = min(self._left, _MOST_MEMBERS) if depth else self._left
        for members in objects:
            for name, value in members.items():
                if name in columns or (len(columns) < most and name.isprintable()):
                    columns.setdefault(name, []).append(value)
        self._left -= len(columns)
        return [pa.field(name, self._type(values, depth)) for name, values in columns.items()]

    def _type(self, values: list[Any], depth: int) -> pa.DataType:
        """That of the first value, or a string if there is none."""
        first = next((value for value in values if value is not None), None)
        if isinstance(first, list) and str in map(type, values):
            first = ""  # a text, some of whose values are styled
        alike: list[Any] = [value for value in values if type(value) is type(first)]
        if isinstance(first, bool):
            return pa.bool_()
        if isinstance(first, int | float):
            if any(isinstance(value, float) for value in values):
                return pa.float64()
            return pa.uint64() if min(alike) >= 0 and 2**63 <= max(alike) < 2**64 else pa.int64()
        if isinstance(first, list) and depth < _DEEPEST:
            return pa.list_(self._type([item for each in alike for item in each], depth + 1))
        if isinstance(first, dict) and depth < _DEEPEST:
            fields = self.fields(alike, depth + 1)
            return pa.struct(fields) if fields else pa.string()  # Parquet has no empty struct
        return pa.string()


def fitted(value: Any, shape: Any, lost: list[Any]) -> Any:
    """What a column holds of the value. Adds to `lost` if that is not all of it."""
    kind = type(value)
    if value is None or (kind is shape and (kind is bool or value.isascii())):
        return value
    kept = None
    if kind is int and type(shape) is range and value in shape:
        return value
    if kind is list and type(shape) is list:
        return [fitted(item, shape[0], lost) for item in value]
    if kind is dict and type(shape) is dict:
        lost.extend(name for name in value if name not in shape and value[name] is not None)
        return {name: fitted(value[name], shape[name], lost) for name in value if name in shape}
    if kind is str and shape is str:
        kept = value.encode(errors="replace").decode()  # UTF-8 has no lone surrogates
        if kept == value:
            return value
    if kind in (int, Number) and shape is float:
        written = Decimal(getattr(value, "written", value))
        kept = float(written)
        if Decimal(repr(kept)) == written:
            return kept
    lost.append(value)
    return kept


@cache
def shape_of(kind: pa.DataType) -> Any:
    """The type in Python's terms, which are far quicker to ask. None takes only null."""
    if types.is_integer(kind):
        least = -(2 ** (kind.bit_width - 1)) if types.is_signed_integer(kind) else 0
        return range(least, least + 2**kind.bit_width)
    if types.is_struct(kind):
        return {field.name: shape_of(field.type) for field in kind} if _is_lax(kind) else None
    if types.is_list(kind) or types.is_large_list(kind):
        return [shape_of(kind.value_type)] if kind.value_field.nullable else None
    strings = dict.fromkeys([pa.string(), pa.large_string(), pa.string_view()], str)
    return {pa.bool_(): bool, pa.float64(): float, **strings}.get(kind)


def _is_lax(struct: pa.StructType) -> bool:
    return all(field.nullable for field in struct)
