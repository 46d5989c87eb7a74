"""When `--exit-at-end` may exit."""

from contextlib import closing

from confluent_kafka import KafkaException

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.cluster.clients import Clients
from stream_dedup.kafka.cluster.patterns import no_match
from stream_dedup.kafka.cluster.topics import Partition, Topics
from stream_dedup.kafka.input import offsets
from stream_dedup.kafka.processing.worker import Worker
from stream_dedup.settings.kafka import KafkaSettings


class Finish:
    """The ends of the input as they were at the start, and then those of what relays it."""

    def __init__(self, clients: Clients, settings: KafkaSettings, topics: Topics) -> None:
        if not topics.inputs:
            raise BrokerError(f"{no_match(settings)}, and --exit-at-end waits for none")
        self._clients, self._topics = clients, topics
        with closing(clients.reader()) as reader:
            self.ends = offsets.ends(reader, topics.input_partitions)
        self._spread: dict[Partition, int] | None = None

    def follow(self, topics: Topics) -> None:
        self.ends = offsets.remaining(self.ends, self._topics, topics)

    def is_reached_by(self, worker: Worker) -> bool:
        if self._spread is None:
            if not worker.has_reached(self.ends):
                return False
            if not (relays := worker.layout.relays):
                return True
            try:
                self._spread = self._clients.last_offsets(relays)
            except KafkaException:
                return False
        return worker.has_reached({each: end for each, end in self._spread.items() if end})
