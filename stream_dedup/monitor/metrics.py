"""Counts what the processor reports, and shows it to Prometheus."""

import threading
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from stream_dedup import _native
from stream_dedup.engine.groups.summaries import Summary
from stream_dedup.engine.verdict import Reason
from stream_dedup.monitor.histogram import Histogram
from stream_dedup.monitor.labels import LabelCounts
from stream_dedup.monitor.observer import STAGES, STATES, BatchReport, Status
from stream_dedup.monitor.totals import Totals
from stream_dedup.version import VERSION

_PREFIX = "stream_dedup_"
_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)


class Metrics(Collector):
    """An Observer. Any thread may collect while the loop reports."""

    def __init__(self, state_limit_bytes: int | None) -> None:
        self._state_limit_bytes = state_limit_bytes
        self._lock = threading.Lock()
        self.status = Status(is_ready=False, tasks=[])
        self.updated_at = time.time()
        self.is_connected: bool | None = None  # until Kafka is first reached
        self._recipe = ""  # until it is known; to Prometheus an empty label is none
        self.messages = np.zeros(len(Reason), np.int64)  # by Reason
        self.dead_letters = Counter(dict.fromkeys(STAGES, 0))
        self.api_answers: Mapping[int, int] = {}  # by status
        self._known = {("",): 0}
        self._by_label = LabelCounts()
        self._totals = Counter[str]()
        self._similarity = Histogram((0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99, 1))
        self._batch_seconds = Histogram(_SECONDS)
        self._latency_seconds = Histogram((*_SECONDS, 30, 60, 300, 1800, 3600))

    def batch_done(self, report: BatchReport) -> None:
        stamps_s = report.timestamps_ms[report.timestamps_ms >= 0] / 1000
        with self._lock:
            self.messages += np.bincount(report.verdicts.reasons, minlength=len(Reason))
            if report.batch.labels:
                self._by_label.add(report.batch.labels, report.verdicts)
            self.dead_letters.update(report.dead_letter_stages)
            self._totals["candidates"] += report.verdicts.candidates_checked
            if stories := report.verdicts.stories:
                opened = len(report.verdicts.opening_rows)
                self._totals.update(
                    opened=opened, joined=len(stories) - stories.count(None) - opened
                )
            self._similarity.observe(report.verdicts.similarities)
            self._batch_seconds.observe(report.duration_s)
            self._latency_seconds.observe((time.time() - stamps_s).clip(min=0))

    def forgot(self, summaries: Sequence[Summary], ended: Sequence[str]) -> None:
        """No metric shows it."""

    def erased(self) -> None:
        """No metric holds a text."""

    def update(self, status: Status) -> None:
        # A ledger's counts outlive the process, so only what an active task adds is ours.
        before = {t.number: t.ledger for t in self.status.tasks if t.state == "active"}
        for task in (task for task in status.tasks if task.number in before):
            old, new = before[task.number], task.ledger
            self._totals["evicted"] += max(new.evicted_early - old.evicted_early, 0)
            self._totals["expired"] += max(new.expired_early - old.expired_early, 0)
        self.status, self.updated_at = status, time.time()

    def connected(self, is_connected: bool, missing_inputs: Sequence[str] = ()) -> None:
        self.is_connected = is_connected

    def recipe_known(self, version: int) -> None:
        self._recipe = str(version)

    def list_read(self, rows: int, digest: str) -> None:
        self._known = {(digest,): rows}

    def restore_started(self) -> None:
        self._totals["restores"] += 1

    def restored(self, originals: int) -> None:
        self._totals["restored"] += originals

    def aborted(self) -> None:
        self._totals["aborted"] += 1

    def totals(self) -> Totals:
        with self._lock:
            tasks = self.status.tasks
            return Totals(
                messages=int(self.messages.sum()),
                duplicates=int(self.messages[Reason.EXACT :].sum()),
                dead_letters=self.dead_letters.total(),
                lag=sum(sum(task.lags.values()) for task in tasks),
                originals=sum(task.originals for task in tasks),
                index_bytes=sum(task.disk_bytes for task in tasks),
            )

    def collect(self) -> list[Metric]:
        with self._lock:
            return [*self._counters(), *self._histograms(), *self._gauges()]

    def _counters(self) -> Iterator[Metric]:
        def counter(name: str, description: str, key: str) -> Metric:
            return CounterMetricFamily(_PREFIX + name, description, self._totals[key])

        verdicts = {(r.status, r.name.lower()): int(self.messages[r]) for r in Reason}
        stages = {(stage,): count for stage, count in self.dead_letters.items()}
        yield _labelled(
            CounterMetricFamily, "messages", "Committed verdicts.", ("status", "reason"), verdicts
        )
        yield _labelled(
            CounterMetricFamily, "dead_letters", "Committed dead letters.", ("stage",), stages
        )
        yield _labelled(
            CounterMetricFamily,
            "labelled_messages",
            "Committed verdicts by --metric-label.",
            ("label", "status"),
            self._by_label.counts,
        )
        answers = {(f"{code:d}",): count for code, count in dict(self.api_answers).items()}
        yield _labelled(CounterMetricFamily, "api_requests", "Under /v1.", ("code",), answers)
        yield counter("stories_opened", "Messages that were the first of their story.", "opened")
        yield counter("stories_joined", "Messages that joined a story, copies too.", "joined")
        yield counter("candidates_checked", "Originals verified against a message.", "candidates")
        yield counter("evicted_originals", "Originals dropped by --max-state-size.", "evicted")
        yield counter("misdated_originals", "Originals dropped early for their times.", "expired")
        yield counter("aborted_batches", "Batches that did not commit and were redone.", "aborted")
        yield counter("restores", "Times that a task was taken up.", "restores")
        yield counter("restored_originals", "Originals read from the changelog.", "restored")

    def _histograms(self) -> Iterator[Metric]:
        yield self._similarity.family(_PREFIX + "similarity", "Of duplicates to their originals.")
        yield self._batch_seconds.family(
            _PREFIX + "batch_duration_seconds", "From taking a batch to storing it."
        )
        yield self._latency_seconds.family(
            _PREFIX + "end_to_end_latency_seconds", "From a record's timestamp to its commit."
        )

    def _gauges(self) -> Iterator[Metric]:
        tasks = self.status.tasks
        for name, description, value in (
            ("index_entries", "Originals in the index.", sum(t.originals for t in tasks)),
            ("index_bytes", "The index's size on disk.", sum(t.disk_bytes for t in tasks)),
            ("index_limit_bytes", "--max-state-size, or 0.", self._state_limit_bytes or 0),
            ("filter_bytes", "The index's filters in RAM.", sum(t.filter_bytes for t in tasks)),
            (
                "changelog_lag_records",
                "Offsets left to restore.",
                sum(t.changelog_lag for t in tasks),
            ),
            (
                "missing_originals",
                "Live originals that the changelog had lost.",
                sum(t.missing_originals for t in tasks),
            ),
            ("shards_away", "Shards that the head waits for.", len(self.status.away_shards)),
            ("kafka_connected", "1 while Kafka answers.", int(bool(self.is_connected))),
            ("last_progress_timestamp_seconds", "When the loop last advanced.", self.updated_at),
        ):
            yield GaugeMetricFamily(_PREFIX + name, description, value)
        lags = {(t, str(p)): lag for task in tasks for (t, p), lag in task.lags.items()}
        if self.is_connected is False or self.status.obstacle:
            lags = {}  # the last that was seen would mislead
        states = {(state,): sum(task.state == state for task in tasks) for state in STATES}
        roles = {(str(task.number), task.role, task.state): 1 for task in tasks}
        entries = {(str(task.number),): task.originals for task in tasks}
        sizes = {(str(task.number),): task.disk_bytes for task in tasks}
        build = {(VERSION, self._recipe, _native.instruction_set()): 1}
        for name, description, labels, values in (
            ("consumer_lag_records", "Offsets left to process.", ("topic", "partition"), lags),
            ("tasks", "This worker's tasks.", ("state",), states),
            ("task_info", "Always 1, for each task here.", ("task", "role", "state"), roles),
            ("task_entries", "Originals in this worker's copy of a task.", ("task",), entries),
            ("task_bytes", "The size of that copy on disk.", ("task",), sizes),
            ("known_rows", "Of --known, with a hash of the list.", ("digest",), self._known),
            ("build_info", "Always 1.", ("version", "recipe", "instruction_set"), build),
        ):
            yield _labelled(GaugeMetricFamily, name, description, labels, values)


def _labelled(
    kind: type[CounterMetricFamily | GaugeMetricFamily],
    name: str,
    description: str,
    labels: Sequence[str],
    values: Mapping[Any, int],
) -> Metric:
    family = kind(_PREFIX + name, description, labels=labels)
    for label_values, value in values.items():
        family.add_metric(label_values, value)
    return family
