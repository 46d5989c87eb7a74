"""Topics on a real broker, and the processor as a user runs it: in a process of its own."""

import json
import random
import resource
import subprocess
import time
import urllib.error
import urllib.request
import uuid
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, NewPartitions, NewTopic
from prometheus_client.parser import text_string_to_metric_families

from stream_dedup.demo.feed import posts
from tests import forking
from tests.broker.ports import free_port
from tests.forking import COMMAND

PATIENCE_S = 90
LOSSLESS = {"enable.idempotence": True, "max.in.flight": 1}  # also to a topic that is just made
POST = "The harbour bridge stays closed until Monday while engineers inspect its northern cables"
# A killed worker's task is free again sooner than with the default session.
QUICK_SESSION = ["-X", "session.timeout.ms=2000", "-X", "heartbeat.interval.ms=200"]


def wait_until(condition, what="the condition", patience_s=PATIENCE_S):
    deadline = time.monotonic() + patience_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


@lru_cache(maxsize=32)
def _stream(seed, **shape):
    return posts(seed, **shape), []


def feed(count, seed=1, **shape):
    """Many tests take the start of the same stream, which is slow to make."""
    rest, made = _stream(seed, **shape)
    made += (as_json(post.id, post.text) for post in islice(rest, max(count - len(made), 0)))
    return made[:count]


def error_in(log):
    assert "Traceback" not in log, log
    [line] = [line for line in log.splitlines() if line.startswith("error: ")]
    return line


def as_json(id, text, **more):
    return json.dumps({"id": id, "text": text, **more}).encode()


