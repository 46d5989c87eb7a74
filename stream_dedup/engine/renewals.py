"""Tells the judge when the originals that a batch may meet were last copied."""

import numpy as np

from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.index import GetTallies
from stream_dedup.engine.judging import Judging, originals_under
from stream_dedup.engine.ledger import Ledger
from stream_dedup.engine.tally import decoded


def load_renewals(judging: Judging, stored: GetTallies, ledger: Ledger) -> None:
    """Also raises the batch's room, since any copy may have its original stored again."""
    met = originals_under(judging.batch.keys.reshape(-1), judging.tables, ledger.floor)
    rows = len(judging.reasons)
    numbers = np.append(met.numbers, np.arange(ledger.next_number, ledger.next_number + rows))
    last_ms = np.full(len(numbers), NO_TIME)
    tallies = decoded(stored(set(met.numbers.tolist())))
    last_ms[numbers.searchsorted(list(tallies))] = [tally.last_ms for tally in tallies.values()]
    judging.renewable = numbers, last_ms
    largest = int(judging.batch.most_bytes_each.max(initial=met.largest_record))
    judging.add_room(rows * largest, rows * met.longest_trailer)
