"""A state directory: its lock, and the manifest that says what wrote it."""

import fcntl
import itertools
import logging
import os
import re
import shutil
import tempfile
import uuid
from collections.abc import Collection
from pathlib import Path
from typing import Self

import msgspec

from stream_dedup.errors import DamagedStateError, StateError
from stream_dedup.sketch.recipe import Recipe
from stream_dedup.store.disk.failures import explained
from stream_dedup.store.disk.folder import MANIFEST, is_index, remove_index
from stream_dedup.store.disk.reserve import Reserve

log = logging.getLogger(__name__)

_held: set[int] = set()


class DirectoryLock:
    """Holds a directory for one process."""

    def __init__(self, path: Path) -> None:
        self._pid = os.getpid()
        try:
            path.mkdir(parents=True, exist_ok=True)
            self.descriptor = os.open(path, os.O_RDONLY)
        except OSError as error:
            raise StateError(f"cannot use {path} for state: {error.strerror}") from None
        try:
            fcntl.flock(self.descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            os.close(self.descriptor)
            if isinstance(error, BlockingIOError):
                raise StateError(f"{path} is in use by another process") from None
            raise StateError(f"cannot lock {path}: {error.strerror}") from None
        _held.add(self.descriptor)

    @property
    def is_inherited(self) -> bool:
        """In a forked child, which must not release it."""
        return os.getpid() != self._pid

    def release(self) -> None:
        _held.discard(self.descriptor)
        fcntl.flock(self.descriptor, fcntl.LOCK_UN)  # a new child may still have a copy
        os.close(self.descriptor)


def _close_copies() -> None:
    """A child's copy of a descriptor would keep the lock after the parent's death."""
    while _held:
        os.close(_held.pop())


os.register_at_fork(after_in_child=_close_copies)


FORMAT_VERSION = 3  # of the manifest and the RocksDB layout

_TASK = re.compile(r"task-(0|[1-9][0-9]*)")


class Manifest(msgspec.Struct, frozen=True):
    format: int
    recipe: Recipe  # of the latest settings; each index knows which it is hashed with
    owner: dict[str, str]  # the Kafka cluster, group and changelog; empty for files and the API
    store: str = "hashes"  # then no index here has any text
    former: Recipe | None = None  # that of an index of format 1 or 2, which does not know

    @property
    def division(self) -> str:
        """The group's --tasks or --shards, as a flag."""
        return self.owner.get("division", "")

    def recipe_of(self, marked: Recipe | None) -> Recipe:
        """That of an index, given the one in its layout."""
        return marked or self.former or self.recipe


class _Version(msgspec.Struct):
    format: int


class StateDirectory:
    """Holds the directory until it is closed. Without a path it is a temporary one."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        self.is_temporary = not path
        self.path = Path(path or _temporary_directory())
        self._lock = DirectoryLock(self.path)

    @property
    def tasks(self) -> list[int]:
        """Those that have an index here. A user's folder of such a name is none."""
        with explained(self.path):
            named = filter(None, map(_TASK.fullmatch, os.listdir(self.path)))
            return sorted(int(match[1]) for match in named if is_index(self.path / match[0]))

    def task_path(self, task: int) -> Path:
        return self.path / f"task-{task}"

    def remove_tasks_but(self, kept: Collection[int]) -> None:
        """One that is a link stays, with a warning."""
        for task in (task for task in self.tasks if task not in kept):
            try:
                remove_index(self.task_path(task))
            except StateError as error:
                log.warning("%s may still have forgotten text: %s", self.task_path(task), error)

    def manifest(self) -> Manifest | None:
        """None for a new directory."""
        try:
            written = (self.path / MANIFEST).read_bytes()
            version = msgspec.json.decode(written, type=_Version).format
            require_readable(version, FORMAT_VERSION, str(self.path))
            return msgspec.json.decode(written, type=Manifest)
        except FileNotFoundError:
            if (self.path / MANIFEST).is_symlink():
                raise StateError(f"{self.path / MANIFEST} is a link to nothing") from None
            if self.tasks:
                raise DamagedStateError(
                    f"{self.path} has an index, but {MANIFEST} is missing"
                ) from None
            return None
        except OSError as error:
            raise StateError(f"cannot read {self.path / MANIFEST}: {error.strerror}") from None
        except (msgspec.DecodeError, UnicodeDecodeError) as error:
            if self.tasks:
                raise DamagedStateError(f"{self.path / MANIFEST} is damaged: {error}") from None
            raise StateError(
                f"{self.path / MANIFEST} is damaged or another program's ({error}): "
                "move it, or use another state directory"
            ) from None

    def require_owner(self, owner: dict[str, str]) -> None:
        if (manifest := self.manifest()) and manifest.owner != owner:
            raise StateError(
                f"{self.path} belongs to {_describe(manifest.owner, owner)}, not to "
                f"{_describe(owner, manifest.owner)}. Use another state directory, or empty it"
            )

    def claim(self, recipe: Recipe, owner: dict[str, str], store: str = "text") -> None:
        """Marks it with this format, which older releases refuse. Refuses, unchanged, another's."""
        self.require_owner(owner)
        manifest = self.manifest()
        former = None
        if manifest:
            former = manifest.recipe if manifest.format < 3 else manifest.former
        if (own := Manifest(FORMAT_VERSION, recipe, owner, store, former)) != manifest:
            self._write(own)

    def clear(self) -> None:
        """Deletes what this program wrote there, and nothing else."""
        indexes = [self.task_path(task) for task in self.tasks]
        with explained(self.path):
            try:
                has_manifest = self.manifest() is not None
            except DamagedStateError:
                has_manifest = False
                self._set_manifest_aside()
            for index in indexes:
                remove_index(index)
            Reserve(self.path).remove()
            if has_manifest:
                (self.path / MANIFEST).unlink()

    def close(self) -> None:
        """In a forked child it leaves the parent's lock and files alone."""
        if not self._lock.is_inherited:
            self._lock.release()
            if self.is_temporary:
                shutil.rmtree(self.path, ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _set_manifest_aside(self) -> None:
        """What cannot be read may be a user's file, put in the place of ours."""
        if (self.path / MANIFEST).exists():
            names = (self.path / f"{MANIFEST}.damaged-{n}" for n in itertools.count(1))
            (self.path / MANIFEST).rename(next(itertools.filterfalse(os.path.lexists, names)))

    def _write(self, manifest: Manifest) -> None:
        target = (self.path / MANIFEST).resolve()
        unfinished = target.with_name(f"{MANIFEST}.{uuid.uuid4().hex}")  # never a user's file
        with explained(self.path), Reserve(self.path).released():
            try:
                with open(unfinished, "xb") as file:
                    file.write(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
                    file.flush()
                    os.fsync(file.fileno())
                unfinished.replace(target)
            finally:
                unfinished.unlink(missing_ok=True)
            os.fsync(self._lock.descriptor)


def stored_manifest(path: str | os.PathLike[str] | None) -> Manifest | None:
    """Takes no lock. None if it cannot be read: whoever opens the directory then learns why."""
    if not path:
        return None
    try:
        manifest = msgspec.json.decode((Path(path) / MANIFEST).read_bytes(), type=Manifest)
    except (OSError, ValueError):
        return None
    return manifest if manifest.format <= FORMAT_VERSION else None


def require_readable(version: int, newest: int, place: str) -> None:
    if version > newest:
        raise StateError(
            f"{place} has format {version}, and this release reads up to {newest}: "
            "upgrade stream-dedup"
        )


def _temporary_directory() -> str:
    try:
        return tempfile.mkdtemp(prefix="stream-dedup-")
    except OSError as error:
        raise StateError(f"cannot make a temporary directory: {error.strerror}") from None


def _describe(owner: dict[str, str], other: dict[str, str]) -> str:
    if not owner:
        return "`tag` or the Python API"
    return ", ".join(f"{name} {value}" for name, value in owner.items() if other.get(name) != value)
