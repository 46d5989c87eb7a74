"""Reaches the cluster, and finds, creates and trims topics."""

import logging
import time
from collections.abc import Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from confluent_kafka import (
    ConsumerGroupTopicPartitions,
    KafkaError,
    KafkaException,
    TopicCollection,
    TopicPartition,
)
from confluent_kafka.admin import (
    AclOperation,
    AdminClient,
    ClusterMetadata,
    ConfigResource,
    NewTopic,
    OffsetSpec,
    ResourceType,
)

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.groups import NEVER_S, answer_to
from stream_dedup.kafka.cluster.own_topics import OwnTopic, Settings
from stream_dedup.kafka.cluster.patterns import UNREADABLE, Matches, TopicPatterns, log_changes
from stream_dedup.kafka.cluster.topics import NO_LIMIT, Partition, Topic
from stream_dedup.kafka.failures import Denied, is_denied
from stream_dedup.settings.kafka import KafkaSettings

log = logging.getLogger(__name__)

_PATIENCE_S = 10
_REFUSED_SETTINGS = (
    KafkaError.INVALID_CONFIG,
    KafkaError.POLICY_VIOLATION,
    KafkaError.INVALID_REQUEST,
)
_UNANSWERED = (KafkaError._TIMED_OUT, KafkaError._TRANSPORT, KafkaError.REQUEST_TIMED_OUT)


