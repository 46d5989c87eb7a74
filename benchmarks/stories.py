"""What stories cost, and how well they group a labelled feed beside a peer."""

import sys
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median

import msgspec

from benchmarks.measure import COMMAND, Bench, count_rows, median_ratio, table, tag, timed


def stories(bench: Bench) -> None:
    """`tag --stories` against `tag`, on 500 thousand posts and on ten times as many."""
    rows = []
    for path in (bench.feeds.posts(bench.size(count)) for count in (500_000, 5_000_000)):
        sides = {"plain": partial(tag, path), "stories": partial(tag, path, "--stories")}
        runs, count = bench.alternate(sides), count_rows(path)
        plain, told = ([count / each.seconds for each in side] for side in runs.values())
        speeds = (f"{median(each):,.0f}" for each in (plain, told))
        peak = max(each.peak_rss_bytes for each in runs["stories"]) / 10**6
        rows.append((f"{count:,}", *speeds, f"{median_ratio(told, plain):.2f}×", f"{peak:.0f} MB"))
    table("Stories", ("posts", "rows/s", "with --stories", "ratio", "peak RSS"), *rows)


def events(bench: Bench) -> None:
    """Stories beside MiniLM, on --posts with a `cluster`. Those without one are not scored."""
    if not (path := bench.feeds.own_posts):
        raise SystemExit("events needs labelled --posts")
    labels = [msgspec.json.decode(line).get("cluster") for line in path.read_bytes().splitlines()]
    peer = [sys.executable, "-m", "benchmarks.peers.embeddings", path]
    table(
        "Events",
        ("", "precision", "recall", "F1", "strayed", "cards", "rows/s"),
        _scored("stream-dedup", [*COMMAND, "tag", "--stories", path], labels),
        _scored("MiniLM", peer, labels),
    )


def _scored(name: str, command: list[str | Path], labels: list[object]) -> tuple[str, ...]:
    output = bytearray()
    seconds = timed(command, output.extend).seconds
    rows = list(map(msgspec.json.decode, output.splitlines()))
    told = [row["dedup"].get("story") or row["id"] for row in rows]
    unlabelled = {row["id"] for row, label in zip(rows, labels, strict=True) if label is None}
    pairs = [pair for pair in zip(told, labels, strict=True) if pair[1] is not None]
    both, in_story, in_event = Counter(pairs), *map(Counter, zip(*pairs, strict=True))
    precision = sum(both[pair] / in_story[pair[0]] for pair in pairs) / len(pairs)
    recall = sum(both[pair] / in_event[pair[1]] for pair in pairs) / len(pairs)
    strayed = sum(story in unlabelled for story, _ in pairs) / len(pairs)
    shares = precision, recall, 2 * precision * recall / (precision + recall), strayed
    figures = (f"{each:.3f}" for each in (*shares, len(in_story) / len(pairs)))
    return name, *figures, f"{len(rows) / seconds:,.0f}"
