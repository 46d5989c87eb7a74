"""The rows of the page's lists. The loop adds to them a batch at a time."""

from collections import deque
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from stream_dedup.engine.batch import NO_TIME, Batch
from stream_dedup.engine.groups.summaries import known_time
from stream_dedup.engine.verdict import Reason
from stream_dedup.monitor.excerpts import scope_labelled
from stream_dedup.monitor.observer import BatchReport
from stream_dedup.monitor.reposts import Reposts
from stream_dedup.monitor.stories import TopStories
from stream_dedup.monitor.texts import Name, Row

_SHOWN = 8  # in each list


class Lists:
    """Without `holds_text` it never touches a message's content."""

    def __init__(self, scope_parts: int, *, holds_text: bool) -> None:
        self._scope_parts, self._holds_text = scope_parts, holds_text
        self._reposts = Reposts[Name]()
        self._known_reposts = Reposts[Name]()  # apart, since a known row may have an original's id
        self.stories = TopStories(scope_parts)
        self._recent: deque[Row] = deque(maxlen=_SHOWN)
        self._changed: deque[Row] = deque(maxlen=_SHOWN)

    def batch_done(self, report: BatchReport, now_s: float) -> None:
        self._count_reposts(report, now_s)
        self.stories.batch_done(report, now_s)
        verdicts = report.verdicts
        for place in range(len(verdicts.duplicate_of))[-_SHOWN:]:
            pair = self._pair(
                report, verdicts.duplicate_rows.item(place), verdicts.duplicate_of[place]
            )
            pair.shown["similarity"] = float(verdicts.similarities[place])
            self._recent.appendleft(pair)
        for row in np.flatnonzero(verdicts.reasons == Reason.CHANGED)[-_SHOWN:].tolist():
            self._changed.appendleft(self._pair(report, row, verdicts.similar_to[row]))

    def holds_text_of(self, ids: set[str]) -> bool:
        return any(row.content is not None and row.shown["id"] in ids for row in self._recent)

    def erase_texts(self) -> None:
        for rows in self._recent, self._changed:
            rows.extend([rows.popleft().erased() for _ in range(len(rows))])

    def rows(self, now_s: float) -> dict[str, list[Row]]:
        leaders = self._leaders(self._reposts, now_s) + self._leaders(self._known_reposts, now_s)
        return {
            **({"stories": self.stories.rows(_SHOWN, now_s)} if self.stories.are_told else {}),
            "leaders": sorted(leaders, key=lambda row: -row.shown["reposts"])[:_SHOWN],
            "recent": list(self._recent),
            "changed": list(self._changed),
        }

    def _count_reposts(self, report: BatchReport, now_s: float) -> None:
        batch, verdicts = report.batch, report.verdicts
        allowed = np.flatnonzero(verdicts.reasons == Reason.ALLOWED)
        rows = np.append(verdicts.duplicate_rows, allowed)
        ids = [*verdicts.duplicate_of, *map(verdicts.similar_to.__getitem__, allowed.tolist())]
        is_known = verdicts.reasons[rows] == Reason.KNOWN
        for reposts, is_its, scopes in (
            (self._reposts, ~is_known, batch.scopes),
            (self._known_reposts, is_known, None),  # the list is the same in every scope
        ):
            own = rows[is_its].tolist()
            parts = map(scopes.__getitem__, own) if scopes else [b""] * len(own)
            names = list(zip(compress(ids, is_its.tolist()), parts, strict=True))
            reposts.add(names, now_s, _times_ms(batch, own))
        if not verdicts.stories:  # else the authors are a whole story's
            self._reposts.note_authors(((s.id, s.scope), s.authors) for s in report.summaries)

    def _leaders(self, reposts: Reposts[Name], now_s: float) -> list[Row]:
        is_known, rows = reposts is self._known_reposts, []
        for name, count in reposts.leaders(_SHOWN, now_s):
            shown = self._named(*name, reposts.times_ms.get(name))
            shown |= {"reposts": count, "authors": reposts.authors.get(name), "known": is_known}
            rows.append(Row(shown, [] if is_known else [name]))
        return rows

    def _pair(self, report: BatchReport, row: int, original: str) -> Row:
        batch, reason = report.batch, Reason(report.verdicts.reasons[row])
        id, scope = batch.ids[row], batch.scopes[row] if batch.scopes else b""
        shown = self._named(id, scope, *_times_ms(batch, [row]))
        shown |= {"original": original, "reason": reason.name.lower()}
        content = batch.contents[row] if self._holds_text else None
        if reason == Reason.CHANGED and isinstance(content, str):  # it is an original itself
            return Row(shown, [(id, scope)], (original, scope))
        return Row(shown, [], None if reason == Reason.KNOWN else (original, scope), content)

    def _named(self, id: str, scope: bytes, time_ms: int | None) -> dict[str, Any]:
        time_ms = None if time_ms is None else known_time(time_ms)
        return {"id": id, **scope_labelled(scope, self._scope_parts), "time": time_ms}


def _times_ms(batch: Batch, rows: list[int]) -> Sequence[int]:
    return [NO_TIME] * len(rows) if batch.times_ms is None else batch.times_ms[rows].tolist()
