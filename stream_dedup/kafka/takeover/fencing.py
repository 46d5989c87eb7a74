"""Ends the transactions that a stopped group's killed workers have left open."""

import logging
from concurrent.futures import ThreadPoolExecutor

from confluent_kafka import KafkaException

from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.failures import is_denied

log = logging.getLogger(__name__)

_PATIENCE_S = 10
_AT_ONCE = 4  # each has a client, with a thread and a socket for each broker
WAITS = "waits for a killed worker's transaction to time out, by default for a minute"


def fence(clients: Clients, group: str, tasks: int) -> None:
    """Only for a group without members. A failure costs time alone, so it is just logged."""

    def start(task: int) -> None:
        clients.fencer(f"{group}-{task}").init_transactions(_PATIENCE_S)

    try:
        with ThreadPoolExecutor(_AT_ONCE, "fence") as pool:
            list(pool.map(start, range(tasks)))
    except KafkaException as error:
        [cause] = error.args
        why = "not allowed" if is_denied(cause) else clients.describe(cause)
        log.warning("cannot fence the ids %s-* (%s), so the take-over %s", group, why, WAITS)
