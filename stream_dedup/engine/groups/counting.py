"""Counts a batch's copies in their originals' tallies, which let a few through or renew them."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.groups.tally import Tally, decoded
from stream_dedup.engine.index.interface import GetTallies
from stream_dedup.engine.judging import Judging, Listing, originals_under
from stream_dedup.engine.rule import Policy
from stream_dedup.engine.verdict import Reason, Verdicts


@dataclass
class Copies:
    """Those of a batch, allowed or not. The first three have an item for each."""

    rows: NDArray[np.intp]
    origins: NDArray[Any]
    tallies: list[Tally]
    by_number: dict[int, Tally]


def copies_in(judging: Judging, stored: GetTallies, *, is_query: bool = False) -> Copies:
    """Each copy of a query has a tally to itself, as none comes after another."""
    rows = np.flatnonzero(judging.reasons >= Reason.EXACT)
    origins = judging.origins[rows]
    numbers = origins["number"].tolist()
    found = decoded(stored(set(numbers)))
    by_number = {number: found.get(number) or Tally() for number in dict.fromkeys(numbers)}
    renewed = origins[origins["renewed_number"] > 0]
    for old, new in renewed[["number", "renewed_number"]].tolist():
        by_number[new] = by_number[old]
    tallies = list(map(by_number.__getitem__, numbers))
    return Copies(rows, origins, list(map(deepcopy, tallies)) if is_query else tallies, by_number)


def count(copies: Copies, judging: Judging, policy: Policy) -> Verdicts:
    """Gives the reason ALLOWED where it is due, and each other copy its number."""
    allow = policy.allow
    sources = judging.batch.headers["source"][copies.rows]
    if sources.any():
        offsets, counted, passed = judging.batch.headers["offset"][copies.rows], [], []
        columns = copies.tallies, sources.tolist(), offsets.tolist()
        for tally, source, offset in zip(*columns, strict=True):
            passed.append(tally.count(source, offset, allow))
            counted.append(tally.copies)
        numbers, is_allowed = np.array(counted, np.int64), np.array(passed, np.bool_)
    else:  # nothing is a replay
        numbers = np.array(_counted(copies.tallies), np.int64)
        is_allowed = numbers < allow
    judging.reasons[copies.rows[is_allowed]] = Reason.ALLOWED
    return judging.verdicts(numbers[~is_allowed] if policy.numbers_copies else None)


def note_times(copies: Copies, judging: Judging) -> None:
    times_ms = np.maximum(judging.batch.headers["time_ms"][copies.rows], copies.origins["time_ms"])
    for tally, time_ms in zip(copies.tallies, times_ms.tolist(), strict=True):
        tally.last_ms = max(tally.last_ms, time_ms)


def _counted(tallies: Iterable[Tally]) -> list[int]:
    numbers = []
    for tally in tallies:
        tally.copies += 1
        numbers.append(tally.copies)
    return numbers


def load_copy_times(judging: Judging, stored: GetTallies, ledger: Ledger) -> Listing:
    """Tells the judge when the originals that a batch may meet were last copied. Returns those."""
    met = originals_under(judging.batch.keys.reshape(-1), judging.tables, ledger.floor)
    rows = len(judging.reasons)
    numbers = np.append(met.numbers, np.arange(ledger.next_number, ledger.next_number + rows))
    last_ms = np.full(len(numbers), NO_TIME)
    tallies = decoded(stored(set(met.numbers.tolist())))
    last_ms[numbers.searchsorted(list(tallies))] = [tally.last_ms for tally in tallies.values()]
    judging.copy_times = numbers, last_ms
    return met
