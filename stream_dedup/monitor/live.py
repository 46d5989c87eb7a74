"""What the live page shows. The loop adds to it a batch at a time, and any thread may read it."""

import time
from collections import deque
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from stream_dedup.engine.groups.summaries import Summary
from stream_dedup.engine.verdict import Reason
from stream_dedup.monitor.api.index import Texts
from stream_dedup.monitor.health import Health
from stream_dedup.monitor.lists import Lists
from stream_dedup.monitor.observer import BatchReport
from stream_dedup.monitor.texts import Filler, Row
from stream_dedup.monitor.totals import Totals

_SAMPLE_EVERY_S = 1
_SAMPLES = 300
_LATE_S = 2  # a sample that comes this long after the work has waited for Kafka


class _View(NamedTuple):
    """Replaced whole, so readers need no lock."""

    samples: list[dict[str, Any]]
    lists: dict[str, list[Row]]

    def erased(self) -> "_View":
        lists = {title: [row.erased() for row in rows] for title, rows in self.lists.items()}
        return self._replace(lists=lists)


class Live:
    """Without `texts` it shows no text, and holds none."""

    def __init__(
        self,
        health: Health,
        texts: Texts | None,
        scope_parts: int = 0,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._health, self._clock = health, clock
        self._shows_text, self._filler = texts is not None, Filler(texts)
        self._lists = Lists(scope_parts, holds_text=self._shows_text)
        self._samples: deque[dict[str, Any]] = deque(maxlen=_SAMPLES)
        self._view = self._last_busy = _View([], self._lists.rows(clock()))
        self._worked_at: float | None = None
        self._erasures = 0

    def batch_done(self, report: BatchReport) -> None:
        self.worked()
        self._lists.batch_done(report, self._clock())
        if self._shows_text:  # a deletion in the feed is an empty message under the same id
            empty = np.flatnonzero(report.verdicts.reasons == Reason.EMPTY).tolist()
            if self._lists.holds_text_of(set(map(report.batch.ids.__getitem__, empty))):
                self._erase_texts()

    def worked(self) -> None:
        self._worked_at = self._clock()

    def forgot(self, summaries: Sequence[Summary], ended: Sequence[str]) -> None:
        """Nothing says whose text it was, so all that are held go."""
        self._lists.stories.revise(summaries, ended)
        self._erase_texts()

    def erased(self) -> None:
        self._lists.stories.erase_authors()
        self._erase_texts()

    def sample(self, totals: Callable[[], Totals]) -> None:
        now_s = self._clock()
        before_s = self._samples[-1]["time"] if self._samples else -np.inf
        if now_s - before_s < _SAMPLE_EVERY_S:
            return
        sample: dict[str, Any] = {"time": now_s, **totals()._asdict()}
        if not self._health.knows_lag:
            sample["lag"] = None
        self._samples.append(sample)
        self._view = view = _View(list(self._samples), self._lists.rows(now_s))
        if self._health.is_cut_off and self._last_busy.samples:
            return
        if self._worked_at is None or not self._last_busy.samples:
            self._last_busy = view
        elif self._worked_at > max(before_s, now_s - _LATE_S):
            # It ends with the work, or the silence that followed would lower its rate.
            ended = sample | {"time": self._worked_at}
            self._last_busy = view._replace(samples=[*view.samples[:-1], ended])

    def view(self) -> dict[str, Any]:
        """May block. While the worker is cut off, this is the view as of its latest work."""
        erasures, is_cut_off = self._erasures, self._health.is_cut_off
        view = self._last_busy if is_cut_off else self._view
        lists = self._filler.filled(view.lists)
        if erasures != self._erasures:  # while the index was being read
            lists = Filler(None).filled(view.erased().lists)
        return lists | {
            "samples": view.samples,
            "now": self._clock(),
            "is_cut_off": is_cut_off,
            "shows_text": self._shows_text,
        }

    def _erase_texts(self) -> None:
        self._lists.erase_texts()
        self._view, self._last_busy = self._view.erased(), self._last_busy.erased()
        self._erasures += 1
