"""Reads, judges, writes and stores rows, in that order."""

import threading
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Protocol

from stream_dedup.engine.verdict import Verdicts
from stream_dedup.files.rows import Rows
from stream_dedup.files.threads import ahead, behind

if TYPE_CHECKING:
    from stream_dedup.engine.engine import Engine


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
    prepared_batches = ((rows, engine.prepare(rows.batch)) for rows in batches)
    with behind(engine.commit) as commit:
        for rows, prepared in ahead(prepared_batches, stop):
            decision = engine.decide(prepared)
            deliver(rows, decision.verdicts)
            commit(decision.changes)
