"""A summary of each original that gains copies, and its end once the original has expired."""

from typing import NamedTuple

import msgspec
import numpy as np
import xxhash
from numpy.typing import NDArray

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.groups.counting import Copies
from stream_dedup.engine.groups.tally import Authors, decoded
from stream_dedup.engine.index.interface import Index
from stream_dedup.engine.index.records import id_keys
from stream_dedup.engine.judging import Judging, originals_under

# More than any batch can begin, so that a backlog of them shrinks.
MOST_ENDS = 2**15


MOST_MEMBERS = 20  # that a summary names


class Member(msgspec.Struct, array_like=True, gc=False):
    """Persisted."""

    id: str
    author: bytes


class Summary(msgspec.Struct, gc=False):
    name: str  # the same for all that one id says in one scope
    id: str
    scope: bytes
    copies: int
    authors: int | None  # with the original's own
    first_ms: int | None
    last_ms: int | None
    # These two come from engine/groups/roster.py alone.
    messages: int | None = None
    members: list[Member] = []  # the lead first


class Sweep(NamedTuple):
    ended: list[str]  # the names of summaries
    unswept: int | None


def summarise(copies: Copies, judging: Judging) -> list[Summary]:
    """Also notes names and authors in the tallies."""
    batch, originals = judging.batch, judging.copied()
    if batch.authors is not None:
        pairs = copies.origins["author"].tolist(), batch.authors[copies.rows].tolist()
        for tally, first, author in zip(copies.tallies, *pairs, strict=True):
            if tally.authors is None:
                tally.authors = Authors()
                tally.authors.add(first)
            tally.authors.add(author)

    summaries = []
    last_places = dict(zip(map(id, copies.tallies), range(len(originals)), strict=True))
    places = sorted(last_places.values())
    ids = [originals[place] for place in places]
    own = batch.messages.scopes
    scopes = [own[copies.rows[place]] if own else b"" for place in places]
    keys = id_keys(ids, scopes).tolist()
    for place, original, scope, key in zip(places, ids, scopes, keys, strict=True):
        tally = copies.tallies[place]
        if not tally.name:
            tally.name, tally.id_key = name_of(original, scope), key
        authors = None if batch.authors is None or not tally.authors else round(tally.authors.count)
        times = known_time(copies.origins["time_ms"].item(place)), known_time(tally.last_ms)
        summaries.append(Summary(tally.name, original, scope, tally.copies, authors, *times))
    return summaries


def sweep(index: Index, first: int, ledger: Ledger) -> Sweep:
    """Ends the summaries of expired originals, from the number `first` on.

    A name lives on in an edit, a renewal or a later use of its id, if that has a summary too.
    """
    if first >= ledger.floor:
        return Sweep([], None)
    expired = decoded(index.tallies.between(first, ledger.floor, MOST_ENDS))
    keys = {tally.name: tally.id_key for tally in expired.values() if tally.name}
    kept = names_under(np.array(list(keys.values()), np.uint64), index, ledger.floor)
    unswept = max(expired) + 1 if len(expired) == MOST_ENDS else None
    return Sweep([name for name in keys if name not in kept], unswept)


def names_under(keys: NDArray[np.uint64], index: Index, floor: int) -> set[str]:
    """Of the summaries of the live originals that these id keys yield. It reads no record."""
    numbers = originals_under(keys, index.look_up(keys, floor, None, 0).tables(), floor).numbers
    return {tally.name for tally in decoded(index.tallies.get(set(numbers.tolist()))).values()}


def name_of(id: str, scope: bytes) -> str:
    return f"{id}@{xxhash.xxh3_64_hexdigest(scope)}" if scope else id


def known_time(time_ms: int) -> int | None:
    return None if time_ms == NO_TIME else time_ms
