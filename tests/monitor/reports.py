"""What the loop reports, and a clock that tests move by hand."""

import math
import time
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from stream_dedup import Config
from stream_dedup.engine.batch import Batch
from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.review.differences import compared
from stream_dedup.engine.rule import Checks
from stream_dedup.engine.verdict import Reason, Verdicts
from stream_dedup.kafka.changelog.replica import Replica
from stream_dedup.kafka.processing.live_index import Held, LiveIndex
from stream_dedup.monitor.api.answers import Answers
from stream_dedup.monitor.api.routes import Api
from stream_dedup.monitor.logs import RateLimit
from stream_dedup.monitor.monitor import Monitor
from stream_dedup.monitor.observer import BatchReport, Status, TaskStatus
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.monitoring import Monitoring
from stream_dedup.sketch.sketcher import Sketcher
from stream_dedup.store.budget import Budget

TOKEN = "a-token-that-only-tests-use"


class Clock:
    now = 1000.0

    def __call__(self):
        return self.now


def report(*messages, dead_letters=(), **columns):
    """A message is an id and a text, and for a duplicate also its original's id."""
    rows = [row for row, message in enumerate(messages) if len(message) == 3]
    reasons = np.full(len(messages), Reason.NEW, np.uint8)
    reasons[rows] = Reason.NEAR
    originals = [messages[row][2] for row in rows]
    verdicts = Verdicts(reasons, np.array(rows, np.intp), originals, np.full(len(rows), 0.75))
    batch = Batch([each[1] for each in messages], [each[0] for each in messages], **columns)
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


class Stored(dict):
    """Stands in for the index's texts, and compares them as the index does."""

    comparisons = 0

    def note(self, made):
        scopes = made.batch.scopes or [b""] * len(made.batch)
        for id, scope, text, reason in zip(
            made.batch.ids, scopes, made.batch.contents, made.verdicts.reasons, strict=True
        ):
            if reason < Reason.ALLOWED and isinstance(text, str):
                self[id, scope] = text

    def texts(self, names):
        return {name: self[name] for name in names if name in self}

    def compare(self, original, text):
        self.comparisons += 1
        recipe, _ = resolve(Config())
        return compared(Sketcher(recipe), Checks.WORDS, (original, text))


class Storing(Monitor):
    """Stores each batch's originals before it hears of them, as a worker does."""

    def __init__(self, *arguments):
        self.stored = Stored()
        super().__init__(*arguments, texts=self.stored)

    def batch_done(self, report):
        self.stored.note(report)
        super().batch_done(report)


def monitor(title="posts → tagged", summary_every_s=3600, **settings):
    return Storing(Monitoring(**settings), None, title, RateLimit(), summary_every_s)


@contextmanager
def monitor_with_index(*texts, scopes=None, fields=None, shows_text=False, **config):
    """Its API answers from an index of these texts, whose ids count from 1. It has no Kafka."""
    config, live = Config(**config), LiveIndex()
    ids, now_ms = [str(n + 1) for n in range(len(texts))], time.time_ns() // 10**6
    batch = Batch(list(texts), ids, np.full(len(texts), now_ms), scopes)
    api = Api(TOKEN, Answers(live, config, fields or Fields(), shows_text=shows_text))
    with (
        TemporaryDirectory() as folder,
        closing(Replica(Path(folder) / "task", config, Budget(config.memory_bytes))) as replica,
        Monitor(Monitoring(http="0"), None, "posts → tagged", RateLimit(), api=api) as made,
    ):
        replica.engine.commit(replica.engine.decide(replica.engine.prepare(batch)).changes)
        replica.current_at, live.held = math.inf, Held({0: replica}, {0})
        made.api, made.live_index = api, live
        yield made


def port_of(monitor):
    return monitor.server.server_address[1]
