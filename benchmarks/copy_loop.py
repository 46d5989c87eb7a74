"""Consumes and produces in transactions, and does nothing else: the ceiling for `run`.

`python -m benchmarks.copy_loop BROKERS INPUT OUTPUT COUNT HEADERS`
"""

import sys

from confluent_kafka import TopicPartition

from stream_dedup import Verdict
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.input.limits import MOST_ROWS
from stream_dedup.kafka.output.headers import verdict_headers
from stream_dedup.settings.kafka import KafkaSettings

_HEADERS = verdict_headers(Verdict("duplicate", "near", "123456", 0.8125))


def main(brokers: str, source: str, target: str, count: str, header_count: str) -> None:
    """Its clients have the processor's own properties, and its batches the same size."""
    clients = Clients(KafkaSettings(output_topic=target), {"bootstrap.servers": brokers})
    consumer, producer = clients.reader(), clients.producer(0, 10**6)
    partitions = consumer.list_topics(source).topics[source].partitions
    consumer.assign([TopicPartition(source, number, 0) for number in partitions])
    producer.init_transactions()
    headers = _HEADERS[: int(header_count)] or None
    remaining, produce = int(count), producer.produce
    while remaining:
        messages = [m for m in consumer.consume(MOST_ROWS, 0.01) if m.error() is None]
        if messages:
            producer.begin_transaction()
            for m in messages:
                stamp, partition = m.timestamp()[1], m.partition()
                produce(target, m.value(), m.key(), partition, None, None, stamp, headers)
            offsets = consumer.position(consumer.assignment())
            producer.send_offsets_to_transaction(offsets, consumer.consumer_group_metadata())
            producer.commit_transaction()
            remaining -= len(messages)
    consumer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
