"""`make bench`: runs benchmarks and prints their results as Markdown tables."""

import compileall
import os
import platform
from pathlib import Path

import click

import stream_dedup
from benchmarks.feeds import Feeds
from benchmarks.files import counting, floods, peers, scripts
from benchmarks.growth import growth
from benchmarks.kafka import latency
from benchmarks.measure import Bench
from benchmarks.outages import outages
from benchmarks.pauses import pauses
from benchmarks.queries import queries, review
from benchmarks.release import release
from benchmarks.scaling import kills, scaling
from benchmarks.soak import recovery, soak
from benchmarks.stories import events, stories
from benchmarks.throughput import members, throughput

USUAL = throughput, latency, peers, scripts, floods, counting, queries
LONG = (
    *(growth, recovery, soak, outages, scaling, pauses, kills),
    *(release, stories, members, events, review),
)
SUITES = {suite.__name__: suite for suite in (*USUAL, *LONG)}
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(epilog="\b\n" + "\n".join(f"{n:11}{s.__doc__}" for n, s in SUITES.items()))
@click.argument("names", metavar="[NAME]...", nargs=-1, type=click.Choice(list(SUITES)))
@click.option("--posts", type=_FILE, help="JSON Lines with id and text, for the generated posts.")
@click.option("--articles", type=_FILE, help="The same, for the generated articles.")
@click.option("--rounds", default=3, type=click.IntRange(min=1), show_default=True)
@click.option("--scale", default=1.0, show_default=True, help="Multiplies every feed's length.")
@click.option(
    "--folder", default="build/benchmarks", show_default=True, help="For feeds and state."
)
def main(
    names: tuple[str, ...],
    posts: Path | None,
    articles: Path | None,
    rounds: int,
    scale: float,
    folder: str,
) -> None:
    """Without names, runs those up to `queries`. The others take long."""
    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    compileall.compile_dir(stream_dedup.__path__[0], quiet=1)  # as pip has done for the peers
    bench = Bench(Feeds(Path(folder), posts, articles), rounds, scale)
    for suite in map(SUITES.__getitem__, names) if names else USUAL:
        suite(bench)


if __name__ == "__main__":  # a spawned process imports it too
    main()
