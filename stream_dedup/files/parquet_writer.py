"""Writes rows as Parquet: their columns, then the verdict as a struct, as JSON has it."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq

from stream_dedup.engine.verdict import Verdicts
from stream_dedup.errors import InputError
from stream_dedup.files import invalid
from stream_dedup.files.csv_other import OTHER, REPLACED
from stream_dedup.files.pandas_index import NamedRange
from stream_dedup.files.parquet_columns import columns_of, united
from stream_dedup.files.parquet_reader import FAILURES, open_parquet
from stream_dedup.files.rows import STDIN, Rows
from stream_dedup.formats.splice import MEMBER, Written

_SAMPLE_BYTES = 2**21  # the first rows of JSON, which give the columns
_GROUP_SHARE = 32  # of the memory
_LARGEST_GROUP = 2**27  # bytes
_TEXT, _COUNT = pa.string(), pa.int64()
_VERDICT = {
    **{"status": _TEXT, "reason": _TEXT, "duplicate_of": _TEXT, "similarity": pa.float64()},
    **{"similar_to": _TEXT, "copy": _COUNT},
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
        *,
        counts: bool = False,
    ) -> None:
        self._drop_duplicates, self._paths, self._notify = drop_duplicates, paths, notify
        self._verdict = pa.struct({k: v for k, v in _VERDICT.items() if counts or k != "copy"})
        self._group_bytes = min(memory_bytes // _GROUP_SHARE, _LARGEST_GROUP)
        self._schemas = list(_schemas(paths))
        self._sample: list[_Part] = []
        self._group: list[pa.RecordBatch] = []
        self._held_bytes = 0
        self._output = io.BytesIO()
        self._file: pq.ParquetWriter = None
        self._has_spilled = False

    def render(self, rows: Rows, verdicts: Verdicts) -> Iterator[Written]:
        part = self._part(rows, verdicts)
        if self._file is None:
            self._sample.append(part)
            self._held_bytes += rows.chunk.size + part.verdicts.nbytes
            if self._held_bytes >= _SAMPLE_BYTES:
                self._start()
        else:
            self._add(part)
        if self._group and self._held_bytes >= self._group_bytes:
            self._write_group()
        return self._taken()

    def finish(self) -> Iterator[Written]:
        if self._file is None:
            self._start()
        self._write_group()
        self._file.close()
        return self._taken()

    def _part(self, rows: Rows, verdicts: Verdicts) -> _Part:
        chunk, judged = rows.chunk, map(msgspec.structs.asdict, verdicts.to_list())
        documents = [b"{}" if n in chunk.errors else each for n, each in enumerate(chunk.documents)]
        members = [
            msgspec.json.decode(b"".join(invalid.details(rows, row, invalid.VERDICT)))
            if row in chunk.errors
            else next(judged)
            for row in range(len(documents))
        ]
        batch = chunk.arrow
        if self._drop_duplicates:
            kept = [each["status"] != "duplicate" for each in members]
            documents, members = list(compress(documents, kept)), list(compress(members, kept))
            batch = None if batch is None else batch.filter(pa.array(kept))
        return _Part(documents, batch, pa.array(members, self._verdict))

    def _start(self) -> None:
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
        self._file, self._held_bytes = pq.ParquetWriter(self._output, schema), 0
        while self._sample:
            self._add(self._sample.pop(0))

    def _add(self, part: _Part) -> None:
        if self._is_one_schema:
            assert part.batch is not None
            columns = [*part.batch.select(self._columns.names).columns, part.verdicts]
        else:
            columns, other = columns_of(self._columns, part.batch, part.documents)
            columns += [part.verdicts, other]
            if other.null_count < len(other) and not self._has_spilled:
                self._has_spilled = True
                self._notify(f"some values fit no column, and are kept as JSON in {OTHER}")
        self._group.append(pa.record_batch(columns, self._file.schema))
        self._held_bytes += self._group[-1].nbytes

    def _write_group(self) -> None:
        if any(map(len, self._group)):
            self._file.write_table(pa.Table.from_batches(self._group))
        self._group, self._held_bytes = [], 0

    def _taken(self) -> Iterator[Written]:
        written = self._output.getvalue()
        self._output.seek(0)
        self._output.truncate()
        return iter([written])


def _schemas(paths: Sequence[str]) -> Iterator[pa.Schema]:
    """Of the Parquet files among them, since a column cannot be added once rows are written."""
    for path in paths:
        if path != STDIN and os.path.isfile(path):
            with suppress(InputError, *FAILURES), open(path, "rb") as file:
                if file.read(4) == b"PAR1":
                    yield NamedRange(open_parquet(file)).schema
