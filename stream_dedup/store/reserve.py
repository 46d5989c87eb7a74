"""A file that holds some room on the disk, since an index must write a little to shrink."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# Opening copies up to two write-ahead logs, and shrinking writes one batch twice.
LARGEST_RESERVE = 16 * 10**6

_HEADER = b"stream-dedup gives up this file's room to get off a full disk.\n"  # marks it as ours
_BLOCK = 4096


class Reserve:
    """One for a state directory. It takes what room it can get, and never fails."""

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
