"""The rows of any supported file with their verdicts, for commands that study a file."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import Any

from stream_dedup.engine.batch import NO_TIME, Content, Deletion
from stream_dedup.engine.verdict import Verdict, Verdicts
from stream_dedup.files.rows import RowReader, Rows
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.tagging import Tagging
from stream_dedup.store.open import open_engine


@dataclass(frozen=True, slots=True)
class JudgedRow:
    file: str
    line: int
    id: str
    content: Content
    time_ms: int | None
    extras: dict[str, Any]  # by path; None where missing
    verdict: Verdict
    author: str = ""
    deletions: Sequence[Deletion] = ()
    opens_story: bool = False


@dataclass(frozen=True, slots=True)
class InvalidRow:
    file: str
    line: int
    cause: str


def judge_files(
    paths: Iterable[str],
    config: Config,
    fields: Fields,
    tagging: Tagging,
    *,
    extra: Sequence[str] = (),
    notify: Callable[[str], object] = lambda note: None,
) -> Iterator[JudgedRow | InvalidRow]:
    """Every row in order, judged as `tag` would with a temporary index. `-` is standard input.

    `extra` names more fields to read, such as a label. Raises InputError if a file is unreadable.
    """
    reader = RowReader(config, fields, tagging, extra, notify)
    with open_engine(config, None) as engine:
        for rows in reader.read(paths):
            decision = engine.decide(engine.prepare(rows.batch))
            engine.commit(decision.changes)
            yield from each_row(rows, decision.verdicts)


def each_row(rows: Rows, verdicts: Verdicts) -> Iterator[JudgedRow | InvalidRow]:
    batch = rows.batch
    times_ms = [NO_TIME] * len(batch) if batch.times_ms is None else batch.times_ms.tolist()
    judged = enumerate(verdicts.to_list())
    deleted = {row: list(own) for row, own in groupby(batch.deletions, attrgetter("row"))}
    for row, line in enumerate(rows.chunk.lines):
        if row in rows.chunk.errors:
            yield InvalidRow(rows.file, line, rows.chunk.errors[row])
            continue
        n, verdict = next(judged)
        time_ms = None if times_ms[n] == NO_TIME else times_ms[n]
        extras = {path: values[n] for path, values in rows.extras.items()}
        said = batch.ids[n], batch.contents[n], time_ms, extras, verdict
        author = "" if batch.authors is None else batch.authors[n]
        deletions = deleted.get(n + 1, ())
        yield JudgedRow(rows.file, line, *said, author, deletions, n in verdicts.opening_rows)
