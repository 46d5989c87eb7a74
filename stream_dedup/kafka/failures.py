"""The ways in which a task's work on Kafka breaks off, by what must happen next."""

from confluent_kafka import KafkaError

from stream_dedup.errors import BrokerError

_DENIED = {
    KafkaError.TOPIC_AUTHORIZATION_FAILED,
    KafkaError.GROUP_AUTHORIZATION_FAILED,
    KafkaError.TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
    KafkaError.CLUSTER_AUTHORIZATION_FAILED,
}


class Aborted(Exception):
    """The batch did not commit. The task restores to its last commit and tries again."""


class Rejected(Aborted):
    """The broker will never take some record of the batch."""


class Fenced(Exception):
    """Another worker may own the task. This one must rejoin the group before it writes again."""


class Displaced(Exception):
    """An input no longer has the offset that was being read. Its topic may be a new one."""


def is_denied(error: KafkaError) -> bool:
    return error.code() in _DENIED


def stop_if_denied(error: KafkaError, action: str) -> None:
    """Trying again cannot help with these."""
    if is_denied(error):
        raise BrokerError(f"not allowed to {action}: {error.str()}")
