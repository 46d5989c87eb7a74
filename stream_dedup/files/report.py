"""What `tag` tells its user on standard error: bad rows, warnings, progress and a summary."""

import os
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from stream_dedup.engine.verdict import Verdicts
from stream_dedup.files.rows import STDIN, Rows

if TYPE_CHECKING:
    from rich.progress import Progress

_MOST_REPORTED = 20  # a wrong setting fails every row, and the output has them all anyway
_QUIET_SECONDS = 0.5  # a job that ends sooner needs no bar


class Report:
    def __init__(self, paths: Sequence[str]) -> None:
        self.rows = self.duplicates = self.invalid = 0
        self._started = time.monotonic()
        self._total_bytes = _total_bytes(paths)
        # Rows that scroll past on the same terminal are progress enough, and would tear the bar.
        self._wants_bar = os.isatty(2) and not os.isatty(1)
        self._bar: Progress | None = None

    def note(self, message: str) -> None:
        with suppress(OSError):  # a closed log must not stop the rows
            print(message, file=sys.stderr)

    def add(self, rows: Rows, verdicts: Verdicts) -> None:
        chunk = rows.chunk
        for row in sorted(chunk.errors)[: max(0, _MOST_REPORTED - self.invalid)]:
            self.note(rows.problem(row))
        self.rows += len(chunk.raws)
        self.duplicates += len(verdicts.duplicate_rows)
        self.invalid += len(chunk.errors)
        if self._wants_bar and time.monotonic() - self._started > _QUIET_SECONDS:
            self._bar = self._bar or _start_bar(self._total_bytes)
            task = self._bar.task_ids[0]
            self._bar.update(task, completed=rows.bytes_read, description=self._counts())

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
        if self.invalid > _MOST_REPORTED:
            self.note(f"and {self.invalid - _MOST_REPORTED:,} more invalid rows, all in the output")
        if self.invalid or (self.rows and os.isatty(2)):
            self.note(f"{self._counts()} in {time.monotonic() - self._started:.1f} s")

    def _counts(self) -> str:
        unique = self.rows - self.duplicates - self.invalid
        noun = "row" if self.rows == 1 else "rows"
        counts = f"{self.rows:,} {noun}: {unique:,} unique, {self.duplicates:,} duplicate"
        return counts + (f", {self.invalid:,} invalid" if self.invalid else "")


def _total_bytes(paths: Sequence[str]) -> int | None:
    if STDIN in paths or not all(map(os.path.isfile, paths)):
        return None
    return sum(map(os.path.getsize, paths))


def _start_bar(total_bytes: int | None) -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
    bar.add_task("", total=total_bytes)
    bar.start()
    return bar
