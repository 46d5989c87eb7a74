"""Reads, judges, writes and stores rows, in that order."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, Protocol

from stream_dedup.engine.index import Lookup
from stream_dedup.engine.records import Prepared
from stream_dedup.engine.verdict import Verdicts
from stream_dedup.files.rows import Rows
from stream_dedup.files.threads import ahead, behind

if TYPE_CHECKING:
    from stream_dedup.engine.engine import Engine

_PREPARERS = 2  # most of their work is in C, without the GIL


class Writer(Protocol):
    def render(self, rows: Rows, verdicts: Verdicts) -> bytes: ...

    def finish(self) -> bytes: ...


def tag_rows(
    engine: "Engine",
    batches: Iterator[Rows],
    deliver: Callable[[Rows, Verdicts], object],
    stop: threading.Event,
) -> None:
    """Judges until the rows end or `stop` is set.

    A row is stored only once `deliver` has returned for it. Were it stored first, a crash between
    the two would make the next run call it a duplicate of a row that nobody ever saw.
    """

    def prepare(rows: Rows) -> tuple[Prepared, Lookup]:
        prepared = engine.prepare(rows.batch)
        return prepared, engine.look_up(prepared)

    with ThreadPoolExecutor(_PREPARERS, "prepare") as pool, behind(engine.commit) as commit:
        for rows, preparing in ahead(
            ((rows, pool.submit(prepare, rows)) for rows in batches), stop
        ):
            prepared, lookup = preparing.result()
            decision = engine.decide(prepared, lookup=lookup)
            deliver(rows, decision.verdicts)
            commit(decision.changes)
