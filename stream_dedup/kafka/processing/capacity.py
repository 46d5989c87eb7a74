"""Shares a process's open files, threads and memory among its tasks, or says that they fall short.

Any worker may be dealt every task, as the first to start is, so each must have room for them all.
"""

import resource
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from stream_dedup.errors import SettingsError
from stream_dedup.formats.values.registry.lookups import MOST_LOOKUPS
from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.job import Job
from stream_dedup.kafka.layouts import layout_of
from stream_dedup.process import raise_file_limit
from stream_dedup.settings.monitoring import MOST_CONNECTIONS
from stream_dedup.store.budget import (
    LEAST_BYTES,
    LEAST_FILES,
    SHARED_FILES,
    UNCOUNTED_BYTES,
    Budget,
)

_MB = 10**6
_OWN_FILES = 16 + MOST_CONNECTIONS + SHARED_FILES  # with the standard streams and the lock
_OWN_THREADS = 24
_SHARED_CLIENTS = 9  # two admins, input and changelog, members, and producers that are closing
_CLIENT_BUFFER_BYTES = 64 * _MB  # librdkafka's queues and the records that wait for their turn
_PRODUCER_BYTES = 600_000
_LEAD_SHARE, _MOST_LEAD_BYTES = 8, 256 * _MB  # for its tables and its tallies


class Budgets(NamedTuple):
    parts: Budget  # of the index
    lead: Budget


def budgets_for(job: Job, division: Division, brokers: int, known_bytes: int = 0) -> Budgets:
    """Raises SettingsError, naming what to raise, if the tasks cannot fit."""
    tasks, layout = division.tasks, layout_of(division)
    # A replica that takes over still follows the changelog while it claims.
    clients = max(layout.clients_a_task, min(job.kafka.replicas, 2))
    memory_bytes, lookups = (
        job.config.memory_bytes,
        MOST_LOOKUPS if job.fields.schema_registry else 0,
    )
    # A client has a thread, a pipe and a socket for each broker, and for its coordinator.
    client_files, client_threads = 5 + 3 * brokers, 3 + brokers
    shared_files = _OWN_FILES + lookups + _SHARED_CLIENTS * (client_files + 3)
    files = shared_files + tasks * (clients * client_files + LEAST_FILES)
    threads = (
        _OWN_THREADS
        + lookups
        + _SHARED_CLIENTS * client_threads
        + tasks * (clients * (client_threads + 1) + 1)
    )
    memory = UNCOUNTED_BYTES + known_bytes + tasks * (clients * _PRODUCER_BYTES + LEAST_BYTES)

    most_files, most_threads = raise_file_limit(), _thread_limit()
    shortages = [
        remedy
        for is_short, remedy in (
            (files > most_files, f"the limit of {most_files:,} open files (ulimit -n)"),
            (
                threads > most_threads,
                f"the limit of {most_threads:,} threads (ulimit -u, pids.max)",
            ),
            (memory > memory_bytes, "--memory"),
        )
        if is_short
    ]
    if shortages:
        raise SettingsError(
            f"{tasks} task(s) on {brokers} broker(s) need {files:,} open files, {threads:,} "
            f"threads and {-(-memory // _MB):,} MB. Raise {' and '.join(shortages)}"
        )
    files_each = (most_files - shared_files) // tasks - clients * client_files
    total = job.config.index_memory_bytes - _CLIENT_BUFFER_BYTES - known_bytes
    lead = min(max(total - UNCOUNTED_BYTES, 0) // _LEAD_SHARE, _MOST_LEAD_BYTES)
    lead *= layout.lead_has_index
    # It has no filters, and so uses a third of the budget that it is given.
    leads = Budget(UNCOUNTED_BYTES + 3 * lead, files_each)
    return Budgets(Budget(total - lead, files_each, is_for_one=tasks == 1), leads)


def _thread_limit() -> int:
    limits = [resource.getrlimit(resource.RLIMIT_NPROC)[0]]
    with suppress(OSError, ValueError):  # there is none, or it says "max"
        limits.append(int(Path("/sys/fs/cgroup/pids.max").read_text()))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=2**31)