class Cluster:
    """Every failure is a BrokerError, within about 10 s."""

    def __init__(self, clients: Clients, settings: KafkaSettings) -> None:
        self._clients = clients
        self.settings = settings
        self.patterns = TopicPatterns(settings)
        self._logged_matches: Matches | None = None
        self._errors: dict[int, KafkaError] = {}
        self._admin = clients.admin(lambda error: self._errors.update({error.code(): error}))
        self._asker: AdminClient | None = None  # of the group's coordinator
        metadata = self._connect()
        self.id: str = metadata.cluster_id or ""
        self.brokers = max(len(metadata.brokers), 1)
        # librdkafka's embedded broker makes topics on first mention, and has no admin calls.
        self.is_embedded = self.id.startswith("mockCluster")
        clients.checks_crcs = not self.is_embedded  # its transaction markers have no checksum
        clients.describes_groups = not self.is_embedded

    def follow_patterns(self) -> dict[str, Topic]:
        """The inputs that only a pattern names. Logs what has changed since the last call."""
        if not self.settings.input_patterns:
            return {}
        matches = self.matches()
        before, self._logged_matches = self._logged_matches, matches
        log_changes(before, matches, self.settings)
        return matches.topics

    def matches(self) -> Matches:
        """Kafka lists only the topics that we may describe."""
        try:
            every = self._admin.list_topics(timeout=_PATIENCE_S).topics
        except KafkaException as error:
            raise self._failure("list the topics", error) from None
        names, left_out = self.patterns.choose(every)
        if self.is_embedded or not names:
            return Matches({n: Topic(n, "", len(every[n].partitions)) for n in names}, left_out)
        topics, described = {}, self._describe(names, _PATIENCE_S, with_rights=True)
        for name in names:
            try:
                if topic := self._described(name, described[name]):
                    rights = described[name].result().authorized_operations
                    if rights and AclOperation.READ not in rights:  # some brokers report none
                        left_out[name] = UNREADABLE
                    else:
                        topics[name] = topic
            except Denied:
                left_out[name] = UNREADABLE
        return Matches(topics, left_out)

    def create(self, topics: list[OwnTopic], *, validate_only: bool = False) -> list[str]:
        """With the best settings that the broker allows, if those will do. Returns the warnings."""
        refusals, warnings = {}, []
        for own in topics:
            settings = own.best_settings(partial(self._allows, own))
            warnings.append(own.check(_configured(Topic(own.name, "", own.partitions), settings)))
            if error := self._create(own, settings, validate_only):
                refusals[own.instructions] = error
        if refusals:
            cause = self._clients.describe(next(iter(refusals.values())))
            wanted = "; ".join(refusals)
            if "retention.ms" in wanted:
                wanted += "; if the broker limits retention.ms, give the longest that it allows"
            raise BrokerError(f"cannot create topics ({cause}). Create {wanted}")
        return list(filter(None, warnings))

    def find(self, name: str) -> Topic | None:
        if self.is_embedded:
            listed = self._clients.admin(log.debug, creates_topics=True).list_topics(
                name, _PATIENCE_S
            )
            return Topic(name, "", len(listed.topics[name].partitions))
        return self._described(name, self._describe([name], _PATIENCE_S)[name])

    def require(self, name: str) -> Topic:
        topic = self.find(name)
        if topic is None:
            raise BrokerError(f"the topic {name} does not exist on {self._clients.brokers}")
        return topic

    def look_at(self, names: list[str], patience_s: float) -> dict[str, Topic | None]:
        """Those that it can describe, without their settings. Raises only if no broker answers."""
        self._admin.poll(0)  # or its errors would pile up
        try:
            self._admin.list_topics(names[0], patience_s)
        except KafkaException as error:
            cause = self._clients.describe(error.args[0])
            raise BrokerError(
                f"Kafka at {self._clients.brokers} does not answer: {cause}"
            ) from None
        found = {}
        for name, asked in ({} if self.is_embedded else self._describe(names, patience_s)).items():
            with suppress(BrokerError):
                found[name] = self._described(name, asked)
        return found

    def used_partitions(self, topic: Topic) -> dict[int, int]:
        """The ends of all but those that are known never to have held a record. 0 is unknown."""
        latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
        wanted = {TopicPartition(topic.name, number): latest for number in range(topic.partitions)}
        asked = self._admin.list_offsets(wanted, request_timeout=_PATIENCE_S)
        ends = {
            at.partition: None if end.exception() else end.result().offset
            for at, end in asked.items()
        }
        return {number: end or 0 for number, end in ends.items() if end != 0}

    def most_unread(self, topic: Topic) -> int:
        """The offsets that the group has yet to commit, in the partition that has the most."""
        places = [TopicPartition(*each) for each in topic.all_partitions]
        latest, group = OffsetSpec.latest(), self.settings.group_id  # type: ignore[no-untyped-call]
        ends = self._admin.list_offsets(dict.fromkeys(places, latest), request_timeout=_PATIENCE_S)
        asker = self._asker = self._asker or self._clients.admin(log.debug)
        listed = asker.list_consumer_group_offsets(
            [ConsumerGroupTopicPartitions(group, places)], request_timeout=NEVER_S
        )
        try:
            asker.poll(0)
            read = {at.partition: at.offset for at in answer_to(listed[group]).topic_partitions}
            return max(
                int(e.result().offset - max(read[at.partition], 0)) for at, e in ends.items()
            )
        except KafkaException as error:
            self._asker = None
            raise self._failure(f"learn the lag on {topic.name}", error) from None

    def trim(self, offsets: dict[Partition, int]) -> None:
        """Deletes what lies before them. Does not wait, as a later trim mends a failure."""
        if offsets and not self.is_embedded:
            places = [TopicPartition(*partition, at) for partition, at in offsets.items()]
            for place, asked in self._admin.delete_records(places).items():
                asked.add_done_callback(partial(_warn_if_untrimmed, place.topic))

    def _connect(self) -> ClusterMetadata:
        deadline = time.monotonic() + _PATIENCE_S
        while True:
            try:
                return self._admin.list_topics(timeout=1)
            except KafkaException as error:
                self._admin.poll(0)
                cause = self._errors.get(KafkaError._TRANSPORT, error.args[0])
            if refusal := self._errors.get(KafkaError._AUTHENTICATION):
                raise BrokerError(f"the login was refused: {self._clients.describe(refusal)}")
            if time.monotonic() > deadline:
                known = self._errors.get(KafkaError._SSL) or self._errors.get(KafkaError._RESOLVE)
                where, why = self._clients.brokers, self._clients.describe(known or cause)
                if not known:  # a secured listener just hangs up, which looks like any broken link
                    why += ". If the broker is up and wants SSL or SASL, set security.protocol"
                raise BrokerError(f"cannot reach Kafka at {where}: {why}")

    def _describe(
        self, names: list[str], patience_s: float, *, with_rights: bool = False
    ) -> dict[str, Future[Any]]:
        return self._admin.describe_topics(
            TopicCollection(names),
            include_authorized_operations=with_rights,
            request_timeout=patience_s,
        )

    def _described(self, name: str, asked: Future[Any]) -> Topic | None:
        try:
            found = asked.result()
        except KafkaException as error:
            if error.args[0].code() == KafkaError.UNKNOWN_TOPIC_OR_PART:
                return None
            raise self._failure(f"describe the topic {name}", error) from None
        return Topic(name, str(found.topic_id), len(found.partitions))

    def _allows(self, own: OwnTopic, settings: Settings) -> bool:
        """Any other refusal shows as the topic is created. Silence must not pass for an answer."""
        error = self._create(own, settings, validate_only=True)
        if error and error.code() in _UNANSWERED:
            raise self._failure(f"create the topic {own.name}", KafkaException(error))
        return not error or error.code() not in _REFUSED_SETTINGS

    def _create(self, own: OwnTopic, settings: Settings, validate_only: bool) -> KafkaError | None:
        new = NewTopic(own.name, own.partitions, config={k: str(v) for k, v in settings.items()})
        [asked] = self._admin.create_topics(
            [new], validate_only=validate_only, request_timeout=_PATIENCE_S
        ).values()
        error: KafkaError | None = failure.args[0] if (failure := asked.exception()) else None
        return None if error and error.code() == KafkaError.TOPIC_ALREADY_EXISTS else error

    def once_known(self, name: str) -> Topic:
        """Other brokers learn of a new topic a moment later."""
        deadline = time.monotonic() + _PATIENCE_S
        while not (topic := self.find(name)) and time.monotonic() < deadline:
            time.sleep(0.05)
        return self.with_settings(topic or self.require(name))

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
        return _configured(topic, values)

    def _failure(self, action: str, error: KafkaException) -> BrokerError:
        cause = self._clients.describe(error.args[0])
        if is_denied(error.args[0]):
            return Denied(f"not allowed to {action}: {cause}")
        return BrokerError(f"cannot {action}: {cause}")


def _configured(topic: Topic, values: Mapping[str, int | str]) -> Topic:
    keeps_times = values.get("message.timestamp.type") != "LogAppendTime"
    times = values if keeps_times else {}
    either_way = int(times.get("message.timestamp.difference.max.ms", NO_LIMIT))  # until 4.0
    return replace(
        topic,
        has_settings=True,
        largest_record=int(values.get("max.message.bytes", topic.largest_record)),
        most_ahead_ms=min(int(times.get("message.timestamp.after.max.ms", NO_LIMIT)), either_way),
        most_behind_ms=min(int(times.get("message.timestamp.before.max.ms", NO_LIMIT)), either_way),
        is_compacted="compact" in str(values.get("cleanup.policy")),
        retention_ms=int(values.get("retention.ms", -1)),
        retention_bytes=int(values.get("retention.bytes", -1)),
    )


def _warn_if_untrimmed(topic: str, asked: Future[Any]) -> None:
    if error := asked.exception():
        log.warning("cannot trim %s, so it will keep growing: %s", topic, error)
