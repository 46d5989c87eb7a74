"""Reads the files of `--preload` as the messages that they would be on Kafka."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from msgspec import structs

from stream_dedup.engine.batch import NO_TIME, Batch
from stream_dedup.errors import InputError
from stream_dedup.files.beside import file_fields, in_files, or_else, require_files
from stream_dedup.files.rows import NO_ROW_HAS, RowReader
from stream_dedup.formats.fields.scalars import as_time
from stream_dedup.kafka.job import Job
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.tagging import Tagging

log = logging.getLogger(__name__)

_TIME = "time?"


def read_preload(job: Job) -> Iterator[Batch]:
    """Raises SettingsError at once if a file is missing. Reading may raise InputError."""
    require_files("--preload", job.kafka.preload)
    notes: list[str] = []
    config, fields = _with_exported_members(job)
    reader = RowReader(config, fields, Tagging(), [_TIME], notes.append)
    unit = "ms" if fields.time_unit == "ms" else "auto"  # an export has milliseconds
    most_invalid = job.kafka.max_invalid_share
    return (
        batch
        for path in job.kafka.preload
        for batch in _read(reader, path, notes, unit, most_invalid)
    )


def _with_exported_members(job: Job) -> tuple[Config, Fields]:
    """A row without one of the stream's fields may have the member that `state export` writes."""
    config, author = job.config, job.fields.author_field
    scopes = [f"field:{path}" for path in _or_member(config.scope_fields, "scope")]
    fields = file_fields(job.fields, has_features=bool(config.features))
    fields = structs.replace(fields, watch=_or_member(job.fields.watch, "watch"))
    if (job.fields.link_field or fields.strip_html) and not config.features:
        fields = structs.replace(fields, link_field=(*fields.link_field, "links?"))
    if fields.time_field == "time" and fields.time_unit != "ms":
        fields = structs.replace(fields, time_unit="auto")
    author = author and or_else(in_files(author) or "author", "author")
    fields = structs.replace(fields, author_field=author)
    return structs.replace(config, scope=tuple(scopes)), fields


def _or_member(paths: Sequence[str], name: str) -> tuple[str, ...]:
    """The member is an array if there are several."""
    members = [f"{name}.{place}" for place in range(len(paths))] if len(paths) > 1 else [name]
    return tuple(or_else(in_files(p) or m, m) for p, m in zip(paths, members, strict=False))


def _read(
    reader: RowReader, path: str, notes: list[str], unit: str, most_invalid_share: float
) -> Iterator[Batch]:
    count = invalid = 0
    example, has_own_times = "", True
    for rows in reader.read([path]):
        if errors := rows.chunk.errors:
            example = example or rows.problem(min(errors))
        count, invalid = count + len(rows.chunk.raws), invalid + len(errors)
        has_own_times &= all(type(each) is int for each in rows.extras[_TIME])
        if len(rows.batch):
            yield _stamped(rows.batch, rows.extras[_TIME], unit)
    while notes:  # an export is not expected to have the stream's fields
        if NO_ROW_HAS not in (note := notes.pop(0)) or not has_own_times:
            _warn(note)
    problem = f"{invalid:,} of {count:,} rows to preload cannot be read, such as {example}"
    if invalid > most_invalid_share * count:
        raise InputError(problem)
    if invalid:
        _warn(problem)


def _stamped(batch: Batch, exported: list[Any], unit: str) -> Batch:
    """A row without a time gets the present, as a record would, so that its window ends."""
    times_ms = np.full(len(batch), NO_TIME) if batch.times_ms is None else batch.times_ms.copy()
    now_ms = time.time_ns() // 10**6
    for row in np.flatnonzero(times_ms == NO_TIME).tolist():
        times_ms[row] = now_ms
        if type(exported[row]) is int:
            with suppress(InputError):
                times_ms[row] = as_time(exported[row], unit)
    return replace(batch, times_ms=times_ms)


def _warn(note: str) -> None:
    log.warning("%s", note)
