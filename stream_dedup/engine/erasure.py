"""Forgets for good: the index then purges its disk of the texts, and the summaries end at once."""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import replace

from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.groups.tally import decoded, may_count
from stream_dedup.engine.index.interface import Changes, Index
from stream_dedup.engine.index.records import Parts
from stream_dedup.engine.index.table import records_among

_TALLIES_A_READ = 2**15


def erasing(ledger: Ledger, keys: Iterable[int]) -> Changes:
    """Of ids' hashes and authors' keys. They move no floor, and so need no window."""
    forgets = [(key, ledger.next_number) for key in keys]
    return Changes(
        ledger.next_number, b"", b"", forgets, replace(ledger, erasures=ledger.erasures + 1)
    )


def summaries_by(author: int, index: Index, ledger: Ledger) -> list[str]:
    """Their names, from the tallies of this author's originals. It reads every tally."""
    names, first = list[str](), ledger.floor
    while stored := index.tallies.between(
        first, ledger.next_number, _TALLIES_A_READ, may_count(author)
    ):
        first = max(stored) + 1 if len(stored) == _TALLIES_A_READ else ledger.next_number
        tallies = decoded(stored)
        if named := [number for number, tally in tallies.items() if tally.name]:
            tables = index.read(np.array(named, np.int64), ledger.floor).tables()
            records = records_among(tables, named)
            authors = Parts.of(b"".join(records.values()), len(records)).authors.tolist()
            names += (
                tallies[n].name for n, own in zip(records, authors, strict=True) if own == author
            )
    return list(dict.fromkeys(names))
