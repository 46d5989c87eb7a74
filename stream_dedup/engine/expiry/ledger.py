"""Decides, from the messages alone, which originals have expired.

Originals below the `floor` are gone, whether or not their bytes are still on disk. The floor moves
only at a tick, after every 1,024th message, so batch sizes and restarts cannot change a verdict.
"""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from stream_dedup.engine.batch import LARGEST_TIME_MS, NO_TIME
from stream_dedup.engine.expiry.clock import (
    STEPS_A_WINDOW,
    Clock,
    Jump,
    grace_ms,
    median_of,
    spans_of,
)
from stream_dedup.engine.expiry.epoch import Dates, Epoch, is_past

TICK = 1024
_MOST_EPOCHS = 40
_SETTLING_TICKS = 2  # the clock's lag; after them it has passed an ordered epoch's last time


class Limits(NamedTuple):
    window_ms: int
    size: int | None


class Ledger(Clock, frozen=True):
    """Persisted. The newest originals are in the open epoch, which has the `open_` fields."""

    messages: int = 0
    next_number: int = 0
    floor: int = 0
    evicted_early: int = 0  # originals that the size limit took from within the window
    expired_early: int = 0  # originals whose own times were too far from the rest to wait for
    size_limit: int | None = 0  # that it was last fitted to; format 1 did not say
    unswept: int | None = None  # the expired originals from here on may have summaries to end
    texts_from: int | None = None  # all from here on have their texts; None if the newest has none
    members_from: int | None = None  # no listed member expires before this one; None if none is
    erasures: int = 0  # commits after which the disk is to be purged of all that is forgotten
    jump: Jump | None = None
    epochs: tuple[Epoch, ...] = ()
    open_size: int = 0
    open_latest_ms: int = NO_TIME
    open_dates: Dates = Dates()
    # For each message with a time since the last tick: twice that time, plus 1 if it was stored.
    pending: bytes = b""

    @property
    def originals(self) -> int:
        return self.next_number - self.floor

    @property
    def swept(self) -> int:
        """The summaries of the tallies below it have been ended."""
        return self.floor if self.unswept is None else self.unswept

    @property
    def tally_floor(self) -> int:
        """The tallies below it are needed no more, and nor are the changes that came with them."""
        return self.swept if self.members_from is None else min(self.swept, self.members_from)

    @property
    def textless_end(self) -> int:
        """No original from this number on lacks its text."""
        return self.next_number if self.texts_from is None else self.texts_from

    @property
    def lacks_text(self) -> bool:
        """Whether any live original does."""
        return self.floor < self.textless_end

    @property
    def textless_latest_ms(self) -> int:
        """The time of the newest original without text, or a little later. May be NO_TIME."""
        for epoch in self.epochs:
            if epoch.end_number >= self.textless_end and epoch.latest_ms != NO_TIME:
                return epoch.latest_ms
        times_ms, is_stored = _unpacked(self.pending)
        return int(times_ms[is_stored].max(initial=max(self.open_latest_ms, self.median_ms)))

    @property
    def latest_ms(self) -> int:
        """The median of the last three times, so that one wrong time does not move it."""
        if last := sorted((np.frombuffer(self.pending, "<i8")[-3:] >> 1).tolist()):
            return int(last[len(last) // 2])
        fronts = (each.last_ms for each in self.sources if each.last_ms >= self.median_ms)
        return min(fronts, default=self.median_ms)

    @property
    def size(self) -> int:
        return self.open_size + sum(epoch.size for epoch in self.epochs)

    @property
    def until_tick(self) -> int:
        return TICK - self.messages % TICK

    def after(
        self, times_ms: NDArray[np.int64], sizes: NDArray[np.uint32], limits: Limits
    ) -> "Ledger":
        """Counts messages. `sizes` has the bytes stored for each, and 0 if it was not stored."""
        ledger, starts = self, self._tick_starts(len(sizes))
        is_stored = sizes > 0
        totals = (np.add.reduceat(each, starts, dtype=np.int64) for each in (is_stored, sizes))
        lengths = np.diff([*starts, len(sizes)]).tolist()
        times = _packed(times_ms, is_stored, starts)
        for length, pending, stored, size in zip(lengths, times, *totals, strict=True):
            ledger = replace(
                ledger,
                messages=ledger.messages + length,
                next_number=ledger.next_number + int(stored),
                open_size=ledger.open_size + int(size),
                pending=ledger.pending + pending,
            )
            if ledger.until_tick == TICK:
                ledger = ledger._ticked(limits)
        return ledger

    def fitted(self, size_limit: int | None, floor: int = 0) -> "Ledger":
        """Evicts at once to fit a limit that is new to it, and all below `floor`."""
        ledger, most = self, size_limit if size_limit != self.size_limit else None
        if most and self.size_limit == 0:
            most *= 2  # it may be the same limit, which is exceeded a little between two ticks
        while ledger.epochs and (ledger.floor < floor or ledger._exceeds(most)):
            ledger = ledger._evicted()
        return replace(ledger, size_limit=size_limit)

    def with_texts(self, have_text: NDArray[np.bool_]) -> "Ledger":
        """Notes which of the newest originals have their texts."""
        if not len(have_text) or (self.texts_from is not None and have_text.all()):
            return self
        newest = len(have_text) if have_text.all() else int(have_text[::-1].argmin())
        return replace(self, texts_from=self.next_number - newest if newest else None)

    def grown(self, factor: float) -> "Ledger":
        """For originals that have been hashed again. They are then fitted to any limit anew."""
        epochs = tuple(replace(each, size=round(each.size * factor)) for each in self.epochs)
        return replace(
            self, epochs=epochs, open_size=round(self.open_size * factor), size_limit=None
        )

    def truncated(self, window_ms: int) -> "Ledger":
        """Every original expires now, and the clock goes on."""
        return replace(self._with_epoch_closed(window_ms), floor=self.next_number, epochs=())

    def emptied(self) -> "Ledger":
        """Every original has expired, and the clock has yet to start."""
        ledger = Ledger(
            messages=self.messages, next_number=self.next_number, floor=self.next_number
        )
        return replace(ledger, members_from=self.members_from, erasures=self.erasures)

    def keeps_floor(self, times_ms: NDArray[np.int64], most_size: int, limits: Limits) -> bool:
        """True only if these messages cannot move the floor, whichever of them are stored."""
        if self.until_tick > len(times_ms):
            return True
        if limits.size is not None and self.size + most_size > limits.size:
            return False
        # The clock only takes values of the medians, and an epoch's time only those of the clock.
        clocks = {*self._medians(times_ms), self.median_ms, self.clock_ms} - {NO_TIME}
        if not clocks:
            return True
        marks = {*clocks, self.open_latest_ms, *(each.latest_ms for each in self.epochs)}
        marks.discard(NO_TIME)
        has_future = max(marks) > min(clocks) + limits.window_ms
        return not has_future and not is_past(min(marks), max(clocks), limits.window_ms)

    def _tick_starts(self, count: int) -> list[int]:
        """Where so many further messages are cut by ticks."""
        return [0, *range(self.until_tick, count, TICK)][:count]

    def _medians(self, times_ms: NDArray[np.int64]) -> list[int]:
        count = len(times_ms) - (len(times_ms) - self.until_tick) % TICK  # up to the last tick
        packed = _packed(times_ms[:count], False, self._tick_starts(count))
        packed[0] += self.pending
        return [median_of(_unpacked(tick)[0]) for tick in packed if tick]

    def _ticked(self, limits: Limits) -> "Ledger":
        ledger = self._with_times(limits.window_ms) if self.pending else self
        ledger = ledger._with_jump(self.clock_ms, limits.window_ms)
        has_grown = ledger.open_size * STEPS_A_WINDOW > ledger.size
        if has_grown or ledger.steps != self.steps:
            ledger = ledger._with_epoch_closed(limits.window_ms)
        while ledger.epochs:
            if ledger.epochs[0].has_expired(ledger, limits.window_ms):
                ledger = ledger._expired(limits.window_ms)
            elif ledger._exceeds(limits.size):
                ledger = ledger._evicted()
            else:
                break
        return ledger

    def _with_times(self, window_ms: int) -> "Ledger":
        times_ms, is_stored = _unpacked(self.pending)
        ledger = self.advanced(times_ms, window_ms)
        confirmed = min(ledger.median_ms, self.median_ms)  # NO_TIME at first: that may be a burst
        stored = spans_of(times_ms[is_stored], grace_ms(window_ms), ledger.steps)
        settling = self.messages // TICK - _SETTLING_TICKS
        return replace(
            ledger,
            pending=b"",
            open_latest_ms=max(self.open_latest_ms, confirmed),
            open_dates=self.open_dates.including(stored, None, ledger, window_ms),
            epochs=tuple(
                replace(epoch, latest_ms=max(epoch.latest_ms, confirmed))
                if epoch.closed_at_tick >= settling or epoch.latest_ms == NO_TIME
                else epoch
                for epoch in self.epochs
            ),
        )

    def _with_jump(self, earlier_ms: int, window_ms: int) -> "Ledger":
        if self.jump and self.jump.is_undone(self, window_ms):
            early = self.expired_early + self.jump.count_lost(self, self.floor)
            return replace(self, jump=None, expired_early=early)
        has_jumped = earlier_ms != NO_TIME and self.clock_ms - earlier_ms > window_ms
        if has_jumped and (not self.jump or self.jump.is_final(self)):
            return replace(self, jump=Jump(earlier_ms, self.steps, self.floor, self.next_number))
        return self

    def _with_epoch_closed(self, window_ms: int) -> "Ledger":
        ends = self.next_number, self.open_size, self.open_latest_ms
        epochs = [*self.epochs, Epoch(*ends, self.messages // TICK, self.steps, self.open_dates)]
        if len(epochs) > _MOST_EPOCHS:
            at = min(range(1, len(epochs)), key=lambda i: epochs[i - 1].size + epochs[i].size)
            epochs[at - 1 : at + 1] = [epochs[at].after(epochs[at - 1], self, window_ms)]
        return replace(
            self, epochs=tuple(epochs), open_size=0, open_latest_ms=NO_TIME, open_dates=Dates()
        )

    def _exceeds(self, size_limit: int | None) -> bool:
        return size_limit is not None and self.size > size_limit

    def _expired(self, window_ms: int) -> "Ledger":
        oldest, *rest = self.epochs
        early = self.expired_early + oldest.count_untimely(self, window_ms)
        return replace(self, floor=oldest.end_number, epochs=tuple(rest), expired_early=early)

    def _evicted(self) -> "Ledger":
        oldest, *rest = self.epochs
        early = self.evicted_early + oldest.end_number - self.floor
        return replace(self, floor=oldest.end_number, epochs=tuple(rest), evicted_early=early)


def _packed(
    times_ms: NDArray[np.int64], is_stored: NDArray[np.bool_] | bool, starts: list[int]
) -> list[bytes]:
    """For each part. All are done at once, as each call to NumPy may have to wait for the GIL."""
    if not len(timed := np.flatnonzero(times_ms != NO_TIME)):
        return [b""] * len(starts)
    words = (2 * np.minimum(times_ms, LARGEST_TIME_MS) + is_stored)[timed].astype("<i8")
    return [part.tobytes() for part in np.split(words, timed.searchsorted(starts[1:]))]


def _unpacked(pending: bytes) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The times in order, and whether each was stored."""
    words = np.sort(np.frombuffer(pending, "<i8"))
    return words >> 1, (words & 1).astype(np.bool_)
