"""The Observer that the commands use: it feeds the metrics, the probes, the page and the log."""

import threading
from collections.abc import Sequence
from typing import Self

from stream_dedup.engine.groups import summaries as groups
from stream_dedup.monitor.api.index import Texts
from stream_dedup.monitor.api.routes import Api
from stream_dedup.monitor.health import Health
from stream_dedup.monitor.live import Live
from stream_dedup.monitor.logs import RateLimit
from stream_dedup.monitor.metrics import Metrics
from stream_dedup.monitor.observer import BatchReport, Status
from stream_dedup.monitor.routes import routes
from stream_dedup.monitor.server import Server
from stream_dedup.monitor.summary import Summary
from stream_dedup.settings.monitoring import Monitoring

_SUMMARY_EVERY_S = 30


class Monitor(Metrics):
    """Serves HTTP from the moment it is made, if asked to. Summarises while it is entered."""

    def __init__(
        self,
        settings: Monitoring,
        state_limit_bytes: int | None,
        title: str,
        log_limit: RateLimit,
        summary_every_s: float = _SUMMARY_EVERY_S,
        api: Api | None = None,
        texts: Texts | None = None,
    ) -> None:
        super().__init__(state_limit_bytes)
        self._log_limit, self._api = log_limit, api
        if api:
            self.api_answers = api.answered
        self._health, self._summary, self._done = Health(), Summary(), threading.Event()
        # A thread of its own, so that the line still comes when the loop is stuck.
        self._summariser = threading.Thread(target=self._summarise, args=(summary_every_s,))
        self._live: Live | None = None
        self.server: Server | None = None
        if settings.address:
            shown = texts if settings.show_text else None
            self._live = Live(self._health, shown, len(api.scopes) if api else 0)
            served = routes(self, self._health, self._live, title, api)
            self.server = Server(*settings.address, served, api)

    def batch_done(self, report: BatchReport) -> None:
        super().batch_done(report)
        if self._live:
            self._health.batch_done(report)
            self._live.batch_done(report)

    def forgot(self, summaries: Sequence[groups.Summary], ended: Sequence[str]) -> None:
        if self._live:
            self._live.forgot(summaries, ended)

    def erased(self) -> None:
        if self._live:
            self._live.erased()

    def restored(self, originals: int) -> None:
        super().restored(originals)
        if self._live and originals:
            self._live.worked()

    def update(self, status: Status) -> None:
        if _active(self.status) - _active(status):  # we will not hear what others forget in it
            self.erased()
        super().update(status)
        self._health.update(status)
        if self._live:
            self._live.sample(self.totals)

    def connected(self, is_connected: bool, missing_inputs: Sequence[str] = ()) -> None:
        super().connected(is_connected)
        self._health.has_lost_kafka = not is_connected
        self._health.missing_inputs = missing_inputs

    def __enter__(self) -> Self:
        self._summariser.start()
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        self._done.set()
        self._summariser.join()
        self._log_limit.report()
        totals = self.totals()
        if not failure or totals.messages or totals.dead_letters:  # else the error says it all
            self._summary.log_whole_run(totals)
        if self.server:
            self.server.close()
        if self._api:
            self._api.close()

    def _summarise(self, every_s: float) -> None:
        while not self._done.wait(every_s):
            self._log_limit.report()
            self._summary.log_period(self._health.state, self.totals())


def _active(status: Status) -> set[int]:
    return {task.number for task in status.tasks if task.state == "active"}
