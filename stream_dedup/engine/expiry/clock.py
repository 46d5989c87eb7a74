"""Tells the time of a stream from its messages alone, though its sources may disagree."""

from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple, Self

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from stream_dedup.engine.batch import NO_TIME


class Span(NamedTuple):
    """Event times that lie close together, and so come from one source. Persisted."""

    first_ms: int
    last_ms: int
    messages: int
    step: int  # the clock's, when the span last gained a message

    def covering(self, other: "Span") -> "Span":
        return Span(
            min(self.first_ms, other.first_ms),
            max(self.last_ms, other.last_ms),
            self.messages + other.messages,
            max(self.step, other.step),
        )


def spans_of(times_ms: NDArray[np.int64], gap_ms: int, step: int) -> list[Span]:
    """Cuts sorted times wherever two neighbours are more than `gap_ms` apart."""
    if not len(times_ms):
        return []
    cuts = np.flatnonzero(np.diff(times_ms) > gap_ms).tolist()
    return [
        Span(times_ms.item(before + 1), times_ms.item(last), last - before, step)
        for before, last in zip([-1, *cuts], [*cuts, len(times_ms) - 1], strict=True)
    ]


def joined(spans: Iterable[Span], gap_ms: int) -> list[Span]:
    """In the order of time, and as one where they come within `gap_ms` of each other."""
    result: list[Span] = []
    for span in sorted(spans):
        if result and span.first_ms <= result[-1].last_ms + gap_ms:
            span = result.pop().covering(span)
        result.append(span)
    return result


def fullest_first(spans: Iterable[Span]) -> list[Span]:
    return sorted(spans, key=attrgetter("messages", "last_ms"), reverse=True)


STEPS_A_WINDOW = 16
_GRACE = 8  # originals outlive the window by this fraction of it, for messages that come late
SILENT_STEPS = STEPS_A_WINDOW + STEPS_A_WINDOW // _GRACE  # after which a source has gone
LONGEST_REPLAY = 64  # windows, for which a live source that is ahead of the clock is waited for
_OLDEST_REPLAY = 4000  # windows; a clock that goes back further has been put right
_MESSAGES_A_STEP = 16  # that earn such a source a step of silence; a short burst is soon forgotten
_RECENT_STEPS = 8
_MOST_SOURCES = 32


def grace_ms(window_ms: int) -> int:
    return window_ms // _GRACE


class Clock(msgspec.Struct, frozen=True):
    """The time of most messages, and a watermark for each source that is ahead of it or behind.

    Persisted. It moves only at a tick, which has the times of a fixed number of messages.
    """

    median_ms: int = NO_TIME
    clock_ms: int = NO_TIME
    # Counts time that has passed, a sixteenth of the window each. A jump of any length is one.
    steps: int = 0
    recent_steps_ms: tuple[int, ...] = ()  # so that swaying between two sources is no progress
    sources: tuple[Span, ...] = ()

    @property
    def watermarks_ms(self) -> list[int]:
        """Without sources that have only ever given one time: a stuck clock passes nothing."""
        moving = (source.last_ms for source in self.sources if source.first_ms < source.last_ms)
        return [self.clock_ms, *moving]

    def advanced(self, times_ms: NDArray[np.int64], window_ms: int) -> Self:
        """Takes a tick's sorted times.

        A median ignores scattered wrong times. The lower of two also ignores one burst.
        """
        median = median_of(times_ms)
        clock = median if self.median_ms == NO_TIME else min(median, self.median_ms)
        steps, recent = self.steps, self.recent_steps_ms
        if all(abs(clock - earlier) * STEPS_A_WINDOW >= window_ms for earlier in recent):
            steps, recent = steps + 1, (*recent, clock)[-_RECENT_STEPS:]

        gap_ms = grace_ms(window_ms)
        known = [source for source in self.sources if _is_expected(source, clock, steps, window_ms)]
        heard = fullest_first(joined([*known, *spans_of(times_ms, gap_ms, steps)], gap_ms))
        # Only the front of each is kept, or it would swallow a source that replays its past.
        sources = tuple(
            source._replace(first_ms=max(source.first_ms, source.last_ms - 1))
            for source in heard[:_MOST_SOURCES]
        )
        return replace(
            self,
            median_ms=median,
            clock_ms=clock,
            steps=steps,
            recent_steps_ms=recent,
            sources=sources,
        )


def _is_expected(source: Span, clock_ms: int, steps: int, window_ms: int) -> bool:
    """A merge by time holds a live source back for as long as a replay lasts."""
    is_ahead = 0 < source.last_ms - clock_ms <= _OLDEST_REPLAY * window_ms
    earned = source.messages // _MESSAGES_A_STEP if is_ahead else 0
    earned = min(earned, LONGEST_REPLAY * STEPS_A_WINDOW)
    return steps - source.step <= max(earned, SILENT_STEPS)


def median_of(sorted_times_ms: NDArray[np.int64]) -> int:
    return int(sorted_times_ms[(len(sorted_times_ms) - 1) // 2])


class Jump(NamedTuple):
    """Where the clock stood before it leapt forward, and the originals that were live. Persisted.

    A long burst looks like a pause, and expires them. Only the clock's return shows the loss.
    """

    from_ms: int
    step: int
    floor: int
    next_number: int

    def is_undone(self, clock: Clock, window_ms: int) -> bool:
        return abs(clock.clock_ms - self.from_ms) <= window_ms

    def is_final(self, clock: Clock) -> bool:
        return clock.steps - self.step > LONGEST_REPLAY * STEPS_A_WINDOW

    def count_lost(self, clock: Clock, floor: int) -> int:
        """After a shorter absence, their source's watermark has kept them."""
        was_forgotten = clock.steps - self.step > SILENT_STEPS
        return min(floor, self.next_number) - self.floor if was_forgotten else 0
