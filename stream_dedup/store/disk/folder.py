"""Tells an index's folder and files from a user's. Only what is provably ours is deleted."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from stream_dedup.errors import DamagedStateError, StateError
from stream_dedup.store.disk.failures import explained

MANIFEST = "stream-dedup.json"  # beside the folders
# One of these two files marks a folder as ours. Persisted.
MARKER = "stream-dedup.index"
_UNFINISHED = "stream-dedup.unfinished"  # while it is made or removed; such a one is never opened
_WARM = "stream-dedup.warm"  # it had its whole changelog, and has not moved to another worker since

_STAGED = re.compile(r"\d+-staging\.tmp")
_TEXTS = re.compile(r"\d{6,9}\.texts")
_ENTRY = re.compile(r"\d{6,}\.entry")
_OURS = re.compile(
    r"CURRENT|IDENTITY|LOCK|LOG(\.old\.\d+)?|rocksdict-config\.json|\d{6,}\.(sst|log|dbtmp|texts)"
    rf"|MANIFEST-\d{{6,}}|OPTIONS-\d{{6,}}(\.dbtmp)?|{_STAGED.pattern}|{re.escape(_WARM)}"
    rf"|{_ENTRY.pattern}"
)
# RocksDB takes these for its own too, and deletes them.
_LOOKALIKE = re.compile(
    r"LOG\.old.*|\d+\.(sst|ldb|log|blob|dbtmp)|(MANIFEST|METADB|OPTIONS)-\d+(\.dbtmp)?"
    r"|stream-dedup\.(index|unfinished)"
)


def is_index(path: Path) -> bool:
    """Whether this program made an index there. It may be damaged."""
    if not path.is_dir() or (path / _UNFINISHED).exists():
        return False
    return (path / MARKER).is_file() or _is_unmarked_index(path)


def prepare(path: Path) -> bool:
    """Makes the folder ready for RocksDB. Returns whether the database has yet to be created."""
    if not os.path.lexists(path):
        # Under another name at first, so that a kill cannot leave it there without its mark.
        new = path.with_name(f"stream-dedup.new-{path.name}")
        new.mkdir(parents=True, exist_ok=True)
        (new / _UNFINISHED).touch()
        new.rename(path)
    if _is_empty(path):
        raise DamagedStateError(f"{path} is damaged: it is empty")
    _require_ours(path)
    _require_no_lookalike(path)
    is_new = (path / _UNFINISHED).exists()
    _delete(path, _OURS if is_new else _STAGED)
    return is_new


def mark_finished(path: Path) -> None:
    (path / _UNFINISHED).write_bytes(b"")  # it may have been the marker of a removed index
    (path / _UNFINISHED).replace(path / MARKER)
    sync(path)


def was_warm(path: Path) -> bool:
    return (path / _WARM).is_file()


def mark_warm(path: Path, *, is_warm: bool) -> None:
    """Only a hint, so a full disk is no fault here."""
    with suppress(OSError):
        if is_warm:
            (path / _WARM).touch()
        else:
            (path / _WARM).unlink()


def staging_path(path: Path, name: int) -> Path:
    return path / f"{name}-staging.tmp"


def text_files(path: Path) -> dict[int, int]:
    """The size of each, by its number."""
    return {int(file.stem): file.stat().st_size for file in _files(path, _TEXTS)}


def entry_path(path: Path, first_number: int) -> Path:
    return path / f"{first_number:06}.entry"


def entries(path: Path) -> list[int]:
    """The first number of each that has a file."""
    return [int(file.stem) for file in _files(path, _ENTRY)]


def remove_index(path: Path) -> None:
    """Deletes a closed index, so that the next open starts empty, even after a kill midway.

    A user's files in its folder stay. Raises StateError for a link, or a folder that is not ours.
    """
    with explained(path):
        if not os.path.lexists(path):
            return
        if path.is_symlink():
            raise StateError(f"{path} is a link, and nothing is deleted through one: remove it")
        if _is_empty(path):
            (path / _UNFINISHED).touch()
            return
        _require_ours(path)
        if (path / MARKER).is_file():
            (path / MARKER).replace(path / _UNFINISHED)  # needs no room, on a full disk
        elif not (path / _UNFINISHED).exists():
            (path / _UNFINISHED).touch()
        sync(path)
        _delete(path, _OURS)
        if os.listdir(path) == [_UNFINISHED]:
            (path / _UNFINISHED).unlink()
            path.rmdir()


def _is_unmarked_index(path: Path) -> bool:
    """Format 1 had no marker. RocksDB's options name our column families."""
    families = {
        family
        for file in _files(path, re.compile(r"OPTIONS-\d+"))
        for family in re.findall(rb'\[CFOptions "(.*)"\]', file.read_bytes())
    }
    if families:
        return families == {b"default", b"sealed"}
    manifest = path.with_name(MANIFEST)
    has_manifest = manifest.is_file() and b'"recipe"' in manifest.read_bytes()
    return has_manifest and (path / "rocksdict-config.json").is_file()


def _require_ours(path: Path) -> None:
    if not is_index(path) and not (path / _UNFINISHED).is_file():
        raise StateError(
            f"{path} is in the way, and is no index of stream-dedup: "
            "move it, or use another state directory"
        )


def _require_no_lookalike(path: Path) -> None:
    ours = {file.name for file in _files(path, _OURS)}
    ours.update(name for name in (MARKER, _UNFINISHED) if not (path / name).is_symlink())
    for name in set(os.listdir(path)) - ours:
        if _OURS.fullmatch(name) or _LOOKALIKE.fullmatch(name):
            raise StateError(f"{path / name} would be taken for a part of the index: move it")


def _is_empty(path: Path) -> bool:
    return path.is_dir() and not os.listdir(path)


def _files(path: Path, names: re.Pattern[str]) -> Iterator[Path]:
    for entry in list(os.scandir(path)):
        if names.fullmatch(entry.name) and entry.is_file(follow_symlinks=False):
            yield Path(entry)


def _delete(path: Path, names: re.Pattern[str]) -> None:
    for file in _files(path, names):
        file.unlink()


def sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
