"""Which sealed files make up the index, and the keys of their pages. Persisted."""

import struct
from typing import NamedTuple

import msgspec

from stream_dedup.sketch.recipe import Recipe

POSTINGS_A_PAGE = 256  # on average, at most
FILTER_WORDS_A_PAGE = 2**17  # and as many bitmaps

DATA, FILTER, BITMAPS = 0, 1, 2
page_key = struct.Struct(">QBI").pack  # a file's name, one of those, a page's number

TALLIES = 0  # the name under which they are sealed, which no run or segment has
TALLY_KEY = struct.Struct(">QQ")  # that name, and an original's number


class Run(msgspec.Struct, frozen=True):
    """A file with the records of one sealed table, or of several small ones."""

    name: int
    first_number: int
    end_number: int
    # Formats 1 and 2 have none of these, and their records are small.
    page_rows: int = 16
    largest_page: int = 0
    size: int = 0
    text_files: tuple[int, ...] = ()

    @property
    def rows(self) -> int:
        return self.end_number - self.first_number


class Segment(msgspec.Struct, frozen=True):
    """A file of sorted postings, paged by their top bits, their filter and the rows' bitmaps.

    A posting's row counts from `first_number`.
    """

    name: int
    first_number: int
    end_number: int
    postings: int
    page_bits: int
    filter_words: int
    merges: int = 0  # how many times its postings have been merged
    has_bitmaps: bool = False  # format 1 has none

    @property
    def rows(self) -> int:
        return self.end_number - self.first_number


class Layout(msgspec.Struct, frozen=True):
    """Oldest first. The originals from `end_number` on are in the journal."""

    runs: tuple[Run, ...] = ()
    segments: tuple[Segment, ...] = ()
    end_number: int = 0
    recipe: Recipe | None = None  # of all its hashes; formats 1 and 2 leave that to the manifest
    erasures: int = 0  # the ledger's, when the files were last purged

    @property
    def names(self) -> set[int]:
        return {run.name for run in self.runs} | {segment.name for segment in self.segments}

    @property
    def cached_bytes(self) -> int:
        """Were all its filters, bitmaps and postings in RAM."""
        return 8 * sum(each.filter_words + each.rows + each.postings for each in self.segments)

    @property
    def text_files(self) -> set[int]:
        return {name for run in self.runs for name in run.text_files}


class SealedTallies(NamedTuple):
    first_number: int = 0
    end_number: int = 0
    files: int = 0  # at most

    def has_expired(self, floor: int) -> bool:
        """Whether any may have."""
        return self.first_number < min(floor, self.end_number)


def file_range(name: int) -> tuple[bytes, bytes]:
    return page_key(name, DATA, 0), page_key(name, BITMAPS + 1, 0)


def page_bits_for(postings: int) -> int:
    return max((postings // POSTINGS_A_PAGE).bit_length(), 1)
