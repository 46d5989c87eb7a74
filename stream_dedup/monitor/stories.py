"""The stories that grew most in the last minute, and then the largest, in bounded memory."""

from collections import Counter
from collections.abc import Sequence
from heapq import nlargest

from msgspec.structs import replace

from stream_dedup.engine.groups.summaries import Member, Summary
from stream_dedup.formats.shown import author_of
from stream_dedup.monitor.excerpts import LONGEST_NAME, scope_labelled, shortened
from stream_dedup.monitor.observer import BatchReport
from stream_dedup.monitor.reposts import Reposts
from stream_dedup.monitor.texts import Row

_KEPT = 200  # after a pruning, which is due at twice as many
_SOURCES = 6
_ASKED = 3  # members whose texts are asked for, as the lead may be a copy, which has none


class TopStories:
    def __init__(self, scope_parts: int) -> None:
        self._scope_parts = scope_parts
        self._stories: dict[str, Summary] = {}
        self._growth = Reposts[str]()
        self.are_told = False

    def batch_done(self, report: BatchReport, now_s: float) -> None:
        if not report.verdicts.stories:
            return
        self.are_told, told, growth = True, Counter(report.verdicts.stories), Counter[str]()
        for summary in report.summaries:
            known, size = self._stories.get(summary.name), summary.messages or 0
            gain = size - (known.messages or 0) if known else min(told[summary.id], size)
            growth[summary.name] = max(gain, 0)
        self._growth.add(growth, now_s)
        self.revise(report.summaries, report.ended)
        if len(self._stories) > 2 * _KEPT:
            self._stories = {name: self._stories[name] for name, _ in self._ranked(_KEPT, now_s)}

    def revise(self, summaries: Sequence[Summary], ended: Sequence[str]) -> None:
        if self.are_told:
            self._stories.update((each.name, each) for each in summaries if each.members)
        for name in ended:
            self._stories.pop(name, None)

    def erase_authors(self) -> None:
        """A story has its sources again once it changes."""
        self._stories = {
            name: replace(story, members=[Member(each.id, b"") for each in story.members])
            for name, story in self._stories.items()
        }

    def rows(self, count: int, now_s: float) -> list[Row]:
        return [self._row(self._stories[name], gain) for name, gain in self._ranked(count, now_s)]

    def _ranked(self, count: int, now_s: float) -> list[tuple[str, int]]:
        gains, stories = dict(self._growth.leaders(_KEPT, now_s)), self._stories
        names = nlargest(count, stories, lambda n: (gains.get(n, 0), stories[n].messages))
        return [(name, gains.get(name, 0)) for name in names]

    def _row(self, story: Summary, gain: int) -> Row:
        sources = list(dict.fromkeys(filter(None, map(author_of, story.members))))[:_SOURCES]
        shown = {
            "id": story.id,
            **scope_labelled(story.scope, self._scope_parts),
            "time": story.last_ms,
            "lead": story.members[0].id,
            "messages": story.messages,
            "gain": gain,
            "authors": story.authors,
            "sources": [shortened(each, LONGEST_NAME) for each in sources],
        }
        lead, *others = (each.id for each in story.members[:_ASKED])
        return Row(shown, [(id, story.scope) for id in (lead, story.id, *others)])
