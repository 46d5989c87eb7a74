"""A note of an index's last write, by which a log that has lost its end is found out. Persisted.

Neither the note nor the log waits for the disk. After a power cut the note may be ahead of a sound
log, so it counts in full only until the machine starts again.
"""

import functools
import os
import struct
from contextlib import suppress
from pathlib import Path

from stream_dedup.store import folder, wal

# The machine's boot id, the sequence numbers before and after the write, its log's number and size.
_NOTE = struct.Struct("<36sQQQQ")
_UNWRITTEN = bytes(8)  # how a file ends whose size reached the disk before its data


class LastWrite:
    """The note is the content of the folder's marker. Keeping that open is quicker."""

    def __init__(self, path: Path, *, keeps_open: bool) -> None:
        self._keeps_open = keeps_open
        self._descriptor: int | None = None
        self._path = path
        self._marker = str(path / folder.MARKER)
        self._log, self._log_number, self._log_size = "", 0, 0

    def note(self, before: int, after: int) -> None:
        try:
            self._measure_log()
            note = _NOTE.pack(_boot_id(), before, after, self._log_number, self._log_size)
            if self._descriptor is None:
                self._descriptor = os.open(self._marker, os.O_WRONLY | os.O_CREAT, 0o666)
            os.pwrite(self._descriptor, note, 0)
        except FileNotFoundError:
            pass  # a deleted index shows when it is next sealed or opened
        finally:
            if not self._keeps_open:
                self.close()

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None

    def is_reached_by(self, sequence: int) -> bool:
        """Whether the database has every write, or lacks only a last one that is torn."""
        try:
            boot_id, before, after, number, size = _NOTE.unpack_from(
                Path(self._marker).read_bytes()
            )
        except (FileNotFoundError, struct.error):
            return True
        if sequence >= after:
            return True
        if boot_id != _boot_id():
            return bool(wal.logs(self._path))  # a power cut may shorten a log, but leaves one
        log = self._path / f"{number:06}.log"
        held = log.read_bytes()[:size] if log.exists() else b""
        return sequence >= before and (0 < len(held) < size or held.endswith(_UNWRITTEN))

    def _measure_log(self) -> None:
        """A log that has not grown has a successor. Listing the folder each time would be slow."""
        with suppress(FileNotFoundError):
            if (size := os.stat(self._log).st_size) > self._log_size:
                self._log_size = size
                return
        for log in wal.logs(self._path)[-1:]:
            self._log, self._log_number, self._log_size = str(log), int(log.stem), 0
            with suppress(FileNotFoundError):
                self._log_size = log.stat().st_size


@functools.cache
def _boot_id() -> bytes:
    """Only Linux has one. Elsewhere each note is taken to be from before a power cut."""
    try:
        return Path("/proc/sys/kernel/random/boot_id").read_bytes()[:36]
    except OSError:
        return b""
