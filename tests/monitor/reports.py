"""What the loop reports, and a clock that tests move by hand."""

import numpy as np

from stream_dedup.engine.batch import Batch
from stream_dedup.engine.ledger import Ledger
from stream_dedup.engine.verdict import Reason, Verdicts
from stream_dedup.monitor.logs import RateLimit
from stream_dedup.monitor.monitor import Monitor
from stream_dedup.monitor.observer import BatchReport, Status, TaskStatus
from stream_dedup.settings.monitoring import Monitoring


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


def report(*messages, dead_letters=()):
    """A message is an id and a text, and for a duplicate also its original's id."""
    rows = [row for row, message in enumerate(messages) if len(message) == 3]
    reasons = np.full(len(messages), Reason.NEW, np.uint8)
    reasons[rows] = Reason.NEAR
    originals = [messages[row][2] for row in rows]
    verdicts = Verdicts(reasons, np.array(rows, np.intp), originals, np.full(len(rows), 0.75))
    batch = Batch([message[1] for message in messages], [message[0] for message in messages])
    return BatchReport(batch, verdicts, list(dead_letters), np.full(len(messages), -1), 0.02)


def changed(*messages):
    """As `report`, but those that name an original are changed from it."""
    made = report(*(message[:2] for message in messages))
    similar_to = {row: message[2] for row, message in enumerate(messages) if len(message) == 3}
    made.verdicts.reasons[list(similar_to)] = Reason.CHANGED
    made.verdicts.similar_to = similar_to
    return made


def status(*states, is_ready=True, lag=0, **ledger):
    tasks = [
        TaskStatus(number, state, {("posts", number): lag}, 0, Ledger(**ledger), 2_500_000, 0)
        for number, state in enumerate(states)
    ]
    return Status(is_ready, tasks)


def monitor(title="posts → tagged", summary_every_s=3600, **settings):
    return Monitor(Monitoring(**settings), None, title, RateLimit(), summary_every_s)


def port_of(monitor):
    return monitor.server.server_address[1]
