"""Reaches the cluster, and finds, creates and checks the topics of a run."""

import logging
import time
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from confluent_kafka import KafkaError, KafkaException, TopicCollection, TopicPartition
from confluent_kafka.admin import ConfigResource, NewTopic, ResourceType

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.changelog.records import LARGEST_PART
from stream_dedup.kafka.cluster.clients import LARGEST_RECORD, Clients
from stream_dedup.kafka.cluster.topics import NO_LIMIT, Topic, Topics, count_tasks
from stream_dedup.kafka.failures import is_denied
from stream_dedup.settings.kafka import KafkaSettings

log = logging.getLogger(__name__)

_PATIENCE_S = 10
_CHANGELOG_SETTINGS = {
    # Retention runs on the wall clock, so a pause would delete live originals. We trim it instead.
    "cleanup.policy": "delete",
    "retention.ms": "-1",
    "retention.bytes": "-1",
    "segment.bytes": str(64 * 2**20),
    "max.message.bytes": str(2 * LARGEST_PART),
}
# A dead letter must be able to hold whatever the input held.
_DEAD_LETTER_SETTINGS = {
    "cleanup.policy": "delete",
    "retention.ms": "-1",
    "max.message.bytes": str(LARGEST_RECORD),
    "message.timestamp.after.max.ms": str(NO_LIMIT),
}


