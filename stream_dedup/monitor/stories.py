"""The stories that grew most in the last minute, and then the largest, in bounded memory."""

from collections import Counter
from collections.abc import Callable, Sequence
from heapq import nlargest
from typing import Any, NamedTuple

from stream_dedup.engine.batch import SCOPE_SEPARATOR
from stream_dedup.engine.groups.summaries import Summary
from stream_dedup.formats.members import author_of
from stream_dedup.formats.scalars import spelled
from stream_dedup.monitor.observer import BatchReport
from stream_dedup.monitor.reposts import Reposts
from stream_dedup.monitor.texts import shortened

_KEPT = 200  # after a pruning, which is due at twice as many
_SOURCES = 6
_LONGEST_NAME, _LONGEST_TEXT = 80, 600


class _Story(NamedTuple):
    summary: Summary
    text: str | None  # its lead's


class TopStories:
    def __init__(self, text_of: Callable[[str], str | None] | None) -> None:
        """`text_of` gives a recent original's. Without it, no text is touched."""
        self._text_of = text_of
        self._stories: dict[str, _Story] = {}
        self._growth = Reposts()
        self.are_told = False

    def batch_done(self, report: BatchReport, now_s: float) -> None:
        if not report.verdicts.stories:
            return
        self.are_told, told, growth = True, Counter(report.verdicts.stories), Counter[str]()
        for summary in report.summaries:
            known, size = self._stories.get(summary.name), summary.messages or 0
            gain = size - (known.summary.messages or 0) if known else min(told[summary.id], size)
            growth[summary.name] = max(gain, 0)
        self._growth.add(growth, now_s)
        batch = report.batch
        texts = dict(zip(batch.ids, batch.contents, strict=True)) if self._text_of else {}
        self.revise(report.summaries, report.ended, texts.get)
        if len(self._stories) > 2 * _KEPT:
            self._stories = {name: self._stories[name] for name, _ in self._ranked(_KEPT, now_s)}

    def revise(
        self,
        summaries: Sequence[Summary],
        ended: Sequence[str],
        new_text: Callable[[str], str | None] = lambda id: None,
    ) -> None:
        for summary in (each for each in summaries if each.members and self.are_told):
            lead, known, text = summary.members[0].id, self._stories.get(summary.name), None
            if self._text_of:
                held = known.text if known and known.summary.members[0].id == lead else None
                text = new_text(lead) or held or self._text_of(lead)
            self._stories[summary.name] = _Story(summary, text and shortened(text, _LONGEST_TEXT))
        for name in ended:
            self._stories.pop(name, None)

    def shown(self, count: int, now_s: float) -> list[dict[str, Any]]:
        return [_shown(self._stories[name], gain) for name, gain in self._ranked(count, now_s)]

    def _ranked(self, count: int, now_s: float) -> list[tuple[str, int]]:
        gains, stories = dict(self._growth.leaders(_KEPT, now_s)), self._stories
        names = nlargest(count, stories, lambda n: (gains.get(n, 0), stories[n].summary.messages))
        return [(name, gains.get(name, 0)) for name in names]


def _shown(story: _Story, gain: int) -> dict[str, Any]:
    summary = story.summary
    sources = list(dict.fromkeys(filter(None, map(author_of, summary.members))))[:_SOURCES]
    scope = ", ".join(map(spelled, summary.scope.split(SCOPE_SEPARATOR)))
    return {
        "id": summary.id,
        "scope": shortened(scope, _LONGEST_NAME),
        "lead": summary.members[0].id,
        "text": story.text,
        "messages": summary.messages,
        "gain": gain,
        "authors": summary.authors,
        "sources": [shortened(each, _LONGEST_NAME) for each in sources],
    }
