"""Has every task forget an author, whichever workers have them."""

import time
from contextlib import closing

from confluent_kafka import KafkaError, Message

from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Partition, Topic
from stream_dedup.kafka.failures import Aborted
from stream_dedup.kafka.input import offsets
from stream_dedup.kafka.repartition.envelopes import author_notice

_PATIENCE_S = 7
_LOOK_EVERY_S = 0.05


def broadcast_erasure(clients: Clients, repartition: Topic, author: int) -> None:
    """Returns once each task has committed past its notice. Raises Aborted."""
    deadline, producer = time.monotonic() + _PATIENCE_S, clients.messenger()
    sent: dict[Partition, int] = {}

    def note(error: KafkaError | None, message: Message) -> None:
        if error is None:
            sent[repartition.name, message.partition() or 0] = message.offset() or 0

    for task in range(repartition.partitions):
        producer.produce(repartition.name, None, author_notice(author), task, note)
    producer.flush(_PATIENCE_S)
    if len(sent) < repartition.partitions:
        raise Aborted(f"{repartition.name} did not take the request")
    with closing(clients.reader()) as reader:
        while time.monotonic() < deadline:
            reached = offsets.committed(reader, list(sent))
            if all(reached.get(each, -1) > offset for each, offset in sent.items()):
                return
            time.sleep(_LOOK_EVERY_S)
    raise Aborted("each task has the request, and some have yet to read that far")
