"""Writes a batch's outputs, changelog records and input offsets, under one of two guarantees."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Message, Producer, TopicPartition

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.changelog.records import CLAIM
from stream_dedup.kafka.failures import Aborted, Fenced, Incompressible, Rejected, stop_if_denied
from stream_dedup.kafka.group.membership import Membership
from stream_dedup.kafka.output.commit_thread import UNCONFIRMED, CommitThread
from stream_dedup.kafka.output.producing import Outgoing, produce

# Waits until Kafka has a batch, and returns the offsets of its changelog records.
Receipt = Callable[[], list[int]]

_PATIENCE_S = 15  # after which the task is given up and taken afresh
_REJECTIONS = {
    KafkaError.MSG_SIZE_TOO_LARGE,
    KafkaError.RECORD_LIST_TOO_LARGE,
    KafkaError.INVALID_TIMESTAMP,
    KafkaError.INVALID_RECORD,
}
# The first is what Event Hubs says to a compressed batch.
_BAD_CODEC = {KafkaError.UNSUPPORTED_FOR_MESSAGE_FORMAT, KafkaError.UNSUPPORTED_COMPRESSION_TYPE}


class _Reports:
    """What became of a batch's records.

    Not part of the publisher: a queued record holds its callback, where the collector cannot see
    it, and so would keep its own producer alive.
    """

    def __init__(self) -> None:
        self.failure: KafkaError | None = None
        self.logged: list[int] = []

    def note(self, error: KafkaError | None, _: Message) -> None:
        if error is not None and self.failure is None:
            self.failure = error

    def note_logged(self, error: KafkaError | None, message: Message) -> None:
        self.note(error, message)
        self.logged.append(message.offset() or 0)


class Publisher:
    """Its methods, and its receipts, may raise Aborted, Rejected, Fenced or InputLost."""

    def __init__(
        self, producer: Producer, member: Membership, changelog: str, task: int, topics: list[str]
    ) -> None:
        """`topics` are all that it writes."""
        self._writing = f"write the offsets, or one of {', '.join(dict.fromkeys(topics))}"
        self._producer = producer
        self._member = member
        self._changelog = changelog
        self._task = task
        self._reports = _Reports()

    def claim(self) -> int:
        """Deposes any earlier owner of the task, and returns the new term."""
        raise NotImplementedError

    def publish(
        self,
        outputs: Iterable[Outgoing],
        changelog: list[bytes],
        offsets: list[TopicPartition],
        counts: Iterable[Outgoing] = (),
    ) -> Receipt:
        """May return before Kafka has the batch. Call the receipt before publishing again."""
        raise NotImplementedError

    def close(self) -> None:
        """The producer's threads end once no call is using it."""
        self._producer.purge(blocking=False)
        del self._producer

    def _send(self, outputs: Iterable[Outgoing], *, reported: bool = True) -> None:
        report = self._reports.note if reported else None
        for records in outputs:
            produce(self._producer, records, self._flush, report)

    def _send_to_changelog(self, records: list[bytes]) -> None:
        self._reports = _Reports()
        for record in records:
            self._producer.produce(
                self._changelog, record, None, self._task, self._reports.note_logged
            )

    def _flush(self) -> None:
        if self._producer.flush(_PATIENCE_S):
            raise Fenced(UNCONFIRMED)

    def _setback(self, error: KafkaError) -> Exception:
        stop_if_denied(error, self._writing)
        if error.code() in _BAD_CODEC:
            return Incompressible(error.str())
        return (Rejected if error.code() in _REJECTIONS else Aborted)(error.str())


