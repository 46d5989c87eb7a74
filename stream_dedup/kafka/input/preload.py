"""Reads the files of `--preload` as the messages that they would be on Kafka."""

import logging
import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from stream_dedup.engine.batch import NO_TIME, Batch
from stream_dedup.errors import InputError
from stream_dedup.files.beside import file_fields, in_files, require_files
from stream_dedup.files.rows import RowReader
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.repartition.envelopes import tasks_of
from stream_dedup.settings.tagging import Tagging

log = logging.getLogger(__name__)

Preloaded = tuple[Batch, frozenset[int]]  # with the rows that are deletions


def read_preload(job: Job) -> Iterator[Preloaded]:
    """Raises SettingsError at once if a file is missing. Reading may raise InputError."""
    require_files("--preload", job.kafka.preload)
    fields = file_fields(job.fields, has_features=bool(job.config.features))
    author = in_files(job.kafka.author_field)
    reader = RowReader(job.config, fields, Tagging(), notify=_warn, author=author)
    most_invalid = job.kafka.max_invalid_share
    return (batch for path in job.kafka.preload for batch in _read(reader, path, most_invalid))


def share_of(preloaded: Preloaded, task: int, tasks: int) -> Preloaded:
    """Under --tasks. The rows of other tasks store nothing here, but their deletions count."""
    batch, deletions = preloaded
    is_exempt = tasks_of(list(batch.scopes or ()), tasks) != task
    is_exempt |= False if batch.is_exempt is None else batch.is_exempt
    return replace(batch, is_exempt=is_exempt), deletions


def _read(reader: RowReader, path: str, most_invalid_share: float) -> Iterator[Preloaded]:
    count = invalid = 0
    example = ""
    for rows in reader.read([path]):
        if errors := rows.chunk.errors:
            example = example or rows.problem(min(errors))
        count, invalid = count + len(rows.chunk.raws), invalid + len(errors)
        if len(rows.batch):
            yield _stamped(rows.batch), rows.deletions
    problem = f"{invalid:,} of {count:,} rows to preload cannot be read, such as {example}"
    if invalid > most_invalid_share * count:
        raise InputError(problem)
    if invalid:
        _warn(problem)


def _stamped(batch: Batch) -> Batch:
    """A row without a time gets the present, as a record would, so that its window ends."""
    times_ms = np.full(len(batch), NO_TIME) if batch.times_ms is None else batch.times_ms
    return replace(batch, times_ms=np.where(times_ms == NO_TIME, time.time_ns() // 10**6, times_ms))


def _warn(note: str) -> None:
    log.warning("%s", note)
