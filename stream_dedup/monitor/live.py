"""What the live page shows. The loop adds to it a batch at a time, and any thread may read it."""

import time
from collections import deque
from collections.abc import Callable
from itertools import chain
from typing import Any

from stream_dedup.engine.verdict import Reason
from stream_dedup.monitor.observer import BatchReport
from stream_dedup.monitor.reposts import Reposts
from stream_dedup.monitor.texts import RecentTexts, shortened
from stream_dedup.monitor.totals import Totals

_SAMPLE_EVERY_S = 1
_SAMPLES = 300
_SHOWN = 8  # in each list


class Live:
    """Without `shows_text` it never touches a message's content."""

    def __init__(self, *, shows_text: bool, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._texts = RecentTexts() if shows_text else None
        self._reposts = Reposts()
        self._samples: deque[dict[str, float]] = deque(maxlen=_SAMPLES)
        self._recent: deque[dict[str, Any]] = deque(maxlen=_SHOWN)
        self._changed: deque[dict[str, Any]] = deque(maxlen=_SHOWN)
        self._leaders: list[dict[str, Any]] = []
        self._view: dict[str, Any] = {"samples": [], "leaders": [], "recent": [], "changed": []}

    def batch_done(self, report: BatchReport) -> None:
        batch, verdicts = report.batch, report.verdicts
        named = verdicts.similar_to.items()
        changed = [(row, id) for row, id in named if verdicts.reasons[row] == Reason.CHANGED]
        allowed = [id for row, id in named if verdicts.reasons[row] == Reason.ALLOWED]
        self._reposts.add(chain(verdicts.duplicate_of, allowed), self._clock())
        self._reposts.note_authors({each.id: each.authors for each in report.summaries})
        if self._texts:
            self._texts.add(batch, verdicts)
        for place in range(len(verdicts.duplicate_of))[-_SHOWN:]:
            row, original = int(verdicts.duplicate_rows[place]), verdicts.duplicate_of[place]
            similarity = float(verdicts.similarities[place])
            self._recent.appendleft(self._pair(report, row, original) | {"similarity": similarity})
        for row, original in changed[-_SHOWN:]:
            self._changed.appendleft(self._pair(report, row, original))

    def sample(self, totals: Callable[[], Totals]) -> None:
        now_s = self._clock()
        if self._samples and now_s - self._samples[-1]["time"] < _SAMPLE_EVERY_S:
            return
        self._samples.append({"time": now_s, **totals()._asdict()})
        self._leaders = [
            {"id": id, "reposts": count, "text": self._text_of(id), **self._authors_of(id)}
            for id, count in self._reposts.leaders(_SHOWN, now_s)
        ]
        # Replaced whole and never changed, so readers need no lock.
        self._view = {
            "samples": list(self._samples),
            "leaders": self._leaders,
            "recent": list(self._recent),
            "changed": list(self._changed),
        }

    def view(self) -> dict[str, Any]:
        return self._view | {"now": self._clock(), "shows_text": self._texts is not None}

    def _pair(self, report: BatchReport, row: int, original: str) -> dict[str, Any]:
        return {
            "id": report.batch.ids[row],
            "text": shortened(report.batch.contents[row]) if self._texts else None,
            "original": original,
            "original_text": self._text_of(original),
            "reason": Reason(report.verdicts.reasons[row]).name.lower(),
        }

    def _authors_of(self, id: str) -> dict[str, int]:
        count = self._reposts.authors.get(id)
        return {"authors": count} if count else {}

    def _text_of(self, id: str) -> str | None:
        """A leader keeps its text after the buffer has moved on."""
        if not self._texts:
            return None
        held = (leader["text"] for leader in self._leaders if leader["id"] == id)
        return self._texts.get(id) or next(held, None)
