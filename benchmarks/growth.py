"""How time, memory and disk go with the number of stored posts."""

import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.measure import COMMAND, Bench, bytes_under, count_rows, table, tag, timed
from stream_dedup import Config
from stream_dedup.store.open import LocalIndex


def growth(bench: Bench) -> None:
    """500 thousand, 5 million and 20 million posts in the default 1 GB of memory."""
    paths = [bench.feeds.posts(bench.size(count)) for count in (500_000, 5_000_000, 20_000_000)]
    table(
        "Growth",
        (
            *("posts", "posts/s", "speed against the first", "peak RSS", "longest pause"),
            *("disk per original", "filters per original", "start to first verdict"),
        ),
        ("0", *[""] * 6, f"{_start_s(bench, None):.2f} s"),
        *(_row(bench, path, paths[0]) for path in paths),
    )


def _row(bench: Bench, path: Path, smallest: Path) -> tuple[str, ...]:
    """A long run is made once, between short ones that it is compared with."""
    with tempfile.TemporaryDirectory(dir=path.parent) as state:
        short = [tag(smallest).seconds for _ in range(bench.rounds)]
        timing = timed([*COMMAND, "tag", "--state-dir", state, path])
        short += [tag(smallest).seconds for _ in range(bench.rounds)]
        disk_bytes, start_s = bytes_under(Path(state)), _start_s(bench, state)
        with closing(LocalIndex(Config(), state)) as local:
            index = local.index
            originals, filter_bytes = index.ledger.originals, index.sealed.filters.needed_bytes
    rows = count_rows(path)
    return (
        f"{rows:,}",
        f"{rows / timing.seconds:,.0f}",
        f"{rows / timing.seconds / (count_rows(smallest) / median(short)):.2f}×",
        f"{timing.peak_rss_bytes / 10**6:,.0f} MB",
        f"{timing.longest_pause_s:.2f} s",
        f"{disk_bytes / originals:.0f} B",
        f"{filter_bytes / originals:.0f} B",
        f"{start_s:.2f} s",
    )


def _start_s(bench: Bench, state: str | None) -> float:
    one = bench.feeds.posts(1)
    command = [*COMMAND, "tag", "--state-dir", state or "", one]
    return median((timed(command) if state else tag(one)).first_output_s for _ in range(3))
