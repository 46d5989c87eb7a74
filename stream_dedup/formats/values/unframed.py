"""Tells Avro and Protobuf that name no schema from text, where both are valid UTF-8.

A control character is no proof, since real posts and logs have stray ones. Nor is a length that
fits: "The quick brown fox jumps over the lazy dog" is an Avro string, whose T says 42 bytes.
"""

import re

from stream_dedup.formats.causes import NOT_UTF8
from stream_dedup.formats.json.scanning import is_utf8
from stream_dedup.formats.values.varints import read_count, read_varint

_CAUSE = (
    "the value looks binary, like Avro or Protobuf with no schema id; "
    "have the producer use a Schema Registry and give --schema-registry"
)
# Without those that texts use: tab, line feed, vertical tab, form feed, return and escape.
_CONTROL_BYTES = bytes(range(0x20)).translate(None, b"\t\n\v\f\r\x1b")
_CONTROL = re.compile(b"[%s]" % _CONTROL_BYTES)
# An Avro string of 5, 6, or 16 to 63 bytes has a length that a text may have too. It shows by being
# stuck to a sentence ("HThe bridge"), maybe after a number, or by leading a name of just that size.
_LENGTH = re.compile(
    rb"([^@#]??)[0-9A-Za-z&,:\\^](?:[A-Z][a-z]|RT |[@#]\w)"
    rb"|H[0-9a-f]{8}-[0-9a-f]{4}-|[0@P][0-9a-f]{24}|&\d{19}|\$\d{18}|\n\S{5}.|\f\S{6}.",
    re.DOTALL,
)
_WIRE_TYPES = _VARINT, _FIXED_64, _SIZED, _FIXED_32 = 0, 1, 2, 5
_MOST_STEPS = 256  # a value that fits for so long is no text


def is_binary(value: bytes) -> bool:
    has_control = len(value.translate(None, _CONTROL_BYTES)) < len(value)  # faster than a search
    if has_control and (control := _CONTROL.search(value)):
        # C programs end a text with a zero, so that alone leaves less room for chance.
        numbers = 0 if len(value) > 8 and value[control.start() :] == b"\0" else 2
        if control.start() == 0 or _is_protobuf(value, _WIRE_TYPES) or _is_avro(value, numbers):
            return True
    elif value[:1] == b"\n" and _is_protobuf(value, (_SIZED,)):  # the tag of a first string
        return True
    length = _LENGTH.match(value)
    return length is not None and _is_avro(value[len(length[1] or b"") :], 0)


def binary_cause(value: bytes) -> str | None:
    """Why a value cannot be read, if that is because it is binary."""
    if is_utf8(value):
        return _CAUSE if is_binary(value) else None
    return f"{NOT_UTF8}: {_CAUSE}" if _CONTROL.search(value) or is_binary(value) else None


def _is_protobuf(value: bytes, wire_types: tuple[int, ...]) -> bool:
    """Whether it is all fields, in the order in which serializers write them."""
    at, last_tag = 0, 1 << 3
    try:
        for _ in range(_MOST_STEPS):
            if at >= len(value):
                return at == len(value)
            tag, at = read_varint(value, at)
            wire_type = tag & 7
            if tag < last_tag or wire_type not in wire_types:
                return False
            if wire_type in (_VARINT, _SIZED):
                number, at = read_varint(value, at)
                at += number if wire_type == _SIZED else 0
            else:
                at += 8 if wire_type == _FIXED_64 else 4
            last_tag = tag
    except ValueError:
        return False
    return True


def _is_avro(value: bytes, most_numbers: int) -> bool:
    """Whether it is all strings and numbers, with each control character among the latter.

    Any byte is a number, so at most `most_numbers` may look like text.
    """
    ways, seen = [(0, most_numbers)], set[tuple[int, int]]()
    while ways and len(seen) < _MOST_STEPS:
        at, numbers = way = ways.pop()
        if at == len(value):
            return True
        if way in seen:
            continue
        seen.add(way)
        try:
            end = read_varint(value, at)[1]
            if value[end - 1] < 0x20:
                ways.append((end, numbers))
            elif numbers:
                ways.append((end, numbers - 1))
            stop = end + read_count(value, at)[0]
        except ValueError:
            continue
        if stop <= len(value) and not _CONTROL.search(value, end, stop):
            ways.append((stop, numbers))
    return bool(ways)
