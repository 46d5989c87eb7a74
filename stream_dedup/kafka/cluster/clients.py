"""Makes the Kafka clients, each with the properties that its job needs."""

import logging
from collections.abc import Callable
from typing import Any, TypeVar

from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, OffsetSpec

from stream_dedup.errors import BrokerError, SettingsError
from stream_dedup.kafka.cluster.login import with_login
from stream_dedup.kafka.cluster.properties import without_secrets
from stream_dedup.kafka.cluster.topics import Partition
from stream_dedup.settings.kafka import KafkaSettings

log = logging.getLogger(__name__)
C = TypeVar("C")

LARGEST_RECORD = 64 * 2**20  # the topics' own limits are the ones that count
_USUAL_BATCH = 1_000_000
_SESSION_MS = 6000  # the least that a broker takes by default

# Even at level 0 librdkafka writes fatal errors to standard error, unless it has a logger.
_UNHEARD = logging.Logger("librdkafka", logging.CRITICAL + 1)

_COMMON = {
    "client.id": "stream-dedup",
    "allow.auto.create.topics": False,
    "socket.nagle.disable": True,
    "reconnect.backoff.max.ms": 2000,
}
_CONSUMER = {
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "enable.partition.eof": True,
    "isolation.level": "read_committed",
    "group.protocol": "classic",  # librdkafka's next default refuses a session's timeout
    "queued.max.messages.kbytes": 8000,
    "fetch.queue.backoff.ms": 2,  # the default stalls a fast reader for a second
    "fetch.wait.max.ms": 50,  # a partition that is resumed waits for the fetch under way
}
_MEMBER = {
    "partition.assignment.strategy": "cooperative-sticky",
    "session.timeout.ms": _SESSION_MS,
    "heartbeat.interval.ms": 300,  # a rebalance waits this long for every member to hear of it
}
_PRODUCER = {
    "enable.idempotence": True,
    # A partition takes any sequence number from a producer that is new to it. If a new leader
    # refuses the first batch and takes the second, librdkafka reports both as delivered.
    "max.in.flight": 1,
    "compression.type": "lz4",
    "message.max.bytes": LARGEST_RECORD,
    "queue.buffering.max.kbytes": 2 * LARGEST_RECORD // 1024,
    "partitioner": "murmur2_random",  # Java's, so that its streams can join the counts by key
    "linger.ms": 20,  # a commit does not wait for it
    "retry.backoff.ms": 10,  # the broker refuses a transaction while it closes the one before
}


class Clients:
    def __init__(self, settings: KafkaSettings, properties: dict[str, str]) -> None:
        self._settings = settings
        self._properties = with_login(properties)
        self.group = settings.group_id
        self.brokers = properties["bootstrap.servers"]
        self.starts_at_end = properties.get("auto.offset.reset") in ("latest", "largest", "end")
        self.checks_crcs = self.describes_groups = True

    @property
    def session_s(self) -> float:
        given = self._properties.get("session.timeout.ms", "")
        return (int(given) if given.isdecimal() else _SESSION_MS) / 1000

    def admin(
        self, on_error: Callable[[KafkaError], None], *, creates_topics: bool = False
    ) -> AdminClient:
        fixed = {"error_cb": on_error, "allow.auto.create.topics": creates_topics}
        return self._make(AdminClient, {}, fixed)

    def last_offsets(self, partitions: list[Partition]) -> dict[Partition, int]:
        """Past open transactions too, where the consumers' ends stop before them."""
        admin = self.admin(log.debug)
        latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
        wanted = {TopicPartition(*each): latest for each in partitions}
        asked = admin.list_offsets(wanted, request_timeout=10)
        return {(at.topic, at.partition): end.result().offset for at, end in asked.items()}

    def member(self, announcement: str = "") -> Consumer:
        name = self._properties.get("client.id", _COMMON["client.id"])
        return self._consumer(_MEMBER, {"client.id": f"{name}{announcement}"})

    def reader(self, fetch_bytes: int = 10**6, partition_bytes: int = 10**6) -> Consumer:
        sizes = {
            # Its limit in bytes leaves keys and headers out, so it holds one fetch at a time.
            "queued.min.messages": 1,
            "fetch.max.bytes": fetch_bytes,
            "max.partition.fetch.bytes": max(partition_bytes, 1),
        }
        # To a consumer, message.max.bytes is only the least that fetch.max.bytes may be.
        return self._consumer(sizes, {"auto.offset.reset": "error", "message.max.bytes": 1000})

    def follower(self) -> Consumer:
        return self._consumer({"check.crcs": self.checks_crcs}, {"auto.offset.reset": "error"})

    def producer(self, task: int, smallest_limit: int) -> Producer:
        """A batch of records must fit the topic's limit, as one record must."""
        fixed: dict[str, Any] = {"delivery.report.only.error": False}
        if self._settings.transactional:
            fixed["transactional.id"] = f"{self._settings.group_id}-{task}"
        batching = {"batch.size": min(smallest_limit, _USUAL_BATCH) * 9 // 10}
        return self._make(Producer, _PRODUCER | batching, fixed)

    def listener(self) -> Consumer:
        """For probes and answers, of which only the latest matter."""
        defaults = {"max.partition.fetch.bytes": 4 * _USUAL_BATCH, "fetch.wait.max.ms": 200}
        fixed = {"auto.offset.reset": "latest", "enable.partition.eof": False}
        return self._consumer(defaults, fixed)

    def messenger(self) -> Producer:
        """For those too. They are hashes, and what does not arrive soon is asked for again."""
        defaults = {"queue.buffering.max.kbytes": LARGEST_RECORD // 1024, "retry.backoff.ms": 10}
        fixed = {"linger.ms": 0, "compression.type": "none", "message.timeout.ms": 10_000}
        return self._make(Producer, defaults, fixed | {"delivery.report.only.error": False})

    def trial_producer(self) -> Producer:
        """For `check`. No task has its transactional id, so it fences nobody."""
        return self.fencer(f"{self._settings.group_id}-check")

    def fencer(self, id: str) -> Producer:
        """It writes nothing. Its start ends any transaction under that id."""
        return self._make(Producer, _PRODUCER, {"transactional.id": id, "error_cb": log.debug})

    def stop_compressing(self, cause: str) -> None:
        """In the producers that it makes from now on. Raises BrokerError if that is no remedy."""
        if codec := self._properties.get("compression.type"):
            remedy = "" if codec == "none" else ". Use -X compression.type=none"
            raise BrokerError(f"the broker refuses our batches ({cause}){remedy}")
        log.warning("the broker refuses compressed batches, so they go uncompressed from now on")
        self._properties = self._properties | {"compression.type": "none"}

    def describe(self, error: KafkaError) -> str:
        return without_secrets(" ".join(error.str().split()), self._properties)

    def _consumer(self, defaults: dict[str, Any], fixed: dict[str, Any]) -> Consumer:
        fixed = fixed | {"group.id": self._settings.group_id}
        return self._make(Consumer, _CONSUMER | defaults, fixed)

    def _make(self, kind: Callable[..., C], defaults: dict[str, Any], fixed: dict[str, Any]) -> C:
        # librdkafka's own log repeats what reaches error_cb, so it is off unless asked for.
        quiet = {} if "debug" in self._properties else {"log_level": 0, "logger": _UNHEARD}
        reporting = {"error_cb": lambda error: log.warning("Kafka: %s", self.describe(error))}
        try:
            return kind(_COMMON | quiet | reporting | defaults | self._properties | fixed)
        except KafkaException as error:
            raise SettingsError(f"Kafka client settings: {self.describe(error.args[0])}") from None
