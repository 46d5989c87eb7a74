"""Works out a --max-state-size that gets an index off a full disk."""

import heapq
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stream_dedup.store import folder
from stream_dedup.store.reserve import Reserve

_MB = 10**6
_USUAL_BATCH = 1_300_000  # 4,096 posts
_BOOKKEEPING = 300_000  # RocksDB's options and manifest, which each open writes anew
_BATCHES_OVER = 7  # by so many, batches that are large beside a limit may take an index past it
_MARGIN = 0.8


def full_disk_advice(path: Path, sealed_bytes: int, batch_bytes: int) -> str:
    """For the index at `path`, whose largest write so far took `batch_bytes`."""
    directory, batch_bytes = path.parent, max(batch_bytes, _USUAL_BATCH)
    try:
        staged = bytes_in(path, ".tmp")  # the next open deletes these
        spare = shutil.disk_usage(directory).free + Reserve(directory).size + staged
        others = [each for each in directory.glob("task-*") if each != path]
        others = list(filter(folder.is_index, others))
        whole = spare - staged + sum(map(bytes_in, [path, *others]))
        # Two parts free no room at first: the journal, whose live entries are copied before any
        # can go, and the run and segment that the floor stops in.
        room = spare + max(sealed_bytes - _largest_pair(path), 0)
        room += sum(bytes_in(other) - _largest_pair(other) for other in others)
    except OSError:
        return "Free some space and start again"
    to_start = max(bytes_in(path, ".log"), 2 * batch_bytes) + _BOOKKEEPING
    overshoot = _BATCHES_OVER * batch_bytes
    lacking_mb = math.ceil(max(to_start - spare, overshoot + 2 * _MB - whole, 0) / _MB)
    size = min(room * _MARGIN, whole - overshoot) + lacking_mb * _MB * _MARGIN
    limit = f"--max-state-size {max(int(size // _MB), 1)}MB"
    remedy = f"free only {lacking_mb}MB and set {limit}" if lacking_mb else f"set {limit}"
    return (
        f"Free some space, which loses nothing, or {remedy}, which drops the oldest originals. "
        "Then start again"
    )


def bytes_in(path: Path, suffix: str = "") -> int:
    return sum(_sizes(path, suffix))


def _largest_pair(path: Path) -> int:
    return sum(heapq.nlargest(2, _sizes(path, ".sst")))


def _sizes(path: Path, suffix: str) -> Iterator[int]:
    """Of a folder's files, which may come and go meanwhile."""
    with suppress(FileNotFoundError):
        for entry in list(os.scandir(path)):
            with suppress(FileNotFoundError):
                if entry.name.endswith(suffix):
                    yield entry.stat().st_size
