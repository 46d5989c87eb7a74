"""Adds a verdict to a JSON object without encoding it again, so every value keeps its bytes."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from stream_dedup.formats.json.large import LARGEST_PARSED, Lazy
from stream_dedup.formats.json.lenient import REFUSALS

MEMBER = "dedup"

Written = bytes | memoryview

encode = msgspec.json.Encoder().encode
_decode_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def with_member(document: bytes, verdict: Any) -> bytes:
    """A valid JSON object with `verdict` as its last member, in place of any earlier one."""
    body = document.strip()[:-1].rstrip()
    # A name can also be spelled with escapes, and those of its letters start so.
    may_have_one = b'"dedup"' in body or b"\\u006" in body or b"\\u007" in body
    if may_have_one and any(name == MEMBER for name, _ in members_of(document).items()):
        body = without_member(document)
    return b'%s%s"dedup":%s}' % (body, b"" if body == b"{" else b",", encode(verdict))


def without_member(document: bytes) -> bytes:
    """A valid JSON object without its verdict, and without its closing brace."""
    body = bytearray()
    for piece in unclosed(item for item in members_of(document).items() if item[0] != MEMBER):
        body += piece
    return bytes(body or b"{")


def members_of(document: bytes) -> dict[str, memoryview] | Lazy:
    """The `items` are the names of a valid JSON object, each with its value as written."""
    if len(document) > LARGEST_PARSED:
        return Lazy.of(document)
    try:
        return {name: memoryview(value) for name, value in _decode_members(document).items()}
    except REFUSALS:
        return dict(Lazy.of(document).items())


def unclosed(members: Iterable[tuple[str, Written]]) -> Iterator[Written]:
    """An object in pieces, up to its closing brace. Nothing, if it has no members."""
    for number, (name, value) in enumerate(members):
        yield b"%s%s:" % (b"," if number else b"{", encode_string(name))
        yield value


def encode_string(text: str) -> bytes:
    """Also one with a lone surrogate, which msgspec refuses."""
    try:
        return encode(text)
    except UnicodeEncodeError:
        return json.dumps(text).encode()
