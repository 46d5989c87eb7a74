"""The few figures that the summary line and the live page are made from."""

from typing import NamedTuple


class Totals(NamedTuple):
    # Since the process started.
    messages: int
    duplicates: int
    dead_letters: int
    # As they stand.
    lag: int
    originals: int
    index_bytes: int
