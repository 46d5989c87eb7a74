"""Arrow's columns as values for JSON.

Not `to_pylist` alone, which fails on nanoseconds, on far dates and on zones that it does not know.
"""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from itertools import islice
from typing import Any
from uuid import UUID

import msgspec
import numpy as np
import pyarrow as pa
from pyarrow import types

from stream_dedup.files.source import BLOCK_SIZE
from stream_dedup.formats.causes import LARGEST_MESSAGE
from stream_dedup.formats.json.scanning import is_utf8

_DIGITS = {"s": 0, "ms": 3, "us": 6, "ns": 9}
_MOST_ITEMS = 2**12  # of a long list, as Python's objects at a time
_BYTES = {pa.binary().id, pa.large_binary().id, pa.binary_view().id}
_STRINGS = {pa.string().id, pa.large_string().id, pa.string_view().id}


def objects_of(names: list[str], columns: list[pa.Array]) -> list[dict[str, Any]]:
    rows = zip(*map(values_of, columns), strict=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


def values_of(array: pa.Array) -> list[Any]:
    kind = array.type
    if kind.id in _STRINGS:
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
    if kind.id in _BYTES or types.is_fixed_size_binary(kind):
        return _each(_text_or_hex, array)
    if types.is_decimal(kind):
        return _each(lambda value: msgspec.Raw(f"{value:f}"), array)
    if types.is_floating(kind):
        # Through its digits, or 0.1 in 32 bits would be 0.10000000149011612.
        is_wide = types.is_float64(kind)
        return _each(_number, array if is_wide else array.cast(pa.float32()).cast(pa.string()))
    return list(array.to_pylist())


def least_size(array: pa.Array) -> int:
    """The fewest bytes that the values take as JSON. It expands no dictionary to find out."""
    kind, valid = array.type, len(array) - array.null_count
    if isinstance(kind, pa.BaseExtensionType):
        return least_size(array.storage)
    if types.is_struct(kind):
        names = sum(len(field.name) + len('"":') for field in kind)
        return int(valid * names + sum(map(least_size, array.flatten())))
    if types.is_map(kind):
        return sum(map(least_size, _as_lists(array).flatten().flatten()))
    if types.is_nested(kind):
        return len(array) + least_size(array.flatten())
    if types.is_dictionary(kind):
        import pyarrow.compute as pc  # slow to load, and most files do without it

        lengths = pc.binary_length(array.dictionary.cast(pa.large_binary()))
        text = pc.sum(lengths.take(array.indices), min_count=0).as_py()
    elif types.is_string(kind):  # a cast would load that module
        text = array.view(pa.binary()).total_values_length
    elif kind.id in _STRINGS or kind.id in _BYTES:
        text = array.cast(pa.large_binary()).total_values_length
    elif types.is_fixed_size_binary(kind):
        text = valid * kind.byte_width
    else:
        text = valid * len("PT0S") if types.is_temporal(kind) else 0
    return int(2 * len(array) + text)  # a digit or a quote, and a comma


def rows_without_text(array: pa.Array) -> list[int]:
    """Those that `values_of` gives in hex."""
    if types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if array.type.id in _STRINGS:
        with suppress(pa.ArrowInvalid):
            array.validate(full=True)
            return []
    elif array.type.id not in _BYTES:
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
    lists, whole = _as_lists(array), _object if types.is_map(kind) else list
    if least_size(lists) > 2 * BLOCK_SIZE:
        return [_encoded(each.values, whole) if each.is_valid else None for each in lists]
    items = iter(values_of(lists.flatten()))
    return _each(lambda length: whole(islice(items, length)), lists.value_lengths())


def _as_lists(array: pa.Array) -> pa.Array:
    kind = array.type
    if not types.is_map(kind):
        return array
    return array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))


def _encoded(items: pa.Array, whole: Callable[[Any], Any]) -> msgspec.Raw:
    """A long list, whose objects would take up to 30 times its size. Cut once it is oversize."""
    opening, closing = msgspec.json.encode(whole([]))
    written = bytearray([opening])
    for at in range(0, len(items), _MOST_ITEMS):
        part = msgspec.json.encode(whole(values_of(items.slice(at, _MOST_ITEMS))))
        written += b"," * bool(at) + part[1:-1]
        if len(written) > LARGEST_MESSAGE:
            break
    written.append(closing)
    return msgspec.Raw(written)


def _object(entries: Iterable[dict[str, Any]]) -> dict[str, Any]:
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
