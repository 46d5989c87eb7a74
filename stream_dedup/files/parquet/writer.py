"""Writes rows as Parquet: their columns, then the verdict as a struct, as JSON has it."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress, count

import msgspec
import pyarrow as pa

from stream_dedup.engine.verdict import Verdicts
from stream_dedup.errors import InputError
from stream_dedup.files.parquet.columns import columns_of, united
from stream_dedup.files.parquet.file import ParquetFile, joined
from stream_dedup.files.parquet.groups import RowGroups
from stream_dedup.files.parquet.reader import FAILURES
from stream_dedup.files.rows import STDIN, Rows
from stream_dedup.files.verdicts import INVALID, OTHER, REPLACED, details
from stream_dedup.formats.json.splicing import MEMBER, Written

_SAMPLE_BYTES = 2**21  # the first rows of JSON, which give the columns
_TEXT, _COUNT = pa.string(), pa.int64()
_VERDICT = {
    **{"status": _TEXT, "reason": _TEXT, "duplicate_of": _TEXT, "similarity": pa.float64()},
    **{"similar_to": _TEXT, "copy": _COUNT, "story": _TEXT},
    **{"cause": _TEXT, "file": _TEXT, "line": _COUNT, "raw": _TEXT},
}
# Others, such as Spark's, list the columns and would hide the verdict.
_KEPT_METADATA = (b"pandas", b"geo")


@dataclass
class _Part:
    documents: list[bytes]
    batch: pa.RecordBatch | None
    verdicts: pa.Array


class ParquetWriter:
    """The output is a Parquet file only once all that `finish` gives is written."""

    def __init__(
        self,
        drop_duplicates: bool,
        paths: Sequence[str],
        memory_bytes: int,
        notify: Callable[[str], object],
        optional: Sequence[str] = (),
    ) -> None:
        self._drop_duplicates, self._paths, self._notify = drop_duplicates, paths, notify
        unused = {"copy", "story"}.difference(optional)
        self._verdict = pa.struct({k: v for k, v in _VERDICT.items() if k not in unused})
        self._memory_bytes = memory_bytes
        self._schemas = list(_schemas(paths, memory_bytes))
        self._sample: list[_Part] = []
        self._sample_bytes = 0
        self._groups: RowGroups | None = None  # until the columns are known
        self._has_spilled = False

    def render(self, rows: Rows, verdicts: Verdicts) -> Iterator[Written]:
        part = self._part(rows, verdicts)
        if self._groups:
            self._groups.add(self._columns_of(part))
        else:
            self._sample.append(part)
            typed_bytes = 0 if part.batch is None else part.batch.nbytes  # with its dictionaries
            self._sample_bytes += max(rows.chunk.size, typed_bytes) + part.verdicts.nbytes
            if self._sample_bytes >= _SAMPLE_BYTES:
                self._groups = self._start()
        return iter([self._groups.take()] if self._groups else ())

    def finish(self) -> Iterator[Written]:
        groups = self._groups or self._start()
        groups.close()
        return iter([groups.take()])

    def _part(self, rows: Rows, verdicts: Verdicts) -> _Part:
        chunk, judged = rows.chunk, map(msgspec.structs.asdict, verdicts.to_list())
        documents = [b"{}" if n in chunk.errors else each for n, each in enumerate(chunk.documents)]
        members = [
            msgspec.json.decode(b"".join(details(rows, row, INVALID)))
            if row in chunk.errors
            else next(judged)
            for row in range(len(documents))
        ]
        batch = chunk.arrow
        if self._drop_duplicates:
            kept = [each["status"] != "duplicate" for each in members]
            documents, members = list(compress(documents, kept)), list(compress(members, kept))
            batch = None if batch is None else _filtered(batch, kept)
        return _Part(documents, batch, pa.array(members, self._verdict))

    def _start(self) -> RowGroups:
        seen = [part.batch.schema for part in self._sample if part.batch is not None]
        schemas, verdict = seen + self._schemas, pa.field(MEMBER, self._verdict)
        are_all_typed = len(self._schemas or seen[:1]) == len(self._paths)
        self._is_one_schema = are_all_typed and schemas.count(schemas[0]) == len(schemas)
        if self._is_one_schema:
            self._columns = pa.schema(field for field in schemas[0] if field.name not in REPLACED)
            given = schemas[0].metadata or {}
            metadata = {key: given[key] for key in _KEPT_METADATA if key in given}
            schema = pa.schema([*self._columns, verdict], metadata)
        else:
            untyped = (part.documents for part in self._sample if part.batch is None)
            self._columns = united(schemas, (each for part in untyped for each in part))
            schema = pa.schema([*self._columns, verdict, pa.field(OTHER, _TEXT)])
        groups = RowGroups(schema, self._memory_bytes)
        while self._sample:
            groups.add(self._columns_of(self._sample.pop(0)))
        return groups

    def _columns_of(self, part: _Part) -> list[pa.Array]:
        if self._is_one_schema:
            assert part.batch is not None
            return [*part.batch.select(self._columns.names).columns, part.verdicts]
        columns, other = columns_of(self._columns, part.batch, part.documents)
        if other.null_count < len(other) and not self._has_spilled:
            self._has_spilled = True
            self._notify(f"some values fit no column, and are kept as JSON in {OTHER}")
        return [*columns, part.verdicts, other]


def _filtered(batch: pa.RecordBatch, kept: list[bool]) -> pa.RecordBatch:
    try:
        return batch.filter(pa.array(kept))
    except pa.ArrowNotImplementedError:  # as for string_view
        return joined([batch[:0], *(batch.slice(row, 1) for row in compress(count(), kept))])


def _schemas(paths: Sequence[str], memory_bytes: int) -> Iterator[pa.Schema]:
    """Of the Parquet files among them, since a column cannot be added once rows are written."""
    for path in paths:
        if path != STDIN and os.path.isfile(path):
            with suppress(InputError, *FAILURES), open(path, "rb") as file:
                if file.read(4) == b"PAR1":
                    yield ParquetFile(file, memory_bytes).schema
