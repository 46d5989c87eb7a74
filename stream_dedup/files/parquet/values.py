"""Arrow's columns as values for JSON.

Not `to_pylist` alone, which fails on nanoseconds, on far dates and on zones that it does not know.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any
from uuid import UUID

import msgspec
import numpy as np
import pyarrow as pa
from pyarrow import types

from stream_dedup.formats.json.scanning import is_utf8

_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())
_STRINGS = (pa.string(), pa.large_string(), pa.string_view())


def objects_of(names: list[str], columns: list[pa.Array]) -> list[dict[str, Any]]:
    rows = zip(*map(values_of, columns), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def values_of(array: pa.Array) -> list[Any]:
    kind = array.type
    if kind in _STRINGS:
        try:
            return list(array.to_pylist())
        except UnicodeDecodeError:
            return _each(_text_or_hex, array.cast(pa.large_binary()))
    if isinstance(kind, pa.BaseExtensionType):
        if kind.extension_name == "arrow.uuid":
            return _each(lambda value: str(UUID(bytes=value)), array.storage)
        return values_of(array.storage)
    if types.is_dictionary(kind):
        return values_of(array.dictionary_decode())
    if types.is_nested(kind):
        return _nested(array)
    if types.is_temporal(kind):
        return _temporal(array)
    if kind in _BYTES or types.is_fixed_size_binary(kind):
        return _each(_text_or_hex, array)
    if types.is_decimal(kind):
        return _each(lambda value: msgspec.Raw(f"{value:f}"), array)
    if types.is_floating(kind):
        # Through its digits, or 0.1 in 32 bits would be 0.10000000149011612.
        is_wide = types.is_float64(kind)
        return _each(_number, array if is_wide else array.cast(pa.float32()).cast(pa.string()))
    return list(array.to_pylist())


def rows_without_text(array: pa.Array) -> list[int]:
    """Those that `values_of` gives in hex."""
    if types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if array.type in _STRINGS:
        with suppress(pa.ArrowInvalid):
            array.validate(full=True)
            return []
    elif array.type not in _BYTES:
        return []
    values = array.cast(pa.large_binary()).to_pylist()
    return [row for row, value in enumerate(values) if value and not _is_text(value)]


def _nested(array: pa.Array) -> list[Any]:
    kind = array.type
    if types.is_struct(kind):
        objects = objects_of([field.name for field in kind], array.flatten())
        are_valid = array.is_valid().to_pylist()
        return [
            each if is_valid else None for each, is_valid in zip(objects, are_valid, strict=True)
        ]
    if types.is_map(kind):
        entries = pa.list_(pa.struct([kind.key_field, kind.item_field]))
        return [None if each is None else _object(each) for each in _nested(array.cast(entries))]
    items = iter(values_of(array.flatten()))
    return _each(lambda length: list(islice(items, length)), array.value_lengths())


def _object(entries: list[dict[str, Any]]) -> dict[str, Any]:
    pairs = (entry.values() for entry in entries)
    return {k if type(k) is str else msgspec.json.encode(k).decode(): v for k, v in pairs}


def _temporal(array: pa.Array) -> list[Any]:
    """ISO 8601, and in UTC if it has a zone."""
    kind = array.type
    if types.is_duration(kind):
        return _each(lambda count: _duration(count, kind.unit), array.view(pa.int64()))
    if not types.is_timestamp(kind):
        return list(array.cast(pa.string()).to_pylist())
    times = np.array(array.view(pa.int64()).to_pylist(), f"datetime64[{kind.unit}]")
    texts = np.datetime_as_string(times, timezone="UTC" if kind.tz else "naive")
    return [None if text == "NaT" else text for text in texts.tolist()]


def _duration(count: int, unit: str) -> str:
    return f"{'-' * (count < 0)}PT{Decimal(abs(count)).scaleb(-_DIGITS[unit]):f}S"


def _number(value: float | str) -> float | str:
    """JSON has no infinity. NaN, which is how pandas says missing, is encoded as null."""
    number = float(value)
    return "-" * (number < 0) + "Infinity" if math.isinf(number) else number


def _text_or_hex(value: bytes) -> str:
    return value.decode() if _is_text(value) else f"0x{value.hex()}"


def _is_text(value: bytes) -> bool:
    """Older writers do not mark strings as such."""
    return b"\0" not in value and is_utf8(value)


def _each(convert: Callable[[Any], Any], array: pa.Array) -> list[Any]:
    return [None if value is None else convert(value) for value in array.to_pylist()]
