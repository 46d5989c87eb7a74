"""The log's one-line summary of the work done."""

import logging
import time
from collections.abc import Callable

from stream_dedup.monitor.totals import Totals

log = logging.getLogger(__name__)


class Summary:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._start = self._last = clock(), Totals(0, 0, 0, 0, 0, 0)

    def log_period(self, state: str, totals: Totals) -> None:
        """Of the time since the last call."""
        self._log(state, totals, *self._last)
        self._last = self._clock(), totals

    def log_whole_run(self, totals: Totals) -> None:
        self._log("stopped", totals, *self._start)

    def _log(self, state: str, now: Totals, since: float, before: Totals) -> None:
        seconds = max(self._clock() - since, 0.001)
        added = now._replace(
            messages=now.messages - before.messages,
            duplicates=now.duplicates - before.duplicates,
            dead_letters=now.dead_letters - before.dead_letters,
        )
        lag = "unknown" if state in ("disconnected", "blocked") else f"{now.lag:,}"
        line = (
            f"{state}: {added.messages:,} messages in {seconds:,.0f} s "
            f"({added.messages / seconds:,.0f}/s), {added.duplicates:,} duplicates "
            f"({added.duplicates / (added.messages or 1):.1%}), "
            f"{added.dead_letters:,} dead letters, lag {lag}, "
            f"index {now.originals:,} originals in {now.index_bytes / 1e6:,.1f} MB"
        )
        members = {"state": state, "seconds": round(seconds, 3), **added._asdict()}
        log.info("%s", line, extra={"members": members})
