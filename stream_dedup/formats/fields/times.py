"""Event times as feeds write them, turned into milliseconds since 1970."""

import math
import re
from bisect import bisect_right
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import LARGEST_TIME_MS
from stream_dedup.errors import InputError
from stream_dedup.formats.causes import kind_of, quoted

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# A number at or past each of these is in the next finer unit, which is right from 1973 to 5138.
_UNIT_BOUNDS = (10**11, 10**14, 10**17)
_LONGEST_TIME = 80  # characters
_INTEGERS, _FLOATS = (int, np.integer), (float, np.floating)
_NOT_NUMBERS = (bool, np.timedelta64)  # though each is a subclass of an integer
_SECONDS = {"W": 604_800, "D": 86_400, "h": 3600, "m": 60}
_NUMPY_PER_SECOND = _PER_SECOND | {"ps": 10**12, "fs": 10**15, "as": 10**18}
_MOST_MONTHS = 10**10  # past LARGEST_TIME_MS, and short of an overflow in days

_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]*)?([eE][+-]?[0-9]{1,3})?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[T ]+(\d\d?)(:.*))?")
_YEAR_LAST = re.compile(r"\d\d?[-/.]\d\d?[-/.]\d\d")
_LEAP_SECOND = re.compile(r"(?<=\d\d:\d\d:)60")
# The mail parser takes any word as a zone and ignores it, so only those that it knows get there.
_CLOCK = r"\d\d?:\d\d(:\d\d)?"
_ZONE = r"([+-]\d{4}|UTC?|GMT|Z|[ECMP][SD]T)"
_RFC_2822 = rf"([A-Z]+, *)?\d\d?[ -][A-Z]{{3,9}}[ -]\d{{2,4}} +{_CLOCK}( +{_ZONE}( \(.*\))?)?"
_TWITTER = rf"[A-Z]{{3}} [A-Z]{{3}} +\d\d? {_CLOCK}( {_ZONE})? \d{{4}}"
_MAIL_DATE = re.compile(f"{_RFC_2822}|{_TWITTER}")


def to_epoch_ms(value: object, unit: str = "auto") -> int:
    """Reads a number, a string, a date or a datetime. A time without a zone is in UTC.

    Raises InputError if the value is no time. One that is merely far off is clamped.
    """
    if isinstance(value, str):
        return _from_text(value.strip(), unit)
    if isinstance(value, datetime):
        if type(value) is not datetime and hasattr(value, "to_datetime64"):
            return _from_numpy(value.to_datetime64())  # pandas' has a wider range, and a null
        aware = value if value.utcoffset() is not None else value.replace(tzinfo=UTC)
        return (aware - _EPOCH) // _MILLISECOND
    if isinstance(value, _INTEGERS) and not isinstance(value, _NOT_NUMBERS):
        return _from_number(int(value), unit)
    if isinstance(value, _FLOATS):
        if not math.isfinite(value):
            raise InputError(f"{value} is not a time")
        # Through its digits, since the float nearest to 1.001 lies below 1001 ms.
        return _from_number(Decimal(repr(float(value))), unit)
    if isinstance(value, np.datetime64):
        return _from_numpy(value)
    if isinstance(value, date):
        return (value - _EPOCH.date()) // _MILLISECOND
    raise InputError(f"{kind_of(value)} is not a time")


def whole_numbers_to_epoch_ms(values: list[int], unit: str) -> NDArray[np.int64] | None:
    """`to_epoch_ms` of a whole column at once, or None unless all of it is in one unit."""
    least, most = min(values), max(values)
    per_second = _per_second(least, unit)
    if least < 0 or most * 1000 > LARGEST_TIME_MS * per_second or most >= 2**63:
        return None
    if per_second != _per_second(most, unit):
        return None
    column = np.array(values, np.int64)
    return column * 1000 if per_second == 1 else column // (per_second // 1000)


def _per_second(number: int | Decimal, unit: str) -> int:
    if unit != "auto":
        return _PER_SECOND[unit]
    return int(1000 ** bisect_right(_UNIT_BOUNDS, abs(int(number))))


def _from_number(number: int | Decimal, unit: str) -> int:
    milliseconds = math.floor(number * 10**9) // (_per_second(number, unit) * 10**6)
    return max(-LARGEST_TIME_MS, min(milliseconds, LARGEST_TIME_MS))


def _from_numpy(time: np.datetime64) -> int:
    """In Python's integers, since NumPy's change of unit overflows silently."""
    unit, step = np.datetime_data(time.dtype)
    count = int(time.astype(np.int64))
    if count == -(2**63):
        raise InputError("NaT is not a time")
    count *= step
    if unit in ("Y", "M"):
        months = max(-_MOST_MONTHS, min(count * (12 if unit == "Y" else 1), _MOST_MONTHS))
        return _from_numpy(np.datetime64(months, "M").astype("datetime64[D]"))
    return _from_number(
        count * 1000 * _SECONDS.get(unit, 1) // _NUMPY_PER_SECOND.get(unit, 1), "ms"
    )


def _from_text(text: str, unit: str) -> int:
    if len(text) <= _LONGEST_TIME:
        if _NUMBER.fullmatch(text):
            return _from_number(Decimal(text), unit)
        try:
            return to_epoch_ms(_parse_date(text))
        except (ValueError, OverflowError):
            pass
    if _YEAR_LAST.match(text):
        raise InputError(f"{quoted(text)} may have the day or the month first; write YYYY-MM-DD")
    raise InputError(
        f"{quoted(text)} is not a time; use an epoch number, ISO 8601, RFC 2822 or Twitter's form"
    )


def _parse_date(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        text = _LEAP_SECOND.sub("59", text.upper())
    if _MAIL_DATE.fullmatch(text):
        from email.utils import parsedate_to_datetime  # slow to import

        return parsedate_to_datetime(text)
    # Near misses of ISO 8601, as databases and spreadsheets write them.
    text = re.sub(r" ?(UTC|GMT)$", "Z", text)
    if parts := _YEAR_FIRST.fullmatch(text):
        year, month, day, hour, rest = parts.groups("")
        text = f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest.replace(' ', '')}"
    return datetime.fromisoformat(text)
