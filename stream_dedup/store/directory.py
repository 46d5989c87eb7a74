"""A state directory: its lock, and the manifest that says what wrote it."""

import fcntl
import os
import shutil
import tempfile
from pathlib import Path
from typing import Self

import msgspec

from stream_dedup.errors import DamagedStateError, StateError
from stream_dedup.sketch.recipe import Recipe

# Covers the manifest, the RocksDB layout and the changelog's records.
FORMAT_VERSION = 1
MANIFEST = "stream-dedup.json"
_UNFINISHED = MANIFEST + ".new"
_TASKS = "task-[0-9]*"


class Manifest(msgspec.Struct, frozen=True):
    format: int
    recipe: Recipe
    owner: dict[str, str]  # the Kafka cluster, group and changelog; empty for files and the API


class _Version(msgspec.Struct):
    format: int


class StateDirectory:
    """Holds the directory until it is closed. Without a path it is a temporary one."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self._temporary = None if path else tempfile.TemporaryDirectory(prefix="stream-dedup-")
        self.path = Path(self._temporary.name if self._temporary else path or "")
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock = os.open(self.path, os.O_RDONLY)
        except OSError as error:
            raise StateError(f"cannot use {self.path} for state: {error.strerror}") from None
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            os.close(self._lock)
            if isinstance(error, BlockingIOError):
                raise StateError(f"{self.path} is in use by another process") from None
            raise StateError(f"cannot lock {self.path}: {error.strerror}") from None

    @property
    def is_temporary(self) -> bool:
        return self._temporary is not None

    def task_path(self, task: int) -> Path:
        return self.path / f"task-{task}"

    def manifest(self) -> Manifest | None:
        """None for a new directory."""
        try:
            written = (self.path / MANIFEST).read_bytes()
            require_readable(msgspec.json.decode(written, type=_Version).format, str(self.path))
            return msgspec.json.decode(written, type=Manifest)
        except FileNotFoundError:
            self._require_unused()
            return None
        except OSError as error:
            raise StateError(f"cannot read {self.path / MANIFEST}: {error.strerror}") from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            raise DamagedStateError(f"{self.path / MANIFEST} is damaged: {error}") from None

    def claim(self, recipe: Recipe, owner: dict[str, str]) -> None:
        """Marks a new directory as ours. Refuses, unchanged, one that is not."""
        manifest = self.manifest()
        if manifest is None:
            self._write(Manifest(FORMAT_VERSION, recipe, owner))
            return
        recipe.require_same(manifest.recipe, str(self.path), "another state directory")
        if manifest.owner != owner:
            raise StateError(
                f"{self.path} belongs to {_describe(manifest.owner, owner)}, not to "
                f"{_describe(owner, manifest.owner)}. Use another state directory, or empty it"
            )

    def clear(self) -> None:
        """Deletes what this program wrote there."""
        for task in self.path.glob(_TASKS):
            shutil.rmtree(task)
        (self.path / MANIFEST).unlink(missing_ok=True)

    def close(self) -> None:
        os.close(self._lock)
        if self._temporary:
            self._temporary.cleanup()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _require_unused(self) -> None:
        if any(self.path.glob(_TASKS)):
            raise DamagedStateError(f"{self.path} has an index, but {MANIFEST} is missing")

    def _write(self, manifest: Manifest) -> None:
        try:
            with open(self.path / _UNFINISHED, "wb") as file:
                file.write(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
                file.flush()
                os.fsync(file.fileno())
            os.replace(self.path / _UNFINISHED, self.path / MANIFEST)
            os.fsync(self._lock)
        except OSError as error:
            raise StateError(f"cannot write to {self.path}: {error.strerror}") from None


def require_readable(version: int, place: str) -> None:
    if version > FORMAT_VERSION:
        raise StateError(
            f"{place} has format {version}, and this release reads up to {FORMAT_VERSION}: "
            "upgrade stream-dedup"
        )


def _describe(owner: dict[str, str], other: dict[str, str]) -> str:
    if not owner:
        return "`tag` or the Python API"
    return ", ".join(f"{name} {value}" for name, value in owner.items() if other.get(name) != value)
