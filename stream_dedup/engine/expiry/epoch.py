"""A run of originals that expire together, and the rule that says when."""

from collections.abc import Iterable
from functools import reduce

import msgspec
from msgspec.structs import replace

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.expiry.clock import (
    LONGEST_REPLAY,
    STEPS_A_WINDOW,
    Clock,
    Span,
    fullest_first,
    grace_ms,
    joined,
)

# These limits, in windows, are what lets the state level off whatever the times are.
_HORIZON = 8  # an original waits for a watermark that is at most this far behind it
_LONGEST_WAIT = 10  # for such a watermark, unless it is ahead of the clock
_LONGEST_SETBACK = 2  # after which a clock that has gone back is no glitch
_MOST_SPANS = 16


class Dates(msgspec.Struct, frozen=True, array_like=True):
    """The own times of some originals. Persisted."""

    spans: tuple[Span, ...] = ()
    strays: Span | None = None  # covers those beyond the horizon that are too scattered to list

    def including(
        self, more: Iterable[Span], strays: Span | None, clock: Clock, window_ms: int
    ) -> "Dates":
        spans = joined([*self.spans, *more], grace_ms(window_ms))
        horizon_ms = clock.clock_ms + _HORIZON * window_ms
        # The clock passes the latest one within the horizon last, so that one speaks for the rest.
        latest = [span for span in spans if span.first_ms <= horizon_ms][-1:]
        kept = {*fullest_first(spans)[:_MOST_SPANS], *latest}
        far = [span for span in spans if span.first_ms > horizon_ms and span not in kept]
        far += filter(None, [self.strays, strays])
        return Dates(tuple(sorted(kept)), reduce(Span.covering, far) if far else None)


class Epoch(msgspec.Struct, frozen=True, array_like=True):
    """Persisted."""

    end_number: int = 0
    size: int = 0
    latest_ms: int = NO_TIME  # the highest that the clock stood, until the epoch had settled
    closed_at_tick: int = 0
    closed_at_step: int = 0
    dates: Dates = Dates()  # format 1 has none

    def after(self, older: "Epoch", clock: Clock, window_ms: int) -> "Epoch":
        """Both as one."""
        return replace(
            self,
            size=older.size + self.size,
            latest_ms=max(older.latest_ms, self.latest_ms),
            dates=self.dates.including(older.dates.spans, older.dates.strays, clock, window_ms),
        )

    def has_expired(self, clock: Clock, window_ms: int) -> bool:
        """Once the clock has passed it, and no source can still send a copy of its originals."""
        if self.latest_ms == NO_TIME:
            return False
        age = (clock.steps - self.closed_at_step) / STEPS_A_WINDOW  # in windows
        if self.latest_ms > clock.clock_ms + window_ms:
            is_passed = age > _LONGEST_SETBACK
        else:
            is_passed = is_past(self.latest_ms, clock.clock_ms, window_ms)
        spans = self.dates.spans or [Span(self.latest_ms, self.latest_ms, 0, 0)]
        return is_passed and not any(
            span.first_ms - _HORIZON * window_ms <= watermark_ms
            and not is_past(span.last_ms, watermark_ms, window_ms)
            and age <= (LONGEST_REPLAY if watermark_ms > clock.clock_ms else _LONGEST_WAIT)
            for watermark_ms in clock.watermarks_ms
            for span in spans
        )

    def count_untimely(self, clock: Clock, window_ms: int) -> int:
        """At most how many of its originals have yet to see the end of their own window."""
        marks_ms, spans, strays = clock.watermarks_ms, self.dates.spans, self.dates.strays

        def is_ahead(span: Span) -> bool:
            return max(marks_ms) <= span.last_ms + window_ms

        def is_in_use(span: Span) -> bool:
            # Stragglers that trail the clock do not put the clock's own originals back in use.
            is_own = span.last_ms >= self.latest_ms - _LONGEST_SETBACK * window_ms
            return any(
                span.first_ms - window_ms <= mark_ms <= span.last_ms + window_ms
                for mark_ms in marks_ms
                if mark_ms > clock.clock_ms or not is_own
            )

        untimely = [span for span in spans if is_ahead(span) or is_in_use(span)]
        untimely += [strays] if strays and is_ahead(strays) else []
        return sum(span.messages for span in untimely)


def is_past(time_ms: int, clock_ms: int, window_ms: int) -> bool:
    return time_ms + window_ms + grace_ms(window_ms) < clock_ms
