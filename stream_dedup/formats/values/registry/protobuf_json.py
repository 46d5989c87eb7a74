"""A Protobuf message as JSON, in which every field has a member under its .proto name.

The library's own mapping leaves out what is unset, so that a post without a text would look like
a misnamed field. It also refuses a whole message for one `Any` of a type that it does not know.
"""

import math
from contextlib import suppress
from typing import Any

import numpy as np
from google.protobuf.descriptor import FieldDescriptor as Field
from google.protobuf.json_format import MessageToDict
from google.protobuf.message_factory import GetMessageClass

from stream_dedup.errors import InputError

MOST_MEMBERS = 2**20  # two bytes can stand for a message with all of its fields

_ANY = "google.protobuf.Any"
_WRAPPED = ("Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes", "")
# These have a JSON form of their own, such as a time's string.
_SPECIAL = {
    f"google.protobuf.{name}"
    for name in ("Timestamp", "Duration", "FieldMask", "Struct", "ListValue")
} | {f"google.protobuf.{name}Value" for name in _WRAPPED}
_NOT_FINITE = {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}


class Converter:
    """For the messages of one pool, and one thread at a time."""

    def __init__(self, pool: Any) -> None:
        self._pool = pool
        self._blanks: dict[str, dict[str, Any]] = {}  # at most one for each of the pool's types
        self._members = 0

    def convert(self, message: Any) -> Any:
        self._members = 0
        return self._message(message, unpacks=True)

    def _message(self, message: Any, unpacks: bool) -> Any:
        kind = message.DESCRIPTOR
        name = kind.full_name
        if name in _SPECIAL:
            with suppress(ValueError):  # a time out of range keeps its fields, and may go unused
                return MessageToDict(message)
        if name == _ANY and unpacks:
            with suppress(KeyError):
                return self._unpacked(message)
        if name not in self._blanks:
            blank = type(message)()
            self._blanks[name] = {field.name: self._unset(field, blank) for field in kind.fields}
        self._members += len(self._blanks[name])
        if self._members > MOST_MEMBERS:
            raise InputError(f"the Protobuf message has more than {MOST_MEMBERS:,} fields in all")
        given = {key.name: self._field(key, value, unpacks) for key, value in message.ListFields()}
        return self._blanks[name] | given

    def _unpacked(self, packed: Any) -> dict[str, Any]:
        """One within it stays packed: each level would be another copy, with no limit of depth."""
        kind = self._pool.FindMessageTypeByName(packed.type_url.rpartition("/")[2])
        inner = self._message(GetMessageClass(kind).FromString(packed.value), unpacks=False)
        members = {"value": inner} if kind.full_name in _SPECIAL else inner
        return {"@type": packed.type_url, **members}

    def _unset(self, field: Any, blank: Any) -> Any:
        if field.has_presence and not field.has_default_value:
            return None
        return self._field(field, getattr(blank, field.name), unpacks=False)

    def _field(self, field: Any, value: Any, unpacks: bool) -> Any:
        if field.has_presence or isinstance(value, str | bytes | int | float):
            return self._single(field, value, unpacks)
        if field.message_type and field.message_type.GetOptions().map_entry:
            item = field.message_type.fields_by_name["value"]
            # Sorted, as a map's own order differs from one process to the next.
            return {_key(key): self._single(item, value[key], unpacks) for key in sorted(value)}
        return [self._single(field, each, unpacks) for each in value]

    def _single(self, field: Any, value: Any, unpacks: bool) -> Any:
        match field.cpp_type:
            case Field.CPPTYPE_STRING if type(value) is bytes and field.type == Field.TYPE_STRING:
                return value.decode()  # raises: proto2 hands over what is not UTF-8 as bytes
            case Field.CPPTYPE_MESSAGE:
                return self._message(value, unpacks)
            case Field.CPPTYPE_INT64 | Field.CPPTYPE_UINT64:
                return str(value)
            case Field.CPPTYPE_ENUM if value in field.enum_type.values_by_number:
                return field.enum_type.values_by_number[value].name
            case Field.CPPTYPE_FLOAT | Field.CPPTYPE_DOUBLE if not math.isfinite(value):
                return _NOT_FINITE[str(value)]
            case Field.CPPTYPE_FLOAT:
                return float(str(np.float32(value)))  # 0.1, and not 0.10000000149
        return value


def _key(key: str | int) -> str:
    return key if isinstance(key, str) else str(key).lower()
