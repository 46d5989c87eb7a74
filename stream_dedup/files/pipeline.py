"""Reads, judges, writes and stores rows, in that order."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing
from itertools import starmap
from typing import Protocol

from stream_dedup.engine.engine import Decision, Engine
from stream_dedup.engine.stages import Stages
from stream_dedup.engine.verdict import Verdicts
from stream_dedup.files.rows import Rows
from stream_dedup.files.threads import Quota, ahead, behind
from stream_dedup.formats.json.splicing import Written
from stream_dedup.process import release_freed_memory

# A byte of a row may take 20 as text and shingles, and the rows get a third of the memory.
_COST_A_BYTE = 60


class Writer(Protocol):
    """Gives its output in pieces, which need not end with a row."""

    def render(self, rows: Rows, verdicts: Verdicts) -> Iterator[Written]: ...

    def finish(self) -> Iterator[Written]: ...


def tag_rows(
    engine: Engine,
    batches: Iterator[Rows],
    deliver: Callable[[Rows, Verdicts], object],
    stop: threading.Event,
    memory_bytes: int,
) -> None:
    """Judges until the rows end or `stop` is set.

    A row is stored only once `deliver` has returned for it. Were it stored first, a crash between
    the two would make the next run call it a duplicate of a row that nobody ever saw.
    """
    most_bytes = memory_bytes // _COST_A_BYTE

    def started() -> Iterator[tuple[Rows, Future[Decision]]]:
        for rows in batches:
            quota.take(rows.chunk.size)
            if rows.chunk.size > most_bytes:
                release_freed_memory()
            yield rows, stages.start(engine, rows.batch)
            del rows
            quota.take(0)  # reading a large row costs about as much as judging it

    def finish(rows: Rows, deciding: Future[Decision]) -> int:
        decision = deciding.result()
        deliver(rows, decision.verdicts)
        commit(decision.changes)
        return rows.chunk.size

    with (
        closing(Stages()) as stages,
        behind(engine.commit) as commit,
        closing(Quota(most_bytes)) as quota,
    ):
        for size in starmap(finish, ahead(started(), stop)):
            quota.give_back(size)
