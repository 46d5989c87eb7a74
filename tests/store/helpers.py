import os
import threading
from contextlib import contextmanager, suppress


def bytes_on_disk(path):
    total = 0
    for entry in os.scandir(path):
        with suppress(FileNotFoundError):
            total += max(entry.stat().st_size, 512 * entry.stat().st_blocks)
    return total


@contextmanager
def watching(path):
    """Samples the directory's size all the time, as its peaks fall within sealing and merging."""
    sizes, done = [], threading.Event()

    def watch():
        while not done.wait(0.002):
            sizes.append(bytes_on_disk(path))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield sizes
    finally:
        done.set()
        watcher.join()


def contents(path):
    return {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}


def plant(path, *names):
    """Writes a user's files, and returns their contents."""
    files = {path / name: f"my {name}".encode() for name in names}
    for file, content in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    return files


def files_with(path, words):
    """The names of those that have these bytes. A worker may be replacing them meanwhile."""
    found = []
    for file in path.rglob("*"):
        with suppress(FileNotFoundError, IsADirectoryError):
            found += [file.name] * (words.encode() in file.read_bytes())
    return found
