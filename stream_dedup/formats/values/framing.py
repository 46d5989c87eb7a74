"""Confluent's wire format: a schema's id, before the value or in a header, and a payload."""

from typing import NamedTuple
from uuid import UUID

from stream_dedup.errors import InputError
from stream_dedup.formats.causes import LARGEST_MESSAGE
from stream_dedup.formats.json.lazy import Lazy

SCHEMA_HEADER = "__value_schema_id"

Headers = list[tuple[str, bytes | None]] | None
SchemaId = int | UUID

_ID_END, _GUID_END = 5, 17  # each follows a byte, 0 or 1, that says which it is


class Frame(NamedTuple):
    schema_id: SchemaId
    payload: bytes
    # What follows the id in a header, which is Protobuf's message indexes. None without a header.
    header_rest: bytes | None = None


def frame_of(value: bytes, headers: Headers) -> Frame | None:
    """None for a value that needs no schema. Raises InputError for a header that holds no id."""
    if len(value) > LARGEST_MESSAGE:
        return None
    header = schema_header(headers) if headers else None
    if header is None:
        if len(value) < _ID_END or value[0]:
            return None
        return Frame(int.from_bytes(value[1:_ID_END]), value[_ID_END:])
    if _is_json_object(value):  # of a JSON Schema, or converted by one who left the header on
        return None
    if len(header) >= _ID_END and header[0] == 0:
        return Frame(int.from_bytes(header[1:_ID_END]), value, header[_ID_END:])
    if len(header) >= _GUID_END and header[0] == 1:
        return Frame(UUID(bytes=header[1:_GUID_END]), value, header[_GUID_END:])
    raise InputError(f"the header {SCHEMA_HEADER} holds neither a schema's id nor its GUID")


def schema_header(headers: Headers) -> bytes | None:
    """The last one counts, as for Confluent's Java deserializers."""
    return dict(headers or ()).get(SCHEMA_HEADER)


def without_schema_header(headers: Headers) -> Headers:
    return headers and [header for header in headers if header[0] != SCHEMA_HEADER]


def _is_json_object(value: bytes) -> bool:
    try:
        return value[:1] == b"{" and Lazy.of(value).is_object
    except InputError:
        return False