class ExactlyOnce(Publisher):
    """Everything goes in one transaction."""

    def __init__(
        self,
        producer: Producer,
        member: Membership,
        changelog: str,
        task: int,
        topics: list[str],
        has_lost_input: Callable[[], bool],
    ) -> None:
        super().__init__(producer, member, changelog, task, topics)
        self._is_initialised = False
        self._receipt: Receipt | None = None
        self._commit_thread = CommitThread(_PATIENCE_S + 5, has_lost_input)

    def claim(self) -> int:
        if not self._is_initialised:
            try:
                self._retry(self._producer.init_transactions)
            except KafkaException as error:
                raise self._fatal(error.args[0]) from None
            self._is_initialised = True
        if self._receipt:  # of a batch that was abandoned on its way
            self._settle()
        return self.publish([], [CLAIM], [])()[0]

    def publish(
        self,
        outputs: Iterable[Outgoing],
        changelog: list[bytes],
        offsets: list[TopicPartition],
        counts: Iterable[Outgoing] = (),
    ) -> Receipt:
        batch = [*outputs, *counts], changelog, offsets, self._member.metadata
        self._receipt = self._commit_thread.start(partial(self._commit, *batch))
        return self._settle

    def close(self) -> None:
        self._commit_thread.close()
        super().close()

    def _settle(self) -> list[int]:
        receipt, self._receipt = self._receipt, None
        assert receipt is not None
        return receipt()

    def _commit(
        self,
        outputs: list[Outgoing],
        changelog: list[bytes],
        offsets: list[TopicPartition],
        group: Any,
    ) -> list[int]:
        try:
            self._producer.begin_transaction()
            self._send_to_changelog(changelog)
            self._send(outputs, reported=False)  # a failed delivery fails the commit
            if offsets:
                self._retry(self._producer.send_offsets_to_transaction, offsets, group)
            self._retry(self._producer.commit_transaction)
        except KafkaException as error:
            raise self._abort(error.args[0]) from None
        return self._reports.logged

    def _abort(self, error: KafkaError) -> Exception:
        if error.fatal():
            return self._fatal(error)
        try:
            self._retry(self._producer.abort_transaction)
        except KafkaException as failure:
            # A transaction that was denied its first partition never began, and cannot be aborted.
            stop_if_denied(error, self._writing)
            return self._fatal(failure.args[0])
        return self._setback(error)

    def _fatal(self, error: KafkaError) -> Exception:
        """The producer is of no more use. The next one's start settles its open transaction."""
        stop_if_denied(error, "use the transactional id")
        if error.code() in (KafkaError._UNSUPPORTED_FEATURE, KafkaError.UNSUPPORTED_VERSION):
            return BrokerError(f"{error.str()}; try --guarantee at-least-once")
        if error.code() == KafkaError.INVALID_TRANSACTION_TIMEOUT:
            return BrokerError(f"{error.str()}; lower it with -X transaction.timeout.ms")
        return Fenced(error.str())

    def _retry(self, call: Callable[..., object], *arguments: Any) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while True:
            try:
                call(*arguments, _PATIENCE_S)
                return
            except KafkaException as error:
                if not error.args[0].retriable() or time.monotonic() > deadline:
                    raise


class AtLeastOnce(Publisher):
    """The changelog goes first, so an original is on record before anyone sees it as unique."""

    _next_offset = 0

    def claim(self) -> int:
        self._deliver(self._send_to_changelog, [CLAIM])
        self._next_offset = self._reports.logged[0] + 1
        return self._reports.logged[0]

    def publish(
        self,
        outputs: Iterable[Outgoing],
        changelog: list[bytes],
        offsets: list[TopicPartition],
        counts: Iterable[Outgoing] = (),
    ) -> Receipt:
        self._deliver(self._send, counts)  # first, as no tombstone is made again once it is logged
        self._deliver(self._send_to_changelog, changelog)
        if self._reports.logged != list(
            range(self._next_offset, self._next_offset + len(changelog))
        ):
            raise Fenced("another worker has written to the changelog")
        self._next_offset += len(changelog)
        self._deliver(self._send, outputs)
        if offsets and not self._member.commit(offsets):
            raise Aborted("the group refused the offsets")
        return self._reports.logged.copy

    def _deliver(self, send: Callable[[Any], None], records: Any) -> None:
        try:
            send(records)
            self._flush()
        except KafkaException as error:
            if error.args[0].fatal():
                raise Fenced(error.args[0].str()) from None
            self._reports.failure = error.args[0]
            self._flush()
        if self._reports.failure:
            raise self._setback(self._reports.failure)
