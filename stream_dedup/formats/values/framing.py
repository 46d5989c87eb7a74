"""Confluent's wire format: a schema's id, before the payload or in a header."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import repeat
from typing import Literal, NamedTuple
from uuid import UUID

from stream_dedup.errors import InputError
from stream_dedup.formats.json.large import Lazy

Headers = list[tuple[str, bytes | None]] | None
Part = Literal["key", "value"]

_ID_END, _GUID_END = 5, 17  # each follows a byte, 0 or 1, that says which it is
_GLUE_STARTS, _GLUE_END = (b"\3\0", b"\3\5"), 18  # a version, a compression and a UUID
_APICURIO_HEADERS = {
    part: (f"apicurio.{part}.globalId", f"apicurio.{part}.contentId") for part in ("key", "value")
}


class SchemaKey(NamedTuple):
    """An id is unique only within a context, which the registry finds by the subject."""

    subject: str
    id: int | UUID

    def __str__(self) -> str:
        # The first half of an 8-byte id is zero, and Confluent's ids start at 1.
        hint = " (or Apicurio's 8-byte id, which is not supported)" if self.id == 0 else ""
        return f"schema id {self.id}{hint}"


class Frame(NamedTuple):
    schema: SchemaKey
    payload: bytes
    # What follows the id in a header, which is Protobuf's message indexes. None without a header.
    header_rest: bytes | None = None


def frame_of(data: bytes, headers: Headers, topic: str, part: Part) -> Frame | None:
    """None for bytes that need no schema. Raises InputError for a framing that cannot be read."""
    subject, named = f"{topic}-{part}", dict(headers or ())  # the last of a name counts, as in Java
    header = named.get(schema_header(part))
    if header is not None or (named and any(name in named for name in _APICURIO_HEADERS[part])):
        if _is_json_object(data):  # of a JSON Schema, or converted by one who left the header on
            return None
        if header is None:
            raise InputError(f"the {part}'s schema id is in Apicurio's header, which is not read")
        if not (split := _split_id(header)):
            raise InputError(f"the header {schema_header(part)} holds neither an id nor a GUID")
        return Frame(SchemaKey(subject, split[0]), data, split[1])
    if data[:2] in _GLUE_STARTS and len(data) >= _GLUE_END:
        raise InputError(f"the {part} looks like AWS Glue's wire format, which is not supported")
    split = _split_id(data)
    return Frame(SchemaKey(subject, split[0]), split[1]) if split else None


def schemas_in(
    column: Iterable[bytes | None], headers: Iterable[Headers], topics: Iterable[str], part: Part
) -> Iterator[SchemaKey]:
    """Leaves out what starts like JSON, as it nearly always is."""
    rows = zip(column, headers or repeat(None), topics or repeat(""), strict=False)
    last = None  # most records repeat it
    for data, own, topic in rows:
        if data is None or (data[:2] == b'{"' if own else data[:1] > b"\1"):
            continue
        if (naming := (data[: _GUID_END if any(data[:1]) else _ID_END], own, topic)) != last:
            last = naming
            with suppress(InputError):  # which decoding will report
                if frame := frame_of(data, own, topic, part):
                    yield frame.schema


def schema_header(part: Part) -> str:
    return f"__{part}_schema_id"


def _split_id(data: bytes) -> tuple[int | UUID, bytes] | None:
    if len(data) >= _ID_END and data[0] == 0:
        return int.from_bytes(data[1:_ID_END]), data[_ID_END:]
    if len(data) >= _GUID_END and data[0] == 1:
        return UUID(bytes=data[1:_GUID_END]), data[_GUID_END:]
    return None


def _is_json_object(data: bytes) -> bool:
    try:
        return data[:1] == b"{" and Lazy.of(data).is_object
    except InputError:
        return False
