"""Large JSON, left as bytes and read a member at a time.

Parsed whole, 8 MiB of tiny members are about 200 MB of Python objects, past the least --memory.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, Self

import msgspec

from stream_dedup.errors import InputError
from stream_dedup.formats.json.lenient import LENIENT, REFUSALS, Number, made_strict
from stream_dedup.formats.json.scanning import marks_of

LARGEST_PARSED = 2**19  # bytes, which may take 40 times as much as objects

_decode = msgspec.json.Decoder(float_hook=Number).decode
_skip = msgspec.json.Decoder(msgspec.Raw).decode
_NAME = re.compile(rb'("[^"\\]*+(?>\\.[^"\\]*+)*+")\s*+:\s*+')
_SPACE = b" \t\r\n"
_KINDS = {ord("{"): "an object", ord("["): "an array"}


class Lazy:
    """A valid JSON value, with no space around it."""

    def __init__(self, written: memoryview) -> None:
        self.written = written
        self.is_object, self.is_array = written[0] == ord("{"), written[0] == ord("[")
        self.json_kind = _KINDS.get(written[0], "a number with too many digits")

    @classmethod
    def of(cls, document: bytes) -> Self:
        """Takes UTF-8 within the limit of nesting. Raises InputError unless it is valid JSON."""
        with suppress(*REFUSALS):
            return cls(memoryview(_skip(document)))
        try:
            _skip(made_strict(document))
        except REFUSALS as error:
            problem = str(error).removeprefix("JSON is malformed: ")
            raise InputError(f"not valid JSON: {problem}") from None
        return cls(_stripped(memoryview(document)))

    def items(self) -> Iterator[tuple[str, memoryview]]:
        """An object's names, each with its value as written. A name may come again."""
        for member in self.parts():
            name = _NAME.match(member)
            assert name
            yield value_of(member[: name.end(1)]), member[name.end() :]

    def pick(self, names: set[str]) -> dict[str, Any]:
        """Those of an object's members."""
        written = {name: value for name, value in self.items() if name in names}
        return {name: value_of(value) for name, value in written.items()}

    def item(self, index: int, default: Any) -> Any:
        return next(map(value_of, islice(self.parts(), index, None)), default)

    def values(self) -> Iterator[Any]:
        """An array's items."""
        return map(value_of, self.parts())

    def parts(self) -> Iterator[memoryview]:
        start = 1
        for positions, steps, depths in marks_of(self.written):
            for end in positions[(depths == 0) | ((depths == 1) & (steps == 0))].tolist():
                if part := _stripped(self.written[start:end]):
                    yield part
                start = end + 1


def value_of(written: memoryview) -> Any:
    """What valid JSON stands for, except that a large object or array is Lazy."""
    if len(written) > LARGEST_PARSED and written[0] in _KINDS:
        return Lazy(written)
    return _parsed(written)


def parsed(value: Any) -> Any:
    """For those who need all of a value, whatever it costs."""
    return _parsed(value.written) if isinstance(value, Lazy) else value


def _parsed(written: memoryview) -> Any:
    try:
        return _decode(written)
    except REFUSALS:
        pass
    try:
        return LENIENT.decode(str(written, "utf-8"))
    except ValueError:  # Python refuses a number of thousands of digits
        return Lazy(written)


def _stripped(written: memoryview) -> memoryview:
    start, end = 0, len(written)
    while start < end and written[start] in _SPACE:
        start += 1
    while start < end and written[end - 1] in _SPACE:
        end -= 1
    return written[start:end]