def noise(length, seed=1):
    """Text that does not compress."""
    return random.Random(seed).randbytes(length // 2).hex()


def verdict_of(message):
    """In the form that `tag` writes."""
    headers = {name: value for name, value in message.headers() if name.startswith("dedup.")}
    verdict = {"duplicate_of": None, "similarity": None}
    verdict |= {name.removeprefix("dedup."): value.decode() for name, value in headers.items()}
    verdict |= {"copy": int(verdict["copy"])} if "copy" in verdict else {}
    return verdict | {"similarity": verdict["similarity"] and float(verdict["similarity"])}


def statuses(messages):
    return "".join(verdict_of(message)["status"][0] for message in messages)


def tagged_by_file(values, *options):
    done = forking.run("tag", *options, input=b"\n".join(values))
    assert done.returncode == 0, done.stderr
    return [json.loads(line)["dedup"] for line in done.stdout.splitlines()]


class Worker:
    def __init__(
        self, arguments, log, largest_file=None, open_files=None, is_measured=False, command=None
    ):
        """`command` is that of another release."""
        is_forked = not (largest_file or open_files or is_measured or command)
        self.port = free_port()
        self._log = log
        arguments = ["run", "--http", f"127.0.0.1:{self.port}", *arguments]
        command = [*(command or COMMAND), *arguments]
        if open_files:
            limits = "ulimit -Sn {}; ulimit -Hn {}".format(*open_files)
            command = ["sh", "-c", f'{limits}; exec "$@"', "sh", *command]
        with log.open("a") as file:
            if is_forked:
                self.process = forking.start(*arguments, stdout=file, stderr=file)
            else:
                self.process = subprocess.Popen(command, stdout=file, stderr=file)
        if largest_file:
            resource.prlimit(self.process.pid, resource.RLIMIT_FSIZE, (largest_file, largest_file))

    @property
    def log(self):
        return self._log.read_text()

    def metric(self, name, **labels):
        """The sum of the matching series, or 0 while the worker is starting."""
        assert self.process.poll() is None, self.log
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}/metrics") as response:
                lines = response.read().decode().splitlines()
        except OSError:
            return 0
        # Parsing the whole page for each poll would take a tenth of a core.
        own = (line for line in lines if line.removeprefix("stream_dedup_").startswith(name))
        families = text_string_to_metric_families("\n".join(own))
        return sum(
            sample.value
            for family in families
            for sample in family.samples
            if sample.name.removeprefix("stream_dedup_") == name
            and labels.items() <= sample.labels.items()
        )

    def probe(self, path):
        try:
            with urllib.request.urlopen(f"http://127.0.0.1:{self.port}{path}") as response:
                return response.status, response.read().decode().strip()
        except urllib.error.HTTPError as refusal:
            return refusal.code, refusal.read().decode().strip()

    @property
    def peak_rss_bytes(self):
        assert type(self.process) is subprocess.Popen, "a fork counts too little: use is_measured"
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(status.partition("VmHWM:")[2].split()[0])

    def wait_for(self, name, least=1, **labels):
        try:
            wait_until(lambda: self.metric(name, **labels) >= least, f"{name} {labels} ≥ {least}")
        except AssertionError as error:
            raise AssertionError(f"{error}\n{self.log}") from None
        return self

    def finish(self, code=0):
        assert self.process.wait(PATIENCE_S) == code, self.log
        return self.log

    def stop(self):
        self.process.terminate()
        return self.finish()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Pipeline:
    """Names an input, an output and a group that nobody else uses."""

    def __init__(self, brokers, folder):
        self._name = name = uuid.uuid4().hex[:10]
        self.input, self.output = f"{name}-in", f"{name}-out"
        self.input_option = None  # for --input-topic, in the place of the input's name
        self.command = None  # of its workers, if it is not the usual one
        self.group = f"stream-dedup-{self.output}"
        self.changelog, self.dead_letters = f"{self.group}-changelog", f"{self.group}-dead-letters"
        self.brokers, self.folder = brokers, folder
        self.client = {"bootstrap.servers": brokers, "log_level": 0}
        self.admin = AdminClient(self.client)
        self.use_producer(message_max_bytes=20_000_000)
        self._workers = []

    def create(self, inputs=1, outputs=None):
        # Or the broker's next pass of retention would take the records that have old timestamps.
        keep = {"retention.ms": "-1"}
        self.create_topic(self.input, inputs, keep)
        self.create_topic(self.output, outputs or inputs, keep)
        return self

    def create_topic(self, name, partitions=1, config=None):
        self.admin.create_topics([NewTopic(name, partitions, config=config or {})])[name].result()
        wait_until(lambda: name in self.admin.list_topics().topics)

    def grow(self, name, partitions):
        self.admin.create_partitions([NewPartitions(name, partitions)])[name].result()
        wait_until(
            lambda: len(self.producer.list_topics(name).topics[name].partitions) > partitions - 1
        )

    def delete_topic(self, name):
        self.admin.delete_topics([name])[name].result()
        wait_until(lambda: name not in self.admin.list_topics().topics)
        self.use_producer()  # the last one's sequence numbers and leaders belong to that topic

    def send(self, values, topic=None, partitions=1, is_keyed=False, **record):
        """Deals the values over the first `partitions`. A keyed one's key is its partition."""
        failures = []

        def note(error, _):
            failures.extend([error] if error else [])

        for number, value in enumerate(values):
            place = {"partition": number % partitions} | record
            place |= {"key": str(place["partition"])} if is_keyed else {}
            self.producer.produce(topic or self.input, value, on_delivery=note, **place)
            if number % 20_000 == 19_999:
                self.producer.flush()
        assert self.producer.flush(PATIENCE_S) == 0
        assert not failures

    @contextmanager
    def trickle(self, values, per_second=20_000, **how):
        """Sends in the background. All is sent when the block ends."""

        def send_slowly():
            for first in range(0, len(values), 120):
                self.send(values[first : first + 120], **how)
                time.sleep(120 / per_second)

        with ThreadPoolExecutor(1) as pool:
            sending = pool.submit(send_slowly)
            yield
            sending.result()

    def use_producer(self, **properties):
        named = {name.replace("_", "."): value for name, value in properties.items()}
        self.producer = Producer(self.client | LOSSLESS | named)
        return self

    def transactional_producer(self):
        producer = Producer(self.client | LOSSLESS | {"transactional.id": self.input})
        producer.init_transactions()
        return producer

    def wait_until_refused(self, topic, value):
        """A topic's new limit takes hold a moment after it is set."""
        producer = self.transactional_producer()

        def is_refused():
            errors = []
            producer.begin_transaction()
            producer.produce(topic, value, on_delivery=lambda error, _: errors.append(error))
            producer.flush()
            producer.abort_transaction()
            return errors[0]

        wait_until(is_refused, "the limit")

    def wait_until_processed(self):
        numbers = self.admin.list_topics(self.input).topics[self.input].partitions
        partitions = [TopicPartition(self.input, number) for number in numbers]
        with self.consumer(self.group) as consumer:
            ends = [consumer.get_watermark_offsets(each)[1] for each in partitions]
            wait_until(lambda: [each.offset for each in consumer.committed(partitions)] == ends)

    def first_offset(self, topic):
        with self.consumer("reader") as consumer:
            return consumer.get_watermark_offsets(TopicPartition(topic, 0))[0]

    def start(self, *options, state="state", **limits):
        arguments = ["-b", self.brokers, "--input-topic", self.input_option or self.input]
        arguments += ["--output-topic", self.output, "--state-dir", self.folder / state, *options]
        log = self.folder / f"{len(self._workers)}.log"
        self._workers.append(Worker(arguments, log, **{"command": self.command} | limits))
        return self._workers[-1]

    def run(self, *options, state="state", code=0):
        """Returns the log."""
        return self.start("--exit-at-end", *options, state=state).finish(code)

    def read(self, topic=None):
        return list(self.stream(topic))

    def stream(self, topic=None):
        """What a read_committed consumer sees."""
        topic = topic or self.output
        waiting = set(self.admin.list_topics(topic).topics[topic].partitions)
        settings = {"enable.partition.eof": True, "fetch.wait.max.ms": 10}
        # A new client takes half a second to find the earliest offset, which is usually 0.
        settings |= {"auto.offset.reset": "earliest"}
        with self.consumer("reader", **settings) as consumer:
            consumer.assign([TopicPartition(topic, each, 0) for each in waiting])
            while waiting:
                for message in consumer.consume(10_000, 0.05):
                    if message.error() is None:
                        yield message
                    elif message.error().code() == KafkaError._PARTITION_EOF:
                        waiting.discard(message.partition())

    def consumer(self, group, **settings):
        usual = {"group.id": group, "enable.auto.commit": False, "fetch.queue.backoff.ms": 10}
        return closing(Consumer(self.client | usual | settings))

    def set_offset(self, offset, partition=0, topic=None):
        with self.consumer(self.group) as consumer:
            place = TopicPartition(topic or self.input, partition, offset)
            consumer.commit(offsets=[place], asynchronous=False)

    def close(self):
        for worker in self._workers:
            worker.kill()
            print(worker.log)  # pytest shows it for a test that failed
        # A broker works for each topic that it has, and so does a client that lists them.
        with suppress(KafkaException):  # a test may have left its broker stopped
            topics = self.admin.list_topics(timeout=10).topics
            if own := [topic for topic in topics if self._name in topic]:
                wait(self.admin.delete_topics(own, operation_timeout=0).values())
