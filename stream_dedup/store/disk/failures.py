"""Puts the errors of RocksDB and the system in our terms: damage, a full disk, or neither."""

import errno
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from stream_dedup.errors import DamagedStateError, FullDiskError, StateError

_NO_ROOM = ("No space left", "uota exceeded")
# How RocksDB's message starts. Further on, "Invalid argument" is the system's EINVAL.
_DAMAGE = ("Corruption", "NotFound", "Invalid argument:", "Not implemented")


@contextmanager
def explained(path: Path, advice: Callable[[], str] | None = None) -> Iterator[None]:
    """`advice` says how to get off a full disk."""
    try:
        yield
    except Exception as error:
        if type(error) is not Exception and not isinstance(error, OSError):
            raise  # rocksdict raises plain Exceptions; anything else is ours
        cause = str(error).replace(str(path), "")  # a folder may have any name
        if any(sign in cause for sign in _NO_ROOM):
            remedy = advice() if advice else "Free some space and start again"
            raise FullDiskError(f"the disk of {path} is full. {remedy}") from None
        if "File too large" in cause:
            raise StateError(
                f"a file in {path} is full: it has the largest size that the system allows. "
                "Raise `ulimit -f` and start again: nothing is lost"
            ) from None
        if "Too many open files" in cause:
            raise StateError(f"cannot use {path}: too many open files. Raise `ulimit -n`") from None
        if isinstance(error, OSError) and error.errno == errno.EBADMSG:
            raise DamagedStateError(f"{path} is damaged: a text fails its checksum") from None
        # RocksDB also calls it corruption when the disk fails to give it a file.
        if "No such file" in cause or (cause.startswith(_DAMAGE) and "IO error" not in cause):
            raise DamagedStateError(f"{path} is damaged: {error}") from None
        raise StateError(f"cannot use {path}: {error}") from None
