"""Notices when a jump of the clock turns out to have been a burst from the future."""

from typing import NamedTuple

from stream_dedup.engine.clock import LONGEST_REPLAY, SILENT_STEPS, STEPS_A_WINDOW, Clock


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
