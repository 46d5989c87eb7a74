"""The ways in which a task's work on Kafka breaks off, by what must happen next."""

from confluent_kafka import KafkaError

from stream_dedup.errors import BrokerError

_DENIED = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
}
# librdkafka would fetch such a batch for ever, or skip it.
_UNREADABLE = {
    KafkaError._BAD_COMPRESSION,
    KafkaError._BAD_MSG,
    KafkaError._NOT_IMPLEMENTED,
    KafkaError.MSG_SIZE_TOO_LARGE,
}


class Aborted(Exception):
    """The batch did not commit. The task restores to its last commit and tries again."""


class Rejected(Aborted):
    """The broker will never take some record of the batch."""


class Fenced(Exception):
    """Another worker may own the task. This one must ask the group before it writes again."""


class Incompressible(Fenced):
    """The broker refuses compressed batches, so every producer must be made again."""


class Displaced(Exception):
    """An input no longer has the offset that was being read. Its topic may be a new one."""


class InputLost(Exception):
    """A pattern's topic is gone, so no commit with its offsets can succeed. The rest goes on."""


class Denied(BrokerError):
    """A right is lacking. That ends the run, unless it was to a topic that a pattern can drop."""


class Delayed(Exception):
    """Another task has yet to answer. The batch stays under way, and the loop comes back."""


class TaskAway(Delayed):
    """And it is no use waiting."""


class Stopping(Exception):
    """The worker was told to stop while a batch waited. The next run reads that batch again."""


def is_denied(error: KafkaError) -> bool:
    return error.code() in _DENIED


def stop_if_denied(error: KafkaError, action: str) -> None:
    """Trying again cannot help with these."""
    if is_denied(error):
        raise Denied(f"not allowed to {action}: {error.str()}")


def stop_if_unreadable(error: KafkaError, place: str) -> None:
    stop_if_denied(error, f"read {place}")
    if error.code() in _UNREADABLE:
        raise BrokerError(f"cannot read a batch of {place}: {error.str()}")
