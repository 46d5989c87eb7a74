"""What the live page shows. The loop adds to it a batch at a time, and any thread may read it."""

import time
from collections import deque
from collections.abc import Callable
from itertools import chain, compress
from typing import Any

from stream_dedup.engine.verdict import Reason
from stream_dedup.monitor.observer import BatchReport
from stream_dedup.monitor.reposts import Reposts
from stream_dedup.monitor.stories import TopStories
from stream_dedup.monitor.texts import RecentTexts, shortened
from stream_dedup.monitor.totals import Totals

_SAMPLE_EVERY_S = 1
_SAMPLES = 300
_SHOWN = 8  # in each list
LONGEST_COMPARED = 600  # characters; the page's comparison takes time by the square of this


class Live:
    """Without `shows_text` it never touches a message's content."""

    def __init__(self, *, shows_text: bool, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._texts = RecentTexts() if shows_text else None
        self._reposts = Reposts()
        self._known_reposts = Reposts()  # apart, since a known row may have an original's id
        self.stories = TopStories(self._texts.get if self._texts else None)
        self._samples: deque[dict[str, float]] = deque(maxlen=_SAMPLES)
        self._recent: deque[dict[str, Any]] = deque(maxlen=_SHOWN)
        self._changed: deque[dict[str, Any]] = deque(maxlen=_SHOWN)
        self._leaders: list[dict[str, Any]] = []
        self._view: dict[str, Any] = {"samples": [], "leaders": [], "recent": [], "changed": []}
        self._last_busy = self._view

    def batch_done(self, report: BatchReport) -> None:
        batch, verdicts = report.batch, report.verdicts
        named = verdicts.similar_to.items()
        changed = [(row, id) for row, id in named if verdicts.reasons[row] == Reason.CHANGED]
        allowed = [id for row, id in named if verdicts.reasons[row] == Reason.ALLOWED]
        is_known = verdicts.reasons[verdicts.duplicate_rows] == Reason.KNOWN
        originals = compress(verdicts.duplicate_of, (~is_known).tolist())
        self._reposts.add(chain(originals, allowed), self._clock())
        self._known_reposts.add(compress(verdicts.duplicate_of, is_known.tolist()), self._clock())
        if not verdicts.stories:  # else the authors are a whole story's
            self._reposts.note_authors({each.id: each.authors for each in report.summaries})
        if self._texts:
            self._texts.add(batch, verdicts)
        self.stories.batch_done(report, self._clock())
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
        sample = {"time": now_s, **totals()._asdict()}
        has_worked = not self._samples or any(
            sample[name] > self._samples[-1][name]
            for name in ("messages", "dead_letters", "originals")
        )
        self._samples.append(sample)
        self._leaders = [
            {"id": id, "reposts": count, "text": self._text_of(id), **self._authors_of(id)}
            for id, count in self._reposts.leaders(_SHOWN, now_s)
        ]
        known = [
            {"id": id, "reposts": count, "text": None, "known": True}
            for id, count in self._known_reposts.leaders(_SHOWN, now_s)
        ]
        # Replaced whole and never changed, so readers need no lock.
        self._view = {
            "samples": list(self._samples),
            "leaders": sorted(self._leaders + known, key=lambda each: -each["reposts"])[:_SHOWN],
            "stories": self.stories.shown(_SHOWN, now_s) if self.stories.are_told else None,
            "recent": list(self._recent),
            "changed": list(self._changed),
        }
        if has_worked:
            self._last_busy = self._view

    def view(self) -> dict[str, Any]:
        """`last_busy` is the view as of the latest work, or None if that is this one.

        The page shows it while Kafka is lost, as the later samples then say nothing of the stream.
        """
        view, last_busy = self._view, self._last_busy
        return view | {
            "now": self._clock(),
            "shows_text": self._texts is not None,
            "last_busy": None if last_busy is view else last_busy,
        }

    def _pair(self, report: BatchReport, row: int, original: str) -> dict[str, Any]:
        reason = Reason(report.verdicts.reasons[row])
        original_text = None if reason == Reason.KNOWN else self._text_of(original)
        content = report.batch.contents[row]
        return {
            "id": report.batch.ids[row],
            "text": shortened(content, LONGEST_COMPARED) if self._texts else None,
            "original": original,
            "original_text": original_text and shortened(original_text, LONGEST_COMPARED),
            "reason": reason.name.lower(),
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
