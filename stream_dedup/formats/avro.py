"""Turns Avro payloads into JSON."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

import fastavro
from fastavro import _read_py

from stream_dedup.errors import InputError
from stream_dedup.formats.limits import TOO_DEEP
from stream_dedup.formats.splice import encode


def avro_reader(schema: Any, named: dict[str, Any]) -> Callable[[bytes], bytes]:
    """Takes a parsed schema and its named types. The reader raises InputError for a bad payload."""
    # The compiled reader has no depth limit, so a deep enough value would crash the process.
    module = _read_py if _is_recursive(named) else fastavro
    return partial(_read_avro, module.schemaless_reader, schema)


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


def _read_avro(read: Callable[..., Any], schema: Any, payload: bytes) -> bytes:
    try:
        record = read(io.BytesIO(payload), schema)
        return encode({"text": record} if isinstance(record, str) else record)
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except Exception as error:  # damaged bytes fail in many ways
        raise InputError(f"not valid Avro for its schema ({type(error).__name__})") from None
