"""Decides, from the messages alone, which originals have expired.

Originals below the `floor` are gone, whether or not their bytes are still on disk. The floor moves
only at a tick, after every 1,024th message, so batch sizes and restarts cannot change a verdict.
"""

import statistics
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from stream_dedup.engine.batch import NO_TIME

TICK = 1024
_VOTE_STRIDE = 17  # prime, so that a feed's regular patterns do not capture the vote
_EPOCHS_A_WINDOW = 16
_MOST_EPOCHS = 40
_SETTLING_TICKS = 2  # the clock's lag; after them it has passed an ordered epoch's last time
_GRACE = 8  # originals outlive the window by this fraction of it, for messages that come late


class Limits(NamedTuple):
    window_ms: int
    size: int | None


class Epoch(msgspec.Struct, frozen=True, array_like=True):
    """A run of originals that expire together."""

    end_number: int = 0
    size: int = 0
    latest_ms: int = NO_TIME  # the highest that the clock stood, until the epoch had settled
    closed_at_tick: int = 0
    closed_at_step: int = 0


class Ledger(msgspec.Struct, frozen=True):
    messages: int = 0
    next_number: int = 0
    floor: int = 0
    evicted_early: int = 0  # originals that the size limit took from within the window
    epochs: tuple[Epoch, ...] = ()
    open_size: int = 0
    open_latest_ms: int = NO_TIME
    votes: tuple[int, ...] = ()
    median_ms: int = NO_TIME
    clock_ms: int = NO_TIME
    steps: int = 0  # how often the clock has moved by an epoch's length, forwards or back
    step_ms: int = NO_TIME

    @property
    def originals(self) -> int:
        return self.next_number - self.floor

    @property
    def size(self) -> int:
        return self.open_size + sum(epoch.size for epoch in self.epochs)

    @property
    def until_tick(self) -> int:
        return TICK - self.messages % TICK

    def after(self, times_ms: NDArray[np.int64], sizes: list[int], limits: Limits) -> "Ledger":
        """Counts messages. `sizes` has the bytes stored for each, and 0 if it was not stored."""
        ledger, start = self, 0
        while own := sizes[start : start + ledger.until_tick]:
            ledger = replace(
                ledger,
                messages=ledger.messages + len(own),
                next_number=ledger.next_number + len(own) - own.count(0),
                open_size=ledger.open_size + sum(own),
                votes=ledger._votes_with(times_ms[start : start + len(own)]),
            )
            start += len(own)
            if ledger.until_tick == TICK:
                ledger = ledger._ticked(limits)
        return ledger

    def keeps_floor(self, times_ms: NDArray[np.int64], most_size: int, limits: Limits) -> bool:
        """True only if these messages cannot move the floor, whichever of them are stored."""
        if limits.size is not None and self.size + most_size > limits.size:
            return False
        # The clock only takes values of the votes, and an epoch's time only those of the clock.
        clocks = {*self._votes_with(times_ms), self.median_ms, self.clock_ms} - {NO_TIME}
        if not clocks:
            return True
        marks = {*clocks, self.open_latest_ms, *(each.latest_ms for each in self.epochs)}
        marks.discard(NO_TIME)
        has_future = max(marks) > min(clocks) + limits.window_ms
        return not has_future and not _is_past(min(marks), max(clocks), limits.window_ms)

    def _votes_with(self, times_ms: NDArray[np.int64]) -> tuple[int, ...]:
        votes = times_ms[-self.messages % _VOTE_STRIDE :: _VOTE_STRIDE].tolist()
        return *self.votes, *(vote for vote in votes if vote != NO_TIME)

    def _ticked(self, limits: Limits) -> "Ledger":
        ledger = self._with_clock(limits.window_ms)
        has_grown = ledger.open_size * _EPOCHS_A_WINDOW > ledger.size
        if has_grown or ledger.steps != self.steps:
            ledger = ledger._with_epoch_closed()
        return ledger._without_expired(*limits)

    def _with_clock(self, window_ms: int) -> "Ledger":
        """A median ignores scattered wrong times. The lower of two also ignores one burst."""
        if not self.votes:
            return self
        median = statistics.median_low(self.votes)
        confirmed = min(median, self.median_ms)  # NO_TIME at first: that may be the burst
        clock = median if confirmed == NO_TIME else confirmed
        has_stepped = abs(clock - self.step_ms) * _EPOCHS_A_WINDOW >= window_ms
        settling = self.messages // TICK - _SETTLING_TICKS
        return replace(
            self,
            votes=(),
            median_ms=median,
            clock_ms=clock,
            steps=self.steps + has_stepped,
            step_ms=clock if has_stepped else self.step_ms,
            open_latest_ms=max(self.open_latest_ms, confirmed),
            epochs=tuple(
                replace(epoch, latest_ms=max(epoch.latest_ms, confirmed))
                if epoch.closed_at_tick >= settling or epoch.latest_ms == NO_TIME
                else epoch
                for epoch in self.epochs
            ),
        )

    def _with_epoch_closed(self) -> "Ledger":
        tick = self.messages // TICK
        closed = Epoch(self.next_number, self.open_size, self.open_latest_ms, tick, self.steps)
        epochs = [*self.epochs, closed]
        if len(epochs) > _MOST_EPOCHS:
            at = min(range(1, len(epochs)), key=lambda i: epochs[i - 1].size + epochs[i].size)
            older, newer = epochs[at - 1 : at + 1]
            latest = max(older.latest_ms, newer.latest_ms)
            epochs[at - 1 : at + 1] = [
                replace(newer, size=older.size + newer.size, latest_ms=latest)
            ]
        return replace(self, epochs=tuple(epochs), open_size=0, open_latest_ms=NO_TIME)

    def _without_expired(self, window_ms: int, size_limit: int | None) -> "Ledger":
        ledger = self
        while ledger.epochs:
            oldest = ledger.epochs[0]
            has_expired = ledger._has_expired(oldest, window_ms)
            if not has_expired and (size_limit is None or ledger.size <= size_limit):
                break
            early = 0 if has_expired else oldest.end_number - ledger.floor
            ledger = replace(
                ledger,
                floor=oldest.end_number,
                epochs=ledger.epochs[1:],
                evicted_early=ledger.evicted_early + early,
            )
        return ledger

    def _has_expired(self, epoch: Epoch, window_ms: int) -> bool:
        if epoch.latest_ms == NO_TIME:
            return False
        if epoch.latest_ms > self.clock_ms + window_ms:
            # The clock has gone back. Two windows later that is no glitch, and must not pin.
            return self.steps - epoch.closed_at_step > 2 * _EPOCHS_A_WINDOW
        return _is_past(epoch.latest_ms, self.clock_ms, window_ms)


def _is_past(time_ms: int, clock_ms: int, window_ms: int) -> bool:
    return time_ms + window_ms + window_ms // _GRACE < clock_ms
