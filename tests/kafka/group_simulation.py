"""Several real workers on the simulated Kafka, which crash, freeze and are rebalanced."""

import json
import random
from types import SimpleNamespace

import pytest

from stream_dedup.kafka.cluster.topics import Topic, Topics
from stream_dedup.kafka.failures import Delayed, Displaced
from stream_dedup.kafka.input.limits import InputLimits
from stream_dedup.kafka.job import Job
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.kafka import ANSWERS, PROBES, REPARTITION, KafkaSettings
from stream_dedup.settings.output import Output
from tests.engine.streams import ChosenBudget
from tests.kafka.simulated import SimulatedKafka
from tests.kafka.simulation import (
    LETTERS,
    Crash,
    lose_disk_at_times,
    run_without_threads,
    watch_the_disk,
    worker_on,
)

PARTS = WORKERS = 3
INTERNAL = {
    REPARTITION: Topic("repartition", "", PARTS),
    PROBES: Topic("probes", "", 1),
    ANSWERS: Topic("answers", "", PARTS),
}
_LIMITS = InputLimits(40_000, 80_000, 10**6, 10**8)
_SHARDS = "stream_dedup.kafka.shards"


class GroupSimulation:
    """The input has one partition, so that one index would meet the messages in a known order.

    The seed fixes the messages and the faults. A head's lookups run in real threads, so under
    --shards the turn at which a fault strikes can differ from run to run.
    """

    def __init__(self, folder, monkeypatch, seed, config, messages, **settings):
        self.rng, self._folder, self._unsent = random.Random(seed), folder, list(messages)
        settings |= {"input_topic": ("in",), "output_topic": "out", "forget_tombstones": True}
        self.job = Job(config, Fields(id_field="@key"), Output(), KafkaSettings(**settings))
        names = Topic("in", "", 1), Topic("out", "", 1), Topic("changelog", "", PARTS + 1)
        internal = {ending: INTERNAL[ending] for ending in self.job.kafka.internal_endings}
        written = names[1], names[1], names[2], LETTERS
        self._topics = Topics({"in": names[0]}, *written, self.job.division, internal=internal)
        self.kafka = SimulatedKafka(self.rng, self._step, PARTS, largest_fetch=80)
        self.context = {}  # further members of the TaskContext
        self.workers, self._frozen, self._listeners = {}, set(), []
        self._fault = self._current = None
        self._now = 0
        self._patch(monkeypatch)

    def suffer(self, step, fault):
        """Runs until the fault has struck whichever worker takes that step, a few times on."""
        self._fault = [step, self.rng.randint(1, 1 if step == "before init" else 4), fault]
        if step == "before init":
            self.rebalance()
        self.send(40)
        for turn in range(1, 5000):
            if not self._fault:
                return
            if step == "before init" and not turn % 20:
                self.freeze()  # after a mere rebalance most tasks stay, and the input may run out
            elif self._is_done():
                self.send(40)
            self._turn()
        pytest.fail(f"no worker comes to the step {step}")

    def finish(self):
        self.send(len(self._unsent))
        for _ in range(20_000):
            if self._is_done():
                return
            self._turn()
        pytest.fail("the group makes no progress")

    def close(self):
        for worker in self.workers.values():
            worker.close()

    def send(self, count):
        sent, self._unsent = self._unsent[:count], self._unsent[count:]
        for message in sent:
            document = json.dumps({"text": message.text, "room": message.scope.decode()})
            value = None if message.forgets else document.encode()
            self.kafka.append("in", 0, value, message.time_ms, key=message.id.encode())

    def crash(self):
        raise Crash

    def freeze(self):
        """For longer than its session. It wakes in the middle of its step."""
        frozen = self._current
        self._frozen.add(frozen)
        self._run_for_a_while()
        self._expel(self._members_of(frozen))
        self.send(40)
        self._run_for_a_while()
        self._frozen.remove(frozen)
        self._current = frozen

    def rebalance(self):
        """A healthy worker drops out for a moment, and the others take what it still works on."""
        if self.workers:
            self._expel(self._members_of(self.rng.choice(sorted(self.workers))))
        self.kafka.rebalance(shuffles=True)

    def _expel(self, members):
        for member in members:
            self.kafka.expel(member)

    def _run_for_a_while(self):
        for _ in range(self.rng.randrange(40)):
            self._turn()

    def _step(self, name):
        if self._fault and self._fault[0] == name:
            self._fault[1] -= 1
            if not self._fault[1]:
                fault, self._fault = self._fault[2], None
                fault()

    def _is_done(self):
        read = [each for each in self.kafka.logs if each[0] in ("in", "repartition")]
        return all(self.kafka.offsets.get(each, 0) >= self._end_of(each) for each in read)

    def _end_of(self, partition):
        entries = reversed(self.kafka.logs[partition])
        return next((m.offset() + 1 for m, within in entries if within.outcome == "committed"), 0)

    def _members_of(self, number):
        return [each.consumer for each in self.workers[number]._context.member._members]

    def _turn(self):
        self._now += 0.02
        number = self._current = self.rng.choice(sorted({*range(WORKERS)} - self._frozen))
        path = self._folder / f"state-{number}"
        if number not in self.workers:
            path.mkdir(exist_ok=True)
            parts = self.kafka, self.job, self._topics, path, ChosenBudget(2**14), _LIMITS
            self.workers[number] = worker_on(*parts, **self.context)
        worker = self.workers[number]
        try:
            worker.step()
            for listener in [each for each in self._listeners if each.worker == number] * 8:
                listener.listen()
        except (Crash, Displaced):  # after the second, a session starts the worker afresh
            members = self._members_of(number)
            self.workers.pop(number).close()
            lose_disk_at_times(path, self.rng)
            self._run_for_a_while()
            self._expel(members)
            return
        for task in worker.tasks.values():
            for partition, offset in task.spent.items():
                self.kafka.starts[partition] = max(self.kafka.starts[partition], offset)

    def _patch(self, monkeypatch):
        def listener(_, listen):
            made = SimpleNamespace(worker=self._current, listen=listen, raise_failure=lambda: None)
            made.close = lambda: self._listeners.remove(made)
            self._listeners.append(made)
            return made

        def never_wait(_):
            raise Delayed

        run_without_threads(monkeypatch, self.rng, lambda: self._now)
        clock = SimpleNamespace(monotonic=lambda: self._now)
        for module in "task", "assignment":
            monkeypatch.setattr(f"stream_dedup.kafka.processing.{module}.time", clock)
        watch_the_disk(monkeypatch, self._step)
        monkeypatch.setattr(f"{_SHARDS}.prober.Listener", listener)
        monkeypatch.setattr(f"{_SHARDS}.shard.Listener", listener)
        monkeypatch.setattr(f"{_SHARDS}.prober.time", clock)
        monkeypatch.setattr(f"{_SHARDS}.head.Head.require_answers", never_wait)
        monkeypatch.setattr("stream_dedup.kafka.processing.tagger._GLANCE_S", 0.0005)
