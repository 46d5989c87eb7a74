"""Learns from Kafka's consumer group which seats this worker has."""

import logging
import math
import time
from typing import Any

from confluent_kafka import Consumer, KafkaException, TopicPartition

from stream_dedup.kafka.cluster.clients import READS_TEXT, Clients
from stream_dedup.kafka.cluster.groups import describe, is_final
from stream_dedup.kafka.failures import stop_if_denied

log = logging.getLogger(__name__)

_ASK_EVERY_S = 2
_AFTER_FAILURE_S = 60  # since asking in vain holds the stream up


class Membership:
    """Subscribes to a topic only to be dealt its partitions, a seat each, and reads none."""

    def __init__(self, clients: Clients, topic: str) -> None:
        self._clients = clients
        self._topic = topic
        self._taken: set[int] = set()
        self._has_older, self._ask_at = True, -math.inf
        self._join()

    def has_older_members(self) -> bool:
        """Whether any runs a release that would exit at a text in the changelog.

        Once it is false it stays so. If the broker will never say, they cannot be waited for.
        """
        if self._has_older and time.monotonic() >= self._ask_at:
            try:
                members = describe(self._clients.admin(log.debug), self._clients.group).members
            except KafkaException as error:
                self._has_older = not is_final(error.args[0])
                self._ask_at = time.monotonic() + _AFTER_FAILURE_S
                return self._has_older
            self._has_older = not all(each.client_id.endswith(READS_TEXT) for each in members)
            if self._has_older and self._ask_at == -math.inf:
                log.info("the group has workers of an earlier release, so no text is stored yet")
            self._ask_at = time.monotonic() + _ASK_EVERY_S
        return self._has_older

    def poll(self) -> None:
        for message in self._consumer.consume(16, 0):
            if error := message.error():
                stop_if_denied(error, "join the consumer group")
                log.warning("consumer group: %s", error.str())

    def taken(self) -> set[int]:
        """The seats taken away since the last call, even those since given back."""
        taken, self._taken = self._taken, set()
        return taken

    def rejoin(self) -> None:
        self._taken |= self.owned
        self.close()
        self._join()

    def metadata(self) -> Any:
        """Lets the broker refuse a transaction's offsets once the group has moved on."""
        return self._consumer.consumer_group_metadata()

    def commit(self, offsets: list[TopicPartition]) -> bool:
        try:
            results = self._consumer.commit(offsets=offsets, asynchronous=False)
        except KafkaException as error:
            stop_if_denied(error.args[0], "commit the group's offsets")
            return False
        return not any(result.error for result in results)

    def close(self) -> None:
        self._consumer.close()

    def _join(self) -> None:
        self.owned: set[int] = set()
        self.has_joined = False
        self._consumer = self._clients.member()
        self._consumer.subscribe([self._topic], on_assign=self._gain, on_revoke=self._lose)

    def _gain(self, consumer: Consumer, partitions: list[TopicPartition]) -> None:
        consumer.incremental_assign(partitions)
        consumer.pause(partitions)
        self.owned |= {partition.partition for partition in partitions}
        self.has_joined = True

    def _lose(self, _: Consumer, partitions: list[TopicPartition]) -> None:
        lost = {partition.partition for partition in partitions}
        self.owned -= lost
        self._taken |= lost
