"""Deals the tasks out. Every worker works this out from the same announcements, and does its share.

A part of the index has *homes*, which keep it warm. They are spread evenly, at the least cost in
restoring. A worker that acts on the result only makes that result cheaper, so it does not change.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_dedup.kafka.cluster.division import Division
from stream_dedup.kafka.group.announcement import Holding

# Of making a worker the home of a task. A restart gets its disk back from one that began afresh.
_COSTS = dict(zip(Holding, (0, 1, 3, 4, 7, 8, 12, 3, 7), strict=True))


class Share(NamedTuple):
    """Of one worker."""

    held: frozenset[int]  # the tasks that it keeps open
    owned: frozenset[int]  # those among them that the stream depends on it for
    is_moving: bool = False  # a warm task is changing hands, anywhere in the group


@lru_cache(maxsize=1)
def place(holdings: Sequence[str], division: Division, replicas: int) -> list[Share]:
    """`holdings` are the workers', in an order that they agree on."""
    has = np.array([list(each) for each in holdings]).T  # a row for each task
    costs = np.vectorize(_COSTS.get, [float])(has)
    is_active = has == Holding.ACTIVE
    is_warm = is_active | (has == Holding.WARM)

    parts, copies = costs[: division.parts].copy(), min(replicas, len(holdings))
    parts[0] -= is_active[-1] / 2  # other things being equal, it stays with the lead
    homes = _deal(parts, copies)
    first = _deal(np.where(homes, parts, np.inf), 1)
    if division.has_lead:  # it holds little, so it counts for nothing
        # It goes with the first part. Among replicas it rather stays, as every move is a pause.
        pull = (homes[0] + 1.0 * first[0]) / 4
        lead = costs[-1:] - pull if copies > 1 else -pull[None]
        homes, first = np.vstack([homes, _deal(lead, copies)]), np.vstack([first, _deal(lead, 1)])
    if division.spares_stand_by:
        homes[-1] |= ~homes.any(0)

    # A task goes to its first home once that is warm, and until then to whoever is.
    ranks = np.select([first & is_warm, is_active, is_warm, first], [4, 3, 2, 1])
    is_due = np.arange(len(holdings)) == ranks.argmax(1)[:, None]
    owned = is_due & (is_active | ~is_active.any(1, keepdims=True))  # once the last has let go
    held = homes | is_due | (is_warm & (homes & ~is_warm).any(1, keepdims=True))
    claimed = slice(-1 if division.spares_stand_by else 0, None)
    is_moving = len(holdings) > 1 and bool((is_due & is_warm & ~is_active)[claimed].any())
    columns = zip(held.T, owned.T, strict=True)
    return [Share(_tasks_in(h), _tasks_in(o), is_moving) for h, o in columns]


def by_seats(seats: set[int], division: Division) -> Share:
    """As earlier releases do: a part goes with its partition of one topic, warm or not."""
    last = division.tasks - 1
    owned = {seat for seat in seats if seat < division.parts} | ({last} if 0 in seats else set())
    stands_by = not owned and division.spares_stand_by
    return Share(frozenset({last} if stands_by else owned), frozenset(owned))


def _deal(costs: NDArray[np.float64], copies: int) -> NDArray[np.bool_]:
    """Picks so many workers in each row: as evenly as can be, and then as cheaply.

    Each pick may set off a chain of others changing hands, and takes the cheapest chain.
    """
    picked, workers = np.zeros(costs.shape, np.bool_), np.arange(costs.shape[1])
    for row in list(range(len(costs))) * copies:
        price = np.where(picked[row], np.inf, costs[row])  # of leaving that worker with one more
        gains, giver = np.full_like(workers, row), np.full_like(workers, -1)
        rows, holders = picked.nonzero()
        moves = np.where(picked[rows], np.inf, costs[rows] - costs[rows, holders, None])
        while len(rows):
            offers = price[holders, None] + moves
            best = offers.argmin(0)
            if not (is_better := offers[best, workers] < price).any():
                break
            price[is_better] = offers[best, workers][is_better]
            gains[is_better], giver[is_better] = rows[best][is_better], holders[best][is_better]
        taker = np.lexsort((price, picked.sum(0), np.isinf(price)))[0]
        while taker >= 0:
            picked[gains[taker], taker] = True
            if giver[taker] >= 0:
                picked[gains[taker], giver[taker]] = False
            taker = giver[taker]
    return picked


def _tasks_in(column: NDArray[np.bool_]) -> frozenset[int]:
    return frozenset(np.flatnonzero(column).tolist())