class Cluster:
    """Every failure is a BrokerError, within about 10 s."""

    def __init__(self, clients: Clients, settings: KafkaSettings) -> None:
        self._clients = clients
        self._settings = settings
        self._errors: dict[int, KafkaError] = {}
        self._admin = clients.admin(lambda error: self._errors.update({error.code(): error}))
        self.id = self._connect()
        # librdkafka's embedded broker makes topics on first mention, and has no admin calls.
        self.is_embedded = self.id.startswith("mockCluster")
        clients.checks_crcs = not self.is_embedded  # its transaction markers have no checksum

    def topics(self, *, is_keyed: bool) -> Topics:
        """Creates the changelog and the dead-letter topic if they are missing."""
        settings = self._settings
        inputs = [self.require(name) for name in settings.input_topic]
        outputs = [self.with_settings(self.require(name)) for name in settings.verdict_topics]
        tasks = count_tasks(inputs, is_keyed=is_keyed)
        self._create([new for new in self.own_topics(tasks) if not self.find(new.topic)])
        changelog = self.with_settings(self.require(settings.changelog_topic))
        dead_letters = self.with_settings(self.require(settings.dead_letter_topic))
        check_changelog(changelog, tasks, is_keyed=is_keyed)
        named = {topic.name: topic for topic in inputs}
        return Topics(named, outputs[0], outputs[-1], changelog, dead_letters, tasks, is_keyed)

    def own_topics(self, tasks: int) -> list[NewTopic]:
        return [
            NewTopic(self._settings.changelog_topic, tasks, config=_CHANGELOG_SETTINGS),
            NewTopic(self._settings.dead_letter_topic, 1, config=_DEAD_LETTER_SETTINGS),
        ]

    def find(self, name: str) -> Topic | None:
        if self.is_embedded:
            listed = self._clients.admin(log.debug, creates_topics=True).list_topics(
                name, _PATIENCE_S
            )
            return Topic(name, "", len(listed.topics[name].partitions))
        asked = self._admin.describe_topics(TopicCollection([name]), request_timeout=_PATIENCE_S)
        try:
            found = asked[name].result()
        except KafkaException as error:
            if error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
                return None
            raise self._failure(f"describe the topic {name}", error) from None
        return Topic(name, str(found.topic_id), len(found.partitions))

    def require(self, name: str) -> Topic:
        topic = self.find(name)
        if topic is None:
            raise BrokerError(f"the topic {name} does not exist on {self._clients.brokers}")
        return topic

    def has_changed(self, topics: Topics) -> bool:
        """Whether an input has grown or been replaced. Raises if the changelog has been."""
        known = [topics.changelog, *topics.inputs.values()]
        try:
            changelog, *inputs = [self.find(topic.name) for topic in known]
        except BrokerError:
            return False  # an outage is for the tasks to wait out
        if changelog and changelog.id != topics.changelog.id:
            raise BrokerError(f"{changelog.name} was deleted and created again during the run")
        # A broker that has just started may not know a topic yet, so a missing one is no change.
        return any(found and found != topics.inputs[found.name] for found in inputs)

    def trim_changelog(self, task: int, offset: int) -> None:
        """Does not wait. A later trim makes up for one that fails."""
        if not self.is_embedded:
            before = TopicPartition(self._settings.changelog_topic, task, offset)
            for asked in self._admin.delete_records([before]).values():
                asked.add_done_callback(_warn_if_untrimmed)

    def _connect(self) -> str:
        deadline = time.monotonic() + _PATIENCE_S
        while True:
            try:
                return self._admin.list_topics(timeout=1).cluster_id or ""
            except KafkaException as error:
                self._admin.poll(0)
                cause = self._errors.get(KafkaError._TRANSPORT, error.args[0])
            cause = (
                self._errors.get(KafkaError._SSL) or self._errors.get(KafkaError._RESOLVE) or cause
            )
            if refusal := self._errors.get(KafkaError._AUTHENTICATION):
                raise BrokerError(f"the login was refused: {self._clients.describe(refusal)}")
            if time.monotonic() > deadline:
                where, why = self._clients.brokers, self._clients.describe(cause)
                if cause not in self._errors.values():  # a secured listener hangs up without a word
                    why += ". If the broker is up and wants SSL or SASL, set security.protocol"
                raise BrokerError(f"cannot reach Kafka at {where}: {why}")

    def _create(self, missing: list[NewTopic]) -> None:
        if not missing:
            return
        for asked in self._admin.create_topics(missing, request_timeout=_PATIENCE_S).values():
            try:
                asked.result()
            except KafkaException as error:
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    cause = self._clients.describe(error.args[0])
                    wanted = "; ".join(map(instructions, missing))
                    raise BrokerError(f"cannot create topics ({cause}). Create {wanted}") from None
        deadline = time.monotonic() + _PATIENCE_S  # other brokers learn of them a moment later
        while not all(self.find(new.topic) for new in missing) and time.monotonic() < deadline:
            time.sleep(0.05)

    def with_settings(self, topic: Topic) -> Topic:
        if self.is_embedded:
            return topic
        resource = ConfigResource(ResourceType.TOPIC, topic.name)
        [asked] = self._admin.describe_configs([resource], request_timeout=_PATIENCE_S).values()
        try:
            values = {name: entry.value for name, entry in asked.result().items() if entry.value}
        except KafkaException as error:
            if not is_denied(error.args[0]):
                raise self._failure(f"read the settings of {topic.name}", error) from None
            log.warning("not allowed to read the settings of %s, so they go unchecked", topic.name)
            return topic
        keeps_times = values.get("message.timestamp.type") != "LogAppendTime"
        times = values if keeps_times else {}
        return replace(
            topic,
            largest_record=int(values.get("max.message.bytes", topic.largest_record)),
            most_ahead_ms=int(times.get("message.timestamp.after.max.ms", NO_LIMIT)),
            most_behind_ms=int(times.get("message.timestamp.before.max.ms", NO_LIMIT)),
            is_compacted="compact" in values.get("cleanup.policy", ""),
            expires=any(int(values.get(f"retention.{unit}", -1)) >= 0 for unit in ("ms", "bytes")),
        )

    def _failure(self, action: str, error: KafkaException) -> BrokerError:
        verb = "not allowed to" if is_denied(error.args[0]) else "cannot"
        return BrokerError(f"{verb} {action}: {self._clients.describe(error.args[0])}")


def instructions(new: NewTopic) -> str:
    settings = ", ".join(f"{name}={value}" for name, value in (new.config or {}).items())
    return f"{new.topic} with {new.num_partitions} partition(s) and {settings}"


def check_changelog(changelog: Topic, tasks: int, *, is_keyed: bool) -> None:
    if is_keyed and changelog.partitions != tasks:
        raise BrokerError(
            f"the input has {tasks} partitions and {changelog.name} has {changelog.partitions}. "
            "Under --scope key they must be equal, and keys cannot take their state to another "
            "partition: delete the changelog topic and the state directories to start a new index"
        )
    if changelog.is_compacted or changelog.expires:
        raise BrokerError(
            f"{changelog.name} would lose live originals: set cleanup.policy=delete, "
            "retention.ms=-1 and retention.bytes=-1 on it"
        )
    if changelog.largest_record < LARGEST_PART + 1024:
        raise BrokerError(f"set max.message.bytes={2 * LARGEST_PART} or more on {changelog.name}")


def _warn_if_untrimmed(asked: Future[Any]) -> None:
    if error := asked.exception():
        log.warning("cannot trim the changelog, so it will keep growing: %s", error)
