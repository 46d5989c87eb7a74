"""The real worker and RocksDB on a simulated Kafka, which strikes them with faults."""

import random
import shutil
import threading
import time
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError, KafkaException

from stream_dedup import Config
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.cluster.topics import Topic, Topics
from stream_dedup.kafka.group import membership
from stream_dedup.kafka.input.fetcher import Fetcher
from stream_dedup.kafka.input.limits import InputLimits
from stream_dedup.kafka.input.partition_group import PartitionGroup
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.layouts import layout_of
from stream_dedup.kafka.processing.capacity import Budgets
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.processing.local_indexes import LocalIndexes
from stream_dedup.kafka.processing.tagger import Tagger
from stream_dedup.kafka.processing.worker import Worker
from stream_dedup.monitor.metrics import Metrics
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.kafka import KafkaSettings
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.output import Output
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.disk.directory import StateDirectory
from tests.engine.streams import ChosenBudget
from tests.kafka.harness import as_json
from tests.kafka.simulated import SimulatedKafka

IN, OUT, CHANGELOG, LETTERS = (Topic(name, "", 2) for name in ("in", "out", "changelog", "letters"))
CONFIG = Config(ignore_changes=True)  # the members of a family differ in a word
COUNTING = Config(ignore_changes=True, count=True, allow=2, window_from="last")
AUTHORS = 3
TOPICS = Topics({"in": IN}, OUT, OUT, CHANGELOG, LETTERS, Division())
LIMITS = InputLimits(4000, 8000, 10**6, 10**8)  # so small that queues pause and shed records

RECORDS = [f"before a record to {topic.name}" for topic in (CHANGELOG, OUT, LETTERS)]
SHARED_STEPS = [*RECORDS, "before offsets", "before the disk", "after the disk"]
STEPS = {
    "exactly-once": [*SHARED_STEPS, "before init", "before begin", "before commit", "after commit"],
    "at-least-once": [*SHARED_STEPS, "after offsets"],
}


class Crash(BaseException):
    pass


class LateCommitThread:
    """Runs a call only when it is waited for: repeatable, and as late as can be."""

    def __init__(self, *_):
        pass

    def start(self, call):
        return call

    def close(self):
        pass


def run_without_threads(monkeypatch, rng, clock=time.monotonic):
    monkeypatch.setattr(membership.Membership, "_leave", lambda _, member: member.consumer.close())
    monkeypatch.setattr(membership, "time", SimpleNamespace(monotonic=clock, sleep=lambda _: None))
    names = SimpleNamespace(token_hex=lambda size: rng.randbytes(size).hex())
    monkeypatch.setattr(membership, "secrets", names)
    for pace in "_ASK_EVERY_S", "_ASK_SOON_S":
        monkeypatch.setattr(membership, pace, 0)
    monkeypatch.setattr("stream_dedup.kafka.output.publisher.CommitThread", LateCommitThread)
    monkeypatch.setattr(PartitionGroup, "may_overlap", True)  # deciding runs ahead of committing


def error(**kind):
    return KafkaException(KafkaError(KafkaError.REQUEST_TIMED_OUT, "simulated", **kind))


def text_of(id, family):
    return " ".join(f"f{family}w{n}" for n in range(20)) + f" own{id}"


class Simulation:
    """Posts come in families of near copies, which share no word with any other family."""

    def __init__(self, folder, monkeypatch, seed, guarantee, *, counts=False):
        self.rng, self.path = random.Random(seed), folder / "state"
        run_without_threads(monkeypatch, self.rng)
        watch_the_disk(monkeypatch, self._step)
        self.path.mkdir()
        topics = {"input_topic": ("in",), "output_topic": "out"}
        topics |= {"counts_topic": "counts"} if counts else {}
        self.settings = KafkaSettings(**topics, guarantee=guarantee, max_invalid_share=1)
        self.job = Job(
            COUNTING if counts else CONFIG,
            Fields(author_field="by" if counts else None),
            Output(),
            self.settings,
        )
        self.kafka = SimulatedKafka(self.rng, self._step)
        self.family_of, self.bad_values = {}, []
        self.context = {}  # further members of the TaskContext
        self._fault = self._worker = None

    def suffer(self, step, fault, latest=4):
        """Runs until the fault has struck, at one of the next few times that the step comes."""
        self._fault = [step, self.rng.randint(1, 1 if step == "before init" else latest), fault]
        if step == "before init":
            self._die()
        while self._fault:
            if self._is_done():
                self.send_more()
            try:
                self._turn()
            except Crash:
                self._die()

    def finish(self):
        for _ in range(10_000):
            if self._is_done():
                return self._die()
            self._turn()
        pytest.fail("the worker makes no progress")

    def _step(self, name):
        if self._fault and self._fault[0] == name:
            self._fault[1] -= 1
            if not self._fault[1]:
                fault, self._fault = self._fault[2], None
                raise fault

    def send_more(self):
        for _ in range(12):
            id = str(len(self.family_of) + len(self.bad_values))
            if self.rng.random() < 0.15:
                self.bad_values.append(value := b"{" + id.encode())
            else:
                family = self.family_of[id] = max(int(id) // 3 - self.rng.randrange(6), 0)
                value = as_json(id, text_of(id, family), by=int(id) % AUTHORS)
            self.kafka.append("in", self.rng.randrange(2), value)

    def _is_done(self):
        logs, offsets = self.kafka.logs, self.kafka.offsets
        return all(offsets.get(("in", n), 0) == len(logs["in", n]) for n in range(2))

    def _turn(self):
        if self._worker is None:
            budget = ChosenBudget(2**12 if self.job.summarises else 10**7)  # to seal tallies
            self._worker = worker_on(
                self.kafka, self.job, TOPICS, self.path, budget, **self.context
            )
        self._worker.step()

    def _die(self):
        """Kafka is told nothing, but the session ends."""
        if self._worker:
            self._worker.close()
        self._worker, self.kafka.members = None, []
        lose_disk_at_times(self.path, self.rng)


def worker_on(kafka, job, topics, path, budget, limits=LIMITS, **more):
    """As a session makes it. `more` are further members of the TaskContext."""
    kind, division = layout_of(topics.division), topics.division

    def inputs(group, _):
        return group(Fetcher(kafka, limits), limits)

    context = TaskContext(
        kafka,
        topics,
        membership.Membership(kafka, "seats", division, job.kafka.replicas),
        inputs(PartitionGroup, 0),
        Tagger(job, topics, job.decoder()),
        Metrics(None),
        job.kafka.transactional,
        lambda: None,
        **more,
    )
    no_waits = threading.Event()
    no_waits.set()
    with StateDirectory(path) as directory:
        if not directory.tasks:
            directory.claim(resolve(job.config)[0], {})
        indexes = LocalIndexes(job, division, directory, Budgets(budget, budget))
    return Worker(kind(job, context, inputs), indexes, no_waits)


def watch_the_disk(monkeypatch, step):
    commit = BandIndex.commit

    def watched(*arguments):
        step("before the disk")
        commit(*arguments)
        step("after the disk")

    monkeypatch.setattr(BandIndex, "commit", watched)


def lose_disk_at_times(path, rng):
    """It is kept, lost, or put back as it once was."""
    fate, earlier = rng.random(), path.with_name(f"earlier-{path.name}")
    if fate < 0.3:
        shutil.rmtree(path, ignore_errors=True)
        if fate < 0.2 and earlier.exists():
            earlier.rename(path)
    elif path.exists() and not earlier.exists():
        shutil.copytree(path, earlier)
    path.mkdir(exist_ok=True)
