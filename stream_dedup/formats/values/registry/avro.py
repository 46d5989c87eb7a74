"""Turns Avro payloads into JSON."""

import io
import json
from collections.abc import Callable, Iterator
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

import fastavro
from fastavro import _read_py

from stream_dedup.errors import InputError
from stream_dedup.formats.causes import TOO_DEEP
from stream_dedup.formats.json.splicing import encode
from stream_dedup.formats.values.framing import Frame

_HOLDER = "StreamDedupHolder"


def avro_reader(schema: str, references: list[str]) -> Callable[[Frame], bytes]:
    """Each of `references` follows those that it uses. It and the reader raise InputError."""
    named: dict[str, Any] = {}
    try:
        for each in references:
            fastavro.parse_schema(json.loads(each), named)
        # Only a record keeps its named types once parsed, and a union of references needs them.
        # A record of one field has the bytes of that field.
        fields = [{"name": "value", "type": json.loads(schema)}]
        held = fastavro.parse_schema({"type": "record", "name": _HOLDER, "fields": fields}, named)
        # The compiled reader has no depth limit, so a deep enough value would crash the process.
        module = _read_py if _is_recursive(named) else fastavro
    except Exception as error:  # fastavro's errors share no base
        raise InputError(f"the Avro schema cannot be read ({type(error).__name__})") from None
    return partial(_read_avro, module.schemaless_reader, held)


def _is_recursive(named: dict[str, Any]) -> bool:
    def types_in(schema: Any) -> Iterator[str]:
        if isinstance(schema, list):
            for each in schema:
                yield from types_in(each)
        elif isinstance(schema, dict):
            yield from types_in(
                [schema.get(part) for part in ("type", "fields", "items", "values")]
            )
        elif isinstance(schema, str):
            yield schema

    try:
        TopologicalSorter({name: set(types_in(named[name])) for name in named}).prepare()
    except CycleError:
        return True
    return False


def _read_avro(read: Callable[..., Any], schema: Any, frame: Frame) -> bytes:
    try:
        record = read(payload := io.BytesIO(frame.payload), schema)["value"]
        # A header may have outlived the value that it came with, and Avro reads much as something.
        if frame.header_rest is not None and payload.read(1):
            raise ValueError("bytes are left over")
        return encode({"text": record} if isinstance(record, str | None) else record)
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except Exception as error:  # damaged bytes fail in many ways
        raise InputError(f"not valid Avro for its schema ({type(error).__name__})") from None
