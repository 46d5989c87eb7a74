"""Durations and sizes as people write them."""

import re
from datetime import timedelta

from stream_dedup.errors import SettingsError

_MILLISECONDS = {"ms": 1, "s": 1000, "m": 60_000, "h": 3_600_000, "d": 86_400_000, "w": 604_800_000}
_BYTES = {"": 1, "b": 1} | {
    prefix + suffix: base**power
    for power, prefix in enumerate("kmgt", start=1)
    for suffix, base in (("", 1000), ("b", 1000), ("i", 1024), ("ib", 1024))
}
_QUANTITY = re.compile(r"\s*(\d{1,18}(?:\.\d+)?)\s*([a-z]*)\s*")
_LARGEST = 2**60  # leaves room for sums in 64 bits


def duration_ms(name: str, value: str | timedelta) -> int:
    written = f"{value.total_seconds():f}s" if isinstance(value, timedelta) else value
    return _quantity(name, written, _MILLISECONDS, "a duration such as 90s, 1h or 7d")


def size_bytes(name: str, value: str | int) -> int:
    return _quantity(name, str(value), _BYTES, "a size such as 512MB or 2GiB")


def _quantity(name: str, written: str, units: dict[str, int], expected: str) -> int:
    match = _QUANTITY.fullmatch(str(written).lower())
    amount = round(float(match[1]) * units[match[2]]) if match and match[2] in units else 0
    if not 0 < amount <= _LARGEST:
        raise SettingsError(f"{name} must be {expected}, above zero, not {written!r}")
    return amount
