"""Decodes chosen members of many JSON objects into columns, and skips the rest."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any, Self

import msgspec

from stream_dedup.errors import InputError
from stream_dedup.formats.causes import kind_of
from stream_dedup.formats.limits import NOT_UTF8
from stream_dedup.formats.packed import Packed
from stream_dedup.formats.structure import flaws

MISSING = msgspec.UNSET  # a member that is absent, where None is one that is null
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
# What msgspec raises for input that it will not take.
REFUSALS = (msgspec.DecodeError, UnicodeError, RecursionError)

Columns = dict[str, list[Any]]


class Number(float):
    """A JSON number with a fraction or an exponent. Keeps its digits, which an id must not lose."""

    __slots__ = ("written",)
    written: str

    def __new__(cls, written: str) -> Self:
        number = super().__new__(cls, written)
        number.written = written
        return number


# Takes what msgspec refuses and real feeds hold: half an emoji's surrogate pair, and Python's NaN.
LENIENT = json.JSONDecoder(parse_float=Number, parse_constant=lambda _: None)


class DocumentDecoder:
    """`names` gives a key's name in the documents, where that differs."""

    def __init__(self, keys: Iterable[str], names: Mapping[str, str] | None = None) -> None:
        self._names = {key: (names or {}).get(key, key) for key in keys}
        distinct = dict.fromkeys(self._names.values())
        self._slots = {name: f"slot{number}" for number, name in enumerate(distinct)}
        self._record = msgspec.defstruct(
            "Record",
            [(slot, Any, MISSING) for slot in self._slots.values()],
            rename={slot: name for name, slot in self._slots.items()},
            gc=False,
        )
        decoder = msgspec.json.Decoder(self._record, float_hook=Number)
        self._decode, self._decode_lines = decoder.decode, decoder.decode_lines

    def decode(self, documents: Sequence[bytes], errors: dict[int, str]) -> Columns:
        """Adds to `errors` the rows that fail. They and those already there come out MISSING."""
        records = []
        if isinstance(documents, Packed):
            with suppress(*REFUSALS):
                records = self._decode_lines(documents.text)
        if len(records) != len(documents):
            records = self._decode_each(list(documents), errors)
        return {
            key: list(map(attrgetter(self._slots[name]), records))
            for key, name in self._names.items()
        }

    def _decode_each(self, documents: list[bytes], errors: dict[int, str]) -> list[msgspec.Struct]:
        for row, cause in flaws(documents).items():
            errors.setdefault(row, cause)
        if errors:
            documents = [b"{}" if row in errors else each for row, each in enumerate(documents)]
        try:
            return list(map(self._decode, documents))
        except REFUSALS:
            return [self._decode_one(each, row, errors) for row, each in enumerate(documents)]

    def _decode_one(self, document: bytes, row: int, errors: dict[int, str]) -> msgspec.Struct:
        try:
            return self._decode(document)
        except REFUSALS:
            pass
        try:
            members = parse_object(document)
        except InputError as error:
            errors[row], members = str(error), {}
        return self._record(*(members.get(name, MISSING) for name in self._slots))


def parse_object(document: bytes) -> dict[str, Any]:
    """The whole of a document that is within the limits, slowly. Raises InputError."""
    try:
        value = LENIENT.decode(document.decode())
    except UnicodeDecodeError:
        raise InputError(NOT_UTF8) from None
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting")
        raise InputError(f"not valid JSON: {problem} at character {error.pos + 1}") from None
    except ValueError:
        raise InputError("a number has too many digits") from None
    if not isinstance(value, dict):
        raise InputError(f"expected a JSON object, found {kind_of(value)}")
    return value
