"""Reads one record of the input again."""

from contextlib import closing

import numpy as np
from confluent_kafka import KafkaError, TopicPartition

from stream_dedup.engine.batch import source_of
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.topics import Topics
from stream_dedup.kafka.failures import Aborted
from stream_dedup.kafka.input.batch import InputBatch, Origin
from stream_dedup.kafka.input.consuming import records_of

_PATIENCE_S = 5
_ABSENT = KafkaError._AUTO_OFFSET_RESET, KafkaError._PARTITION_EOF


def reread(clients: Clients, topics: Topics, source: int, offset: int) -> InputBatch | None:
    """None if the input no longer has it. Any thread may call it. Raises Aborted."""
    sources = {source_of(topics.log_name(each)): each for each in topics.input_partitions}
    if not (partition := sources.get(source)):
        return None
    with closing(clients.reader()) as reader:
        reader.assign([TopicPartition(*partition, offset)])
        if (message := reader.poll(_PATIENCE_S)) is None:
            raise Aborted("the record did not arrive")
        if (error := message.error()) and error.code() not in _ABSENT:
            raise Aborted(clients.describe(error))
        if error or message.offset() != offset:  # compaction has taken it
            return None
        origins = [Origin(partition, source)]
        return InputBatch.of(records_of([message]), origins, np.zeros(1, np.intp))
