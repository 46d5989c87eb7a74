"""Event times as feeds write them, turned into milliseconds since 1970."""

import math
import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone, tzinfo
from decimal import Decimal
from functools import partial
from itertools import product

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
# A date without separators, with or without minutes, seconds and milliseconds. As epoch numbers
# these would lie before 1977 or after 2500.
_COMPACT = [range(19 * 10 ** (digits - 2), 21 * 10 ** (digits - 2)) for digits in (8, 12, 14, 17)]
# The years 2000 to 2049 in a spreadsheet's days. As seconds, all would lie within one window.
_SERIALS_START, _SERIALS_END = 36_526, 54_789
_LEAP_SECOND = re.compile(r":60(?<=\d\d:\d\d:60)")
# Hours east of UTC, for the names of RFC 2822 and the common ones that mean one thing.
_ZONES = {"UT": 0, "UTC": 0, "GMT": 0, "Z": 0, "EST": -5, "EDT": -4, "CST": -6, "CDT": -5}
_ZONES |= {"MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "WET": 0, "WEST": 1, "CET": 1, "CEST": 2}
_ZONES |= {"EET": 2, "EEST": 3, "MSK": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "BST": 1}
# What adds nothing: a weekday in any language, and a zone's name before or after its offset, as
# Go and JavaScript write it. dateutil would turn the sign of GMT+1 around, as POSIX does.
_REDUNDANT = re.compile(
    r"^[^\W\d]+, *| ?\(\w{1,3}\)(?= \d)"
    rf"|(?<![A-Z])({'|'.join(_ZONES)}) ?(?=[+-]\d)"
    r"|((?<=[+-]\d{4})|(?<=[+-]\d\d:\d\d)|(?<=\dZ))( [A-Z+-]\w*( M=.*)?| ?[(\[].*)$"
)
# RFC 2822 and Twitter's form. The mail parser is ten times as fast as dateutil, but it misreads
# other forms, so only these get there.
_MAIL_DATE = re.compile(
    r"\d\d? [A-Z]{3} (\d\d){1,2} +\d\d?(:\d\d){1,2}( [+-]\d{4}| GMT| UTC?| [ECMP][SD]T)?"
    r"|\w{3} [A-Z]{3} \d\d \d\d:\d\d:\d\d [+-]\d{4} \d{4}"
)
_DIGITS_ALONE = re.compile(r"(?!\d{4}\D).*(?<![\d:])(\d\d?[-/. ]+){2}(\d\d){1,2}(?![\d:])|\d{6}\b")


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


def whole_numbers_to_epoch_ms(values: Sequence[int], unit: str) -> NDArray[np.int64] | None:
    """`to_epoch_ms` of a whole column at once, or None unless all of it is in one unit."""
    least, most = min(values), max(values)
    per_second = _per_second(least, unit)
    if least < 0 or most * 1000 > LARGEST_TIME_MS * per_second or most >= 2**63:
        return None
    if per_second != _per_second(most, unit) or (unit == "auto" and _may_be_compact(least, most)):
        return None
    column = np.fromiter(values, np.int64, len(values))
    return column * 1000 if per_second == 1 else column // (per_second // 1000)


def _per_second(number: int | Decimal, unit: str) -> int:
    if unit != "auto":
        return _PER_SECOND[unit]
    return int(1000 ** bisect_right(_UNIT_BOUNDS, abs(int(number))))


def _may_be_compact(least: int, most: int) -> bool:
    return any(least < each.stop and most >= each.start for each in _COMPACT)


def _from_number(number: int | Decimal, unit: str) -> int:
    if unit == "auto" and number == (whole := int(number)) and _may_be_compact(whole, whole):
        with suppress(ValueError):
            digits = f"{whole:0<17}"
            return to_epoch_ms(datetime.fromisoformat(f"{digits[:8]}T{digits[8:14]}.{digits[14:]}"))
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
    try:
        if len(text) > _LONGEST_TIME:
            raise ValueError
        if _NUMBER.fullmatch(text):
            if unit == "auto" and _SERIALS_START <= float(text) < _SERIALS_END:
                raise InputError(
                    "a spreadsheet counts days so; write YYYY-MM-DD, or set --time-unit s"
                )
            return _from_number(Decimal(text), unit)
        return to_epoch_ms(_parse_date(text))
    except InputError as error:
        raise InputError(f"{quoted(text)} is ambiguous: {error}") from None
    except (ValueError, ArithmeticError):
        advice = "use an epoch number, or a date with its year, month and day"
        raise InputError(f"{quoted(text)} is not a time; {advice}") from None


def _parse_date(text: str) -> datetime:
    """Raises InputError if it can be read in two ways."""
    if text[10:11] != "-":  # it would take the rest of 2031-03-01-10-15 for an offset
        with suppress(ValueError):
            return datetime.fromisoformat(text.removesuffix(" UTC").replace("/", "-"))
    text = _LEAP_SECOND.sub(":59", text.upper())
    if _MAIL_DATE.fullmatch(text) or _MAIL_DATE.fullmatch(text := _REDUNDANT.sub("", text)):
        from email.utils import parsedate_to_datetime  # slow to import

        return parsedate_to_datetime(text)
    from dateutil.parser import parse

    # dateutil guesses, so it is asked again with other guesses. What is written agrees in all.
    read: Callable[..., datetime] = partial(parse, text, tzinfos=_zone)
    first, other = read(default=datetime(2000, 1, 1)), read(default=datetime(2004, 3, 3, 1))
    has_clock = ":" in text or "AM" in text or "PM" in text
    if first.date() != other.date() or (first.hour == other.hour and not has_clock):
        raise ValueError
    if _DIGITS_ALONE.match(text):
        orders = product((False, True), repeat=2)
        if any(read(dayfirst=day, yearfirst=year) != first for day, year in orders):
            raise InputError("it may have the day or the month first; write YYYY-MM-DD")
    return first


def _zone(name: str | None, offset_s: int | None) -> tzinfo:
    if name and name not in _ZONES:
        raise InputError(f"{name} may be one of several zones; write only its offset, as +0100")
    return timezone(timedelta(seconds=3600 * _ZONES[name or "Z"] if offset_s is None else offset_s))
