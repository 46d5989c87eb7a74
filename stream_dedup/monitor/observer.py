"""What the processor reports as it works."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import NO_TIME, Batch
from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.groups.summaries import Summary, known_time
from stream_dedup.engine.verdict import Verdicts

STAGES = ("decode", "produce")
STATES = ("active", "restoring", "standby")


@dataclass(frozen=True)
class BatchReport:
    """Of a batch that has committed."""

    batch: Batch
    verdicts: Verdicts
    dead_letter_stages: list[str]
    timestamps_ms: NDArray[np.int64]  # of the input records; negative where there is none
    duration_s: float
    summaries: Sequence[Summary] = ()
    ended: Sequence[str] = ()  # the names of summaries


@dataclass(frozen=True)
class TaskStatus:
    number: int
    state: str
    lags: dict[tuple[str, int], int]  # by input topic and partition
    changelog_lag: int
    ledger: Ledger
    disk_bytes: int
    filter_bytes: int
    missing_originals: int = 0  # live ones that the changelog had lost
    role: str = "decider"
    knows_lags: bool = True  # each partition's end has been fetched

    @property
    def originals(self) -> int:
        """Those that a head counts are in the shards."""
        return 0 if self.role == "head" else self.ledger.originals


@dataclass(frozen=True)
class Status:
    is_ready: bool
    tasks: list[TaskStatus]
    away_shards: Sequence[int] = ()  # that its head waits for
    obstacle: str | None = None  # why it can write nothing, as when a topic has been deleted

    @property
    def feed_time_ms(self) -> int | None:
        """Where the feed's own times stand. A ledger knows that after a restart too."""
        times_ms = (t.ledger.latest_ms for t in self.tasks if t.role in ("decider", "head"))
        return known_time(max(times_ms, default=NO_TIME))


class Observer(Protocol):
    """Called from the processing loop, so each method must be quick."""

    def batch_done(self, report: BatchReport) -> None: ...

    def forgot(self, summaries: Sequence[Summary], ended: Sequence[str]) -> None:
        """What a request to forget has changed."""

    def erased(self) -> None:
        """An author has been forgotten, so no text or name that is held may be shown again."""

    def update(self, status: Status) -> None:
        """Called several times a second for as long as the loop advances."""

    def connected(self, is_connected: bool, missing_inputs: Sequence[str] = ()) -> None:
        """What Kafka answers. Called from another thread, since the loop may be blocked."""

    def recipe_known(self, version: int) -> None:
        """The oldest that a task has, each time that it may have changed."""

    def list_read(self, rows: int, digest: str) -> None:
        """Of `--known`."""

    def restore_started(self) -> None: ...

    def restored(self, originals: int) -> None: ...

    def aborted(self) -> None: ...
