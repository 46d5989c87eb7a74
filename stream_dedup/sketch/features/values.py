"""Reads the plain values that features are made of. Each function raises InputError."""

import math
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

from stream_dedup.errors import InputError

_LONGEST_QUOTE = 40  # characters; enough to recognise a value, too few to leak a message


def as_number(value: Any) -> float:
    """Digits in a string count, since a CSV file has nothing else."""
    if isinstance(value, bool) or not isinstance(value, str | bytes | Real | Decimal):
        raise unexpected("a number", value)
    try:
        number = float(value)
    except (ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise unexpected("a finite number", value)
    return number + 0.0  # makes -0.0 equal to 0.0 bit for bit


def as_bytes(value: Any, expected: str = "bytes or a string") -> bytes:
    if isinstance(value, str):
        return value.encode(errors="surrogatepass")
    if not isinstance(value, bytes | bytearray | memoryview):
        raise unexpected(expected, value)
    return bytes(value)


def is_absent(value: Any) -> bool:
    return value is None or (isinstance(value, str | bytes) and not value.strip())


def unexpected(expected: str, value: Any) -> InputError:
    return InputError(f"expected {expected}, found {described(value)}")


def described(value: Any) -> str:
    if isinstance(value, str | bytes):
        return repr(value[:_LONGEST_QUOTE]) + ("…" if len(value) > _LONGEST_QUOTE else "")
    kinds = (
        (type(None), "null"),
        (bool, "a boolean"),
        (Real, "a number"),
        (list | tuple, "an array"),
        (Mapping, "an object"),
    )
    return next((name for kind, name in kinds if isinstance(value, kind)), type(value).__name__)
