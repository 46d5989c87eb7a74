"""Turns the columns and values of pandas, Polars, NumPy and Arrow into Python's own.

They are told by their methods and names, so that none of them need be installed.
"""

from collections.abc import Callable, Iterable, Sized
from datetime import datetime
from typing import Any, TypeVar

import numpy as np

from stream_dedup.errors import InputError

T = TypeVar("T")

_PLAIN = frozenset({str, int, bytes, tuple, list, dict, datetime, type(None)})
_NULLS = frozenset({"NAType", "NaTType", "MaskedConstant"})
_TO_LIST = ("to_pylist", "to_list", "tolist")
_TO_ROWS = ("to_pylist", "to_dicts", "to_dict")


def column(
    name: str, given: Any, count: int | None, read: Callable[[Any], T], *, takes_rows: bool = False
) -> list[T]:
    """Reads `count` values, or any number. An error names the place of the one that caused it."""
    if given is None and count is not None:
        return [read(None)] * count
    items = given if type(given) is list else _items(name, given, takes_rows)
    values: list[T] = []
    for item in items:
        try:
            values.append(read(item))
        except InputError as error:
            place = f"{name}[{len(values)}]: " if len(items) > 1 else ""
            raise InputError(f"{place}{error}") from None
    if count is not None and len(values) != count:
        raise InputError(f"there are {count} texts but {len(values)} {name}")
    return values


def plain(value: Any) -> Any:
    """Every kind of null is None, and an array is a list. NumPy's times stay as they are."""
    kind = type(value)
    if kind in _PLAIN:
        return value
    if isinstance(value, float):
        return None if value != value else float(value)
    if isinstance(value, np.generic):
        return _from_numpy(value)
    if kind.__name__ in _NULLS:
        return None
    if isinstance(value, datetime):
        return value
    if hasattr(kind, "as_py"):
        return plain(_from_arrow(value))
    if _is_table(kind) or _method(kind, _TO_LIST):
        return _items("a value", value, takes_rows=False)
    return value


def plain_throughout(value: Any) -> Any:
    """Also within objects and arrays of objects, where a field's path may lead."""
    value = plain(value)
    if type(value) is dict:
        return {name: plain_throughout(member) for name, member in value.items()}
    if type(value) is list and value and type(value[0]) is dict:
        return list(map(plain_throughout, value))
    return value


def _items(name: str, given: Any, takes_rows: bool) -> list[Any]:
    kind = type(given)
    if _is_table(kind):  # iterating over it would give its columns, or their names
        if not takes_rows:
            raise InputError(f"{name} cannot be a whole {kind.__name__}; pass one of its columns")
        to_rows = _method(kind, _TO_ROWS)
        options = ["records"] if to_rows == "to_dict" else []
        return list(_converted(name, getattr(given, to_rows), *options))
    if not _has_items(given):
        raise InputError(f"{name} must be a list, with an item for each text")
    if _is_arrow_timestamp(given):  # `to_pylist` needs pandas for nanoseconds
        return list(given.to_numpy(zero_copy_only=False))
    if isinstance(given, np.ndarray) and given.dtype.kind in "Mm":
        return list(given)  # `tolist` gives bare numbers for some units
    to_list = _method(kind, _TO_LIST)
    return list(_converted(name, getattr(given, to_list)) if to_list else given)


def _converted(name: str, convert: Callable[..., Any], *options: str) -> Any:
    try:
        return convert(*options)
    except (ValueError, OverflowError) as error:  # such as a date past the year 9999
        raise InputError(f"{name} cannot be read: {error}") from None


def _from_numpy(value: np.generic) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        return None if np.isnat(value) else value
    return plain(float(value)) if isinstance(value, np.floating) else value.item()


def _from_arrow(value: Any) -> Any:
    if value.is_valid and _is_arrow_timestamp(value):
        return np.datetime64(value.value, value.type.unit)
    return _converted("a value", value.as_py)


def _has_items(given: Any) -> bool:
    if isinstance(given, np.ndarray):
        return given.ndim > 0
    is_indexed = isinstance(given, Sized) and hasattr(given, "__getitem__")
    return (is_indexed or isinstance(given, Iterable)) and not isinstance(given, str | bytes)


def _is_arrow_timestamp(given: Any) -> bool:
    return hasattr(type(given), "type") and str(given.type).startswith("timestamp[")


def _is_table(kind: type) -> bool:
    return hasattr(kind, "columns") and bool(_method(kind, _TO_ROWS))


def _method(kind: type, names: tuple[str, ...]) -> str:
    """Asks the class, as a pandas object also has an attribute for each of its labels."""
    return next((name for name in names if hasattr(kind, name)), "")
