"""`tag` against the peers, on other scripts, and under floods."""

import sys
from functools import partial
from pathlib import Path
from statistics import median

import msgspec

from benchmarks.chart import draw
from benchmarks.feeds import FLOODS, SCRIPTS
from benchmarks.measure import Bench, count_rows, median_ratio, table, tag, timed
from benchmarks.peers.in_memory import PEERS

OURS = "stream-dedup"


def peers(bench: Bench) -> None:
    """The whole job, against libraries that keep their index in RAM."""
    speeds = {
        "posts": _against_peers(bench, bench.feeds.posts(bench.size(500_000)), "social"),
        "articles": _against_peers(bench, bench.feeds.articles(bench.size(30_000)), "article"),
    }
    draw(speeds, OURS, bench.feeds.folder / "speed.svg")
    print(f"\nChart: {bench.feeds.folder / 'speed.svg'}")


def _against_peers(bench: Bench, path: Path, preset: str) -> dict[str, float]:
    flagged = {}

    def seconds(name: str) -> float:
        counts = list[int]()

        def keep(piece: bytes) -> None:
            counts.append(piece.count(b'"status":"duplicate"'))

        if name == OURS:
            timing = tag(path, "--preset", preset, keep=keep)
        else:
            peer = [sys.executable, "-m", "benchmarks.peers.in_memory"]
            timing = timed([*peer, name, preset, path], keep)
        flagged[name] = sum(counts)
        return timing.seconds

    times = bench.alternate({name: partial(seconds, name) for name in (OURS, *PEERS)})
    rows = count_rows(path)
    speeds = {name: rows / median(each) for name, each in times.items()}
    table(
        f"{rows:,} rows, preset {preset}",
        ("", "rows/s", "time against ours", "tagged duplicate"),
        *(
            (name, f"{speed:,.0f}", f"{median_ratio(times[name], times[OURS]):.1f}×", share)
            for name, speed in speeds.items()
            for share in [f"{flagged[name] / rows:.1%}"]
        ),
    )
    return speeds


def scripts(bench: Bench) -> None:
    """The same posts in four scripts."""
    paths = {script: bench.feeds.in_script(script, bench.size(500_000)) for script in SCRIPTS}

    def seconds_a_mb(path: Path) -> float:
        return tag(path).seconds / path.stat().st_size * 10**6

    times = bench.alternate({name: partial(seconds_a_mb, path) for name, path in paths.items()})
    table(
        "Scripts",
        ("", "MB/s", "time per byte against English"),
        *(
            (name, f"{1 / median(each):.1f}", f"{median_ratio(each, times['English']):.2f}×")
            for name, each in times.items()
        ),
    )


def floods(bench: Bench) -> None:
    """A million posts from one template, or edits of one post."""
    count = bench.size(1_000_000)
    paths = {"no flood": bench.feeds.posts(count)}
    paths |= {kind: bench.feeds.flood(kind, count) for kind in FLOODS}

    def speed(path: Path) -> float:
        return count_rows(path) / tag(path).seconds

    speeds = bench.alternate({name: partial(speed, path) for name, path in paths.items()})
    table(
        "Floods",
        ("", "rows/s", "speed against no flood", "reposts found in between"),
        *(
            (name, f"{median(each):,.0f}", f"{median_ratio(each, speeds['no flood']):.2f}×", found)
            for name, each in speeds.items()
            for found in [_reposts_found(paths[name]) if name in FLOODS else ""]
        ),
    )


def counting(bench: Bench) -> None:
    """`tag --count` against `tag`, on a feed and on copies of one post."""
    count = bench.size(500_000)

    def speed(path: Path, *options: str) -> float:
        return count / tag(path, *options).seconds

    rows = []
    for name, path in ("posts", bench.feeds.posts(count)), ("copies", bench.feeds.copies(count)):
        sides = {"plain": partial(speed, path), "counted": partial(speed, path, "--count")}
        plain, counted = bench.alternate(sides).values()
        medians = (f"{median(each):,.0f}" for each in (plain, counted))
        rows.append((name, *medians, f"{median_ratio(counted, plain):.2f}×"))
    table("Counting", ("", "rows/s", "with --count", "ratio"), *rows)


def _reposts_found(path: Path) -> str:
    output = bytearray()
    tag(path, keep=output.extend)
    rows = (msgspec.json.decode(line) for line in output.splitlines() if b'"original":"' in line)
    found = [row["dedup"]["duplicate_of"] == row["original"] for row in rows]
    return f"{sum(found):,} of {len(found):,}"
