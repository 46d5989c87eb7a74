"""Says what keeps a worker from its job. The words hold no broker's address and no value."""

from collections import Counter, deque
from collections.abc import Sequence
from typing import NamedTuple

from stream_dedup.monitor.observer import BatchReport, Status

_RECENT_S, _LEAST_RECORDS = 10, 10  # in a slow feed it looks further back, for so many
_LEAST_FAILED = 3  # one bad record in a quiet feed is no trouble
_STAGES = {"decode": "they cannot be read", "produce": "the output refuses them"}


class Trouble(NamedTuple):
    label: str  # which the page shows in the state's place
    cause: str


class DeadLetters:
    """Notices when most of the latest records are dead letters."""

    def __init__(self) -> None:
        self.trouble: Trouble | None = None  # replaced whole, for any thread to read
        self._seconds: deque[tuple[int, Counter[str]]] = deque(maxlen=_RECENT_S)
        self._spread: int | None = None

    def batch_done(self, report: BatchReport, now_s: float) -> None:
        self._add(
            len(report.batch) if self._spread is None else 0, report.dead_letter_stages, now_s
        )

    def update(self, status: Status, now_s: float) -> None:
        """A spreader's sound records are in no batch, and only its ledger counts them."""
        spreaders = (t for t in status.tasks if (t.role, t.state) == ("spreader", "active"))
        before, self._spread = self._spread, next((t.ledger.messages for t in spreaders), None)
        if before is not None and self._spread is not None:
            self._add(max(self._spread - before, 0), [], now_s)

    def _add(self, sound: int, stages: list[str], now_s: float) -> None:
        if not sound and not stages:
            return
        if not self._seconds or self._seconds[-1][0] != int(now_s):
            self._seconds.append((int(now_s), Counter()))
        self._seconds[-1][1].update(Counter(stages) + Counter(sound=sound))
        counts = Counter[str]()
        for second, each in reversed(self._seconds):
            if now_s - second < _RECENT_S or counts.total() < _LEAST_RECORDS:
                counts.update(each)
        total, failed = counts.total(), counts.total() - counts["sound"]
        cause = (
            f"{failed:,} of the last {total:,} records became dead letters, because "
            f"{_STAGES[max(_STAGES, key=counts.__getitem__)]}. The log says more."
        )
        is_most = 2 * failed > total and failed >= _LEAST_FAILED
        self.trouble = Trouble("failing", cause) if is_most else None


def trouble_of(state: str, status: Status, missing_inputs: Sequence[str] | None) -> Trouble | None:
    """`missing_inputs` is None until Kafka has been reached."""
    if state == "stalled":
        return Trouble(state, "The worker has stalled.")
    if state == "disconnected":
        return Trouble(state, "The worker has lost Kafka.")
    if state == "blocked":
        return Trouble(state, f"The worker is blocked, because {status.obstacle}.")
    if missing_inputs:
        return Trouble("no input", f"The input topic {missing_inputs[0]} does not exist.")
    if state == "waiting":
        return Trouble(state, f"The worker waits for shard {status.away_shards[0]}.")
    if state == "starting" and missing_inputs is None:
        return Trouble(state, "The worker is trying to reach Kafka, which has not answered yet.")
    return None
