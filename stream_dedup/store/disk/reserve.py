"""Gets an index off a full disk: room that is held in reserve, and a size limit that would fit."""

import heapq
import math
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stream_dedup.store.disk import folder

# Opening copies up to two write-ahead logs, and shrinking writes one batch twice.
LARGEST_RESERVE = 16 * 10**6

_HEADER = b"stream-dedup gives up this file's room to get off a full disk.\n"  # marks it as ours
_BLOCK = 4096


class Reserve:
    """A file that holds room, since an index must write a little to shrink. It never fails."""

    def __init__(self, directory: Path) -> None:
        self._path = directory / "stream-dedup.reserve"

    @property
    def size(self) -> int:
        """0 also for a file of that name that is not ours."""
        with suppress(OSError):
            if self._path.is_file() and not self._path.is_symlink():
                with self._path.open("rb") as file:
                    if file.read(len(_HEADER)) == _HEADER:
                        return self._path.stat().st_size
        return 0

    def grow(self, size: int) -> None:
        """Leaves at least half of the free room to the index."""
        with suppress(OSError):
            held = self.size
            size = min(size, (held + self._free()) // 2)
            if size > max(held, _BLOCK):
                self._resize(size)

    @contextmanager
    def released(self, most_after: int = LARGEST_RESERVE) -> Iterator[None]:
        """Takes the room back at the end, or else restarts on a full disk would use it up."""
        held = self.size
        if held:
            with suppress(OSError):
                os.truncate(self._path, len(_HEADER))
        try:
            yield
        finally:
            if held:
                with suppress(OSError):
                    self._resize(min(held, most_after, self._free()))

    def remove(self) -> None:
        if self.size:
            self._path.unlink()

    def _free(self) -> int:
        return shutil.disk_usage(self._path.parent).free

    def _resize(self, size: int) -> None:
        if not self.size:
            with self._path.open("xb") as new:
                new.write(_HEADER)
        with self._path.open("ab", buffering=0) as file:
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), 0, size)
            else:  # macOS
                file.write(bytes(max(size - file.tell(), 0)))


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
