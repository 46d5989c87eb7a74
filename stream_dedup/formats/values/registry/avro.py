"""Turns Avro payloads into JSON."""

import decimal
import importlib.util
import io
import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any

import fastavro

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
            fastavro.parse_schema(json.loads(each, object_hook=_relaxed), named)
        # Only a record keeps its named types once parsed, and a union of references needs them.
        # A record of one field has the bytes of that field.
        fields = [{"name": "value", "type": json.loads(schema, object_hook=_relaxed)}]
        held = fastavro.parse_schema({"type": "record", "name": _HOLDER, "fields": fields}, named)
        # The compiled reader has no depth limit, so a deep enough value would crash the process.
        return partial(_to_json, held, not _is_recursive(named))
    except Exception as error:  # fastavro's errors share no base
        raise InputError(f"the Avro schema cannot be read ({type(error).__name__})") from None


def _relaxed(node: dict[str, Any]) -> dict[str, Any]:
    """Without what makes fastavro refuse a schema whose values can be read."""
    node.pop("default", None)
    if node.get("logicalType") == "decimal":
        if node.get("type") == "bytes":
            node["precision"] = decimal.MAX_PREC  # it would round what has more digits
        try:
            fastavro.parse_schema(node)
        except Exception:  # Avro's specification says to ignore an invalid logical type
            del node["logicalType"]
    return node


def _is_recursive(named: dict[str, Any]) -> bool:
    def types_in(schema: Any) -> Iterator[str]:
        if isinstance(schema, list):
            for each in schema:
                yield from types_in(each)
        elif isinstance(schema, dict):
            yield from types_in(list(map(schema.get, ("type", "fields", "items", "values"))))
        elif isinstance(schema, str):
            yield schema

    try:
        TopologicalSorter({name: set(types_in(named[name])) for name in named}).prepare()
    except CycleError:
        return True
    return False


def _to_json(schema: Any, tries_compiled: bool, frame: Frame) -> bytes:
    if tries_compiled:
        with suppress(Exception):  # it may have met only a value that Python cannot hold
            return _read(fastavro, schema, frame)
    try:
        return _read(_LENIENT, schema, frame)
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except Exception as error:  # damaged bytes fail in many ways
        raise InputError(f"not valid Avro for its schema ({type(error).__name__})") from None


def _read(module: Any, schema: Any, frame: Frame) -> bytes:
    record = module.schemaless_reader(payload := io.BytesIO(frame.payload), schema)["value"]
    # A header may have outlived the value that it came with, and Avro reads much as something.
    if frame.header_rest is not None and payload.read(1):
        raise ValueError("bytes are left over")
    return encode({"text": record} if isinstance(record, str | None) else record)


def _logical(convert: Callable[..., Any], value: Any, schema: Any, reader_schema: Any) -> Any:
    try:
        return convert(value, schema, reader_schema)
    except Exception:  # a bare number would be taken for a time in some other unit
        return f"{schema['logicalType']}:{value}" if isinstance(value, int) else value


def _lenient_module() -> Any:
    """A copy of fastavro's Python reader, since the process shares its table of logical types."""
    spec: Any = importlib.util.find_spec("fastavro._read_py")
    module: Any = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    shared = module.LOGICAL_READERS
    module.LOGICAL_READERS = {name: partial(_logical, shared[name]) for name in shared}
    return module


_LENIENT = _lenient_module()
