"""Adds a verdict to a JSON object without encoding it again, so every value keeps its bytes."""

import json
import re
from typing import Any

import msgspec

from stream_dedup.formats.documents import REFUSALS

MEMBER = "dedup"

encode = msgspec.json.Encoder().encode
_decode_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_PUNCTUATION = re.compile(r"[ \t\r\n,:]*")
# Only finds where values end, so numbers stay unread, however long they are.
_skip = json.JSONDecoder(parse_int=len, parse_float=len).raw_decode


def with_member(document: bytes, verdict: Any) -> bytes:
    """A valid JSON object with `verdict` as its last member, in place of any earlier one."""
    body = document.strip()[:-1].rstrip()
    # A name can also be spelled with escapes, and those of its letters start so.
    if b'"dedup"' in body or b"\\u006" in body or b"\\u007" in body:
        members = members_of(document)
        if members.pop(MEMBER, None) is not None:
            body = join_members(members)[:-1]
    return b'%s%s"dedup":%s}' % (body, b"" if body == b"{" else b",", encode(verdict))


def members_of(document: bytes) -> dict[str, bytes]:
    """The names of a valid JSON object, each with its value as written."""
    try:
        return {name: bytes(value) for name, value in _decode_members(document).items()}
    except REFUSALS:
        return _members_leniently(document.decode().strip())


def join_members(members: dict[str, bytes]) -> bytes:
    return b"{%s}" % b",".join(_name(name) + b":" + value for name, value in members.items())


def _name(name: str) -> bytes:
    try:
        return encode(name)
    except UnicodeEncodeError:
        return json.dumps(name).encode()


def _members_leniently(text: str) -> dict[str, bytes]:
    members = {}
    at = _past_punctuation(text, 1)
    while text[at] != "}":
        name, at = _skip(text, at)
        start = _past_punctuation(text, at)
        _, end = _skip(text, start)
        members[name] = text[start:end].encode()
        at = _past_punctuation(text, end)
    return members


def _past_punctuation(text: str, at: int) -> int:
    match = _PUNCTUATION.match(text, at)
    return match.end() if match else at
