"""Puts rows from any file into one set of columns. What does not fit goes to the last, as JSON."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from stream_dedup.files.parquet.types import Guess, fitted, shape_of
from stream_dedup.files.verdicts import OTHER, REPLACED, other_cell
from stream_dedup.formats.json.large import value_of
from stream_dedup.formats.json.splicing import members_of


def united(schemas: Iterable[pa.Schema], documents: Iterable[bytes]) -> pa.Schema:
    """Every column of these, in a type that holds all of its kind, or else in its first."""
    objects = ({name: value_of(value) for name, value in _members(each)} for each in documents)
    kinds: dict[str, pa.DataType] = {}
    for field in [*(field for schema in schemas for field in schema), *Guess().fields(objects)]:
        if field.name not in {*REPLACED, OTHER}:
            # Another file may have more values than the index of a dictionary can count.
            kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
            first = kinds.get(field.name, kind)
            wider = _wider(first, kind)
            kinds[field.name] = first if wider is None else wider
    return pa.schema(kinds)


def columns_of(
    schema: pa.Schema, batch: pa.RecordBatch | None, documents: Sequence[bytes]
) -> tuple[list[pa.Array], pa.Array]:
    """Those of `schema`, and `dedup.other`. `batch` has the same rows, if they came with types."""
    names = [] if batch is None else [n for n in batch.schema.names if n not in REPLACED]
    typed = dict(_cast(batch, names, schema))
    shapes = {field.name: shape_of(field.type) for field in schema if field.name not in typed}
    values: dict[str, list[Any]] = {name: [None] * len(documents) for name in shapes}
    others: list[bytes | None] = [None] * len(documents)
    for row, document in enumerate(documents if batch is None or len(typed) < len(names) else ()):
        rest = []
        for name, written in _members(document):
            if name in typed or written[0] == ord("n"):
                continue
            lost: list[Any] = []
            if name in shapes:
                values[name][row] = fitted(value_of(written), shapes[name], lost)
            # Reading an infinity gives null.
            is_infinite = b"Infinity" in document and _has_infinity(written)
            if lost or name not in shapes or is_infinite:
                rest.append((name, written))
        if rest:
            others[row] = b"".join(other_cell(None, rest)) or None
    typed |= {name: _array(values[name], schema.field(name).type) for name in shapes}
    return [typed[name] for name in schema.names], pa.array(others, pa.string())


def _members(document: bytes) -> Iterator[tuple[str, memoryview]]:
    return (member for member in members_of(document).items() if member[0] not in REPLACED)


def _has_infinity(written: memoryview) -> bool:
    return written[0] != ord('"') and b"Infinity" in bytes(written)


def _array(values: list[Any], kind: pa.DataType) -> pa.Array:
    return pa.array(values, kind) if shape_of(kind) else pa.nulls(len(values), kind)


def _cast(batch: Any, names: list[str], schema: pa.Schema) -> Iterator[tuple[str, pa.Array]]:
    """The columns that can take the schema's type with no loss."""
    for name in set(names) & set(schema.names):
        column, kind = batch[name], schema.field(name).type
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        if column.type == kind:
            yield name, column
        elif _wider(kind, column.type) == kind:
            with suppress(pa.ArrowException):
                if (cast := column.cast(kind)).cast(column.type).equals(column):
                    yield name, cast


def _wider(first: pa.DataType, second: pa.DataType) -> pa.DataType | None:
    schemas = [pa.schema({"": first}), pa.schema({"": second})]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return None
