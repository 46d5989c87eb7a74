"""Lists the live originals of a state directory, as they were said."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.index.forgotten import Forgotten
from stream_dedup.engine.index.records import HAS_TEXT, Details, rows_of, unpacked
from stream_dedup.engine.index.sharding import Share
from stream_dedup.engine.index.versions import version_keys
from stream_dedup.errors import StateError
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.inspect import Existing


class Original(NamedTuple):
    number: int
    id: str
    text: str | None
    time_ms: int
    details: Details


class _Part(NamedTuple):
    """An index, and which of the originals it holds."""

    held: BandIndex
    share: Share = Share(0, 1)


def live_originals(state: Existing, warn: Callable[[str], object]) -> Iterator[Original]:
    """Oldest first, and for each id and scope only the latest. Raises StateError."""
    by, _, count = state.manifest.division.partition(" ")
    absent = sorted(set(range(int(count or 0) + (by == "--shards"))) - set(state.tasks))
    if absent and by == "--shards":
        raise StateError(
            "a sharded index can be exported only from a directory that has the head and every "
            "shard. Stop the group, and run one worker alone with --exit-at-end"
        )
    if absent:
        warn(
            f"this directory lacks task(s) {', '.join(map(str, absent))}, which other workers have"
        )
    with ExitStack() as resources:
        indexes = [resources.enter_context(index) for index in state.indexes()]
        if by == "--shards":
            *shards, head = indexes
            parts = [_Part(index, Share(n, len(shards))) for n, index in enumerate(shards)]
            _require_level(parts, head)
            yield from _merged(parts, head)
        else:
            each = (_merged([_Part(index)], index) for index in indexes)
            yield from heapq.merge(*each, key=attrgetter("time_ms"))


def _require_level(parts: Sequence[_Part], head: BandIndex) -> None:
    """Or a forgotten or a replaced text could come out."""
    if any(p.held.ledger.next_number != p.share.below(head.ledger.next_number) for p in parts):
        raise StateError(
            "the head and the shards in this directory stopped at different places. "
            "Stop the group, and run one worker alone with --exit-at-end"
        )


def _merged(parts: Sequence[_Part], head: BandIndex) -> Iterator[Original]:
    forgotten = Forgotten(head.forgets())
    each = (_live_in(part, parts, head.ledger.floor, forgotten) for part in parts)
    return heapq.merge(*each, key=attrgetter("number"))


def _live_in(
    part: _Part, parts: Sequence[_Part], floor: int, forgotten: Forgotten
) -> Iterator[Original]:
    for first, block in part.held.live_records():
        stored = unpacked(block.records, block.rows)
        numbers = part.share.whole_numbers(np.arange(first, first + block.rows))
        latest = _latest_versions(parts, version_keys(stored.headers))
        headers, texts = (
            stored.headers[["id_hash", "scope", "time_ms", "flags"]],
            stored.texts,
        )
        is_forgotten = forgotten.covers_each(headers["id_hash"], stored.authors, numbers).tolist()
        for row, (number, header) in enumerate(
            zip(numbers.tolist(), headers.tolist(), strict=True)
        ):
            id_hash, scope, time_ms, flags = header
            is_replaced = latest.get((id_hash, scope), 0) > number
            if number >= floor and not is_replaced and not is_forgotten[row]:
                details = stored.details[row] if stored.details else Details()
                text = texts[row] if flags & HAS_TEXT else None
                yield Original(number, stored.ids[row], text, time_ms, details)


def _latest_versions(
    parts: Sequence[_Part], keys: NDArray[np.uint64]
) -> dict[tuple[int, int], int]:
    """The highest number that these keys yield, for each id's hash and scope."""
    latest: dict[tuple[int, int], int] = {}
    for index, share in parts:
        for table in index.look_up(keys, index.floor).tables():
            postings = table.postings_under(keys)
            numbers = share.whole_numbers(table.numbers_of(postings)).tolist()
            names = table.headers(rows_of(postings))[["id_hash", "scope"]].tolist()
            for name, number in zip(names, numbers, strict=True):
                latest[name] = max(latest.get(name, 0), number)
    return latest
