"""The JSON that msgspec refuses and real feeds hold: half an emoji's surrogate pair, and NaN."""

import json
from typing import Self

import msgspec

# What msgspec raises for input that it will not take.
REFUSALS = (msgspec.DecodeError, UnicodeError, RecursionError)

# Each stand-in is as long as what it replaces, and valid in the same places.
_STAND_INS = {
    b"NaN": b"[ ]",
    b"-Infinity": b"[       ]",
    b"Infinity": b"[      ]",
    b"\\ud": b"\\u0",
    b"\\uD": b"\\u0",
}


class Number(float):
    """A JSON number with a fraction or an exponent. Keeps its digits, which an id must not lose."""

    __slots__ = ("written",)
    written: str

    def __new__(cls, written: str) -> Self:
        number = super().__new__(cls, written)
        number.written = written
        return number


LENIENT = json.JSONDecoder(parse_float=Number, parse_constant=lambda _: None)


def made_strict(document: bytes) -> bytes:
    """Another document, which msgspec finds valid if LENIENT finds this one so."""
    for lenient, strict in _STAND_INS.items():
        document = document.replace(lenient, strict)
    return document
