"""Where the output of an old group ends, and the refusals that keep it from a gap or a repeat."""

import logging

from stream_dedup.errors import BrokerError
from stream_dedup.kafka.cluster import groups
from stream_dedup.kafka.cluster.topics import label_of
from stream_dedup.kafka.failures import Aborted
from stream_dedup.kafka.input import offsets
from stream_dedup.kafka.input.record_queue import RecordQueue
from stream_dedup.kafka.processing.context import TaskContext
from stream_dedup.kafka.repartition import leftovers

log = logging.getLogger(__name__)


def first_handover(context: TaskContext, group: str, queues: list[RecordQueue]) -> dict[str, int]:
    """By the queues' log names. Raises BrokerError unless the output can go on from there."""
    stopped = groups.stopped_at(context.clients, group, context.topics.input_partitions)
    if not stopped:
        raise groups.no_offsets(group)
    leftovers.require_none(context.clients, group, list(stopped))
    for queue in queues:
        offset, label = stopped.get(queue.partition, 0), label_of(queue.partition)
        first, end = offsets.watermarks(context.inputs.fetcher.consumer, queue.partition)
        if offsets.is_past_end(context.clients, queue.partition, offset, end):
            raise BrokerError(f"the offset of {group} for {label} is {offset}, past its end")
        if queue.position > max(offset, first):
            raise BrokerError(
                f"{group} stopped at offset {offset} of {label}, and this group would start at "
                f"{queue.position}. Reset its offsets to before that. If it has already written "
                "the records in between, leave out --take-over-from"
            )
        if queue.partition not in stopped:
            log.warning("%s has never read %s, so all of that will come out", group, label)
        else:
            offsets.warn_if_lost(queue.partition, offset, first)
    return {queue.log_name: stopped.get(queue.partition, 0) for queue in queues}


def later_handover(context: TaskContext, group: str, queues: list[RecordQueue]) -> dict[str, int]:
    """Empty unless the old group has run again, and has gone past the queues."""
    stopped = groups.stopped_at(context.clients, group, [queue.partition for queue in queues])
    leftovers.require_none(context.clients, group, list(stopped))
    handover = {queue.log_name: stopped.get(queue.partition, 0) for queue in queues}
    return handover if any(queue.position < handover[queue.log_name] for queue in queues) else {}


def require_ahead(
    context: TaskContext, group: str, queues: list[RecordQueue], logged: dict[str, int]
) -> None:
    """For an index that is not new. A reset of its own offsets leaves the changelog's ahead."""
    try:
        theirs = groups.offsets_of(context.clients, group, [queue.partition for queue in queues])
    except (Aborted, BrokerError) as error:
        log.warning("%s. Once a take-over is done, --take-over-from can be left out", error)
        return
    for queue in queues:
        if theirs.get(queue.partition, 0) > max(queue.position, logged.get(queue.log_name, 0)):
            raise BrokerError(
                f"{group} has read further in {label_of(queue.partition)} than this group, which "
                "is not new and would repeat its output. Take over under a new --group, or leave "
                "out --take-over-from to go on all the same"
            )
