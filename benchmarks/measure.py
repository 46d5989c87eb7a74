"""Times whole processes, side by side."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from benchmarks.feeds import Feeds

T = TypeVar("T")

COMMAND = [sys.executable, "-m", "stream_dedup"]


@dataclass
class Bench:
    feeds: Feeds
    rounds: int
    scale: float

    def size(self, usual: int) -> int:
        return max(int(usual * self.scale), 1)

    def alternate(self, sides: Mapping[str, Callable[[], T]]) -> dict[str, list[T]]:
        """Each round runs every side once, so a change in the machine's speed hits all alike."""
        rounds = [{name: side() for name, side in sides.items()} for _ in range(self.rounds)]
        return {name: [each[name] for each in rounds] for name in sides}


@dataclass
class Timing:
    seconds: float
    cpu_s: float
    peak_rss_bytes: int
    first_output_s: float
    longest_pause_s: float  # between two writes


def timed(command: list[str | Path], keep: Callable[[bytes], object] = len) -> Timing:
    """Reads the output through a pipe, and hands it to `keep` piece by piece."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0, pipesize=2**20)
    assert process.stdout
    moments = []
    while piece := process.stdout.read(2**20):
        moments.append(time.perf_counter() - started)
        keep(piece)
    _, status, usage = os.wait4(process.pid, 0)
    seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    pauses = [later - earlier for earlier, later in pairwise(moments)]
    rss_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    cpu_s, first_s = usage.ru_utime + usage.ru_stime, moments[0] if moments else 0
    return Timing(seconds, cpu_s, rss_bytes, first_s, max(pauses, default=0))


def tag(path: Path, *options: str, keep: Callable[[bytes], object] = len) -> Timing:
    """With a new state directory, on the disk of the feed."""
    with tempfile.TemporaryDirectory(dir=path.parent) as state:
        return timed([*COMMAND, "tag", "--state-dir", state, *options, path], keep)


def median_ratio(above: list[float], below: list[float]) -> float:
    return statistics.median(a / b for a, b in zip(above, below, strict=True))


def count_rows(path: Path) -> int:
    with path.open("rb") as file:
        return sum(piece.count(b"\n") for piece in iter(lambda: file.read(2**20), b""))


def bytes_under(folder: Path) -> int:
    files = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sum(file.stat().st_size for file in files if file.exists())


def table(title: str, *rows: tuple[object, ...]) -> None:
    """Prints Markdown. The first row is the heading."""
    heading, *body = [f"| {' | '.join(map(str, row))} |" for row in rows]
    print(f"\n{title}\n", heading, "|---" * len(rows[0]) + "|", *body, sep="\n", flush=True)
