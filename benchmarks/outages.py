"""Broker failures in a cluster of three, which move leaders and coordinators under a worker."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

from benchmarks.kafka import new_pipeline
from benchmarks.measure import Bench, table
from benchmarks.soak import compare_with_tag
from tests.broker.jars import JarBroker, Quorum
from tests.kafka.harness import Pipeline, wait_until

_NODES = 3
_REPLICATED = {
    "default.replication.factor": _NODES,
    "offsets.topic.replication.factor": _NODES,
    "transaction.state.log.replication.factor": _NODES,
    "min.insync.replicas": 2,
    "transaction.state.log.min.isr": 2,
}


def outages(bench: Bench) -> None:
    """Kills each of three brokers twice, in turn, under an active worker and a standby."""
    values = bench.feeds.posts(bench.size(300_000)).read_bytes().splitlines()
    kills, delays_s = 2 * _NODES, []
    with (
        _cluster() as nodes,
        new_pipeline(bench, ",".join(n.address for n in nodes), 1) as pipeline,
    ):
        workers = [pipeline.start(state="first").wait_for("tasks", state="active")]
        workers += [pipeline.start(state="second").wait_for("tasks", state="standby")]
        for kill in range(kills):
            part = values[len(values) * kill // kills : len(values) * (kill + 1) // kills]
            with pipeline.trickle(part):
                time.sleep(0.5)
                nodes[kill % _NODES].kill()
                killed_at = time.monotonic()
            pipeline.wait_until_processed()
            delays_s.append(time.monotonic() - killed_at)
            nodes[kill % _NODES].start()
            wait_until(lambda: _is_in_sync(pipeline), "the replicas")
        for worker in workers:
            worker.stop()
        faults = compare_with_tag(pipeline, values)
    table(
        f"{len(values):,} posts, {kills} brokers killed",
        (*faults, "longest time to catch up"),
        (*faults.values(), f"{max(delays_s):.0f} s"),
    )
    if any(faults.values()):
        raise SystemExit("error: the outages caused faults")


@contextmanager
def _cluster() -> Iterator[list[JarBroker]]:
    quorum = Quorum(_NODES)
    nodes = [JarBroker(properties=_REPLICATED, quorum=quorum, node=node) for node in quorum.ports]
    with ExitStack() as running:
        with ThreadPoolExecutor(_NODES) as pool:  # none starts without another
            list(pool.map(running.enter_context, nodes))
        yield nodes


def _is_in_sync(pipeline: Pipeline) -> bool:
    topics = pipeline.admin.list_topics().topics.values()
    return all(len(each.isrs) == _NODES for topic in topics for each in topic.partitions.values())
