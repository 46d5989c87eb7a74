"""The C core. Its functions fill the buffers that they are given, most without the GIL."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_U32: TypeAlias = NDArray[np.uint32]
_U64: TypeAlias = NDArray[np.uint64]
_I64: TypeAlias = NDArray[np.int64]
_Ragged: TypeAlias = tuple[NDArray[Any], _I64]
_Column: TypeAlias = tuple[bytes, _I64]  # as in sketch/columns.py

_Verifier: TypeAlias = tuple[tuple[Any, ...], int, NDArray[np.float64], Any, tuple[Any, ...] | None]
# Tables, the floor, forgotten ids, and originals with the times of their last copies.
_Index: TypeAlias = tuple[list[tuple[Any, ...]], int, tuple[_U64, _I64], tuple[_I64, _I64]]
# Texts, details, readings and stories: each for every message, or None.
_Texts: TypeAlias = tuple[_Column | None, ...]
# A folder, the file that takes long texts, and its size. With file 0 they stay in their records.
_TextFiles: TypeAlias = tuple[bytes | None, int, int]

POSTING_BYTES: int
LARGEST_STORY: int
SHORTEST_APART: int

def instruction_set() -> str: ...
def allow_avx2(allowed: bool, /) -> bool:
    """Lets tests reach the portable loops. Returns whether AVX2 is now in use."""

def screen(documents: list[bytes], brackets: _U64, is_utf8: NDArray[np.bool_], /) -> None:
    """Counts each document's opening brackets, and checks its encoding."""

def zip_columns(columns: list[_Column], bounds: _I64, /) -> bytes: ...
def stack_columns(columns: list[_Column], bounds: _I64, /) -> bytes: ...
def split_column(column: _Column, as_text: bool, /) -> list[Any]: ...
def find_objects(block: bytes, bounds: _I64, /) -> int:
    """Returns the number of lines, or 0 if any is not fit for `ObjectLines`."""

def find_members(
    documents: _Column, names: _Column, bounds: _I64, kinds: NDArray[np.uint8], /
) -> bool:
    """See native/json/members.h."""

def unescape_strings(strings: _Column, bounds: _I64, /) -> bytes: ...
def link_client(path: bytes, /) -> bool:
    """Of confluent-kafka's extension module, once it is loaded. Returns whether all is there."""

def consume(
    consumer: Any,
    wait_ms: int,
    bounds: _I64,
    figures: _I64,
    runs: list[tuple[tuple[str, int], int]],
    events: list[Any],
    /,
) -> tuple[int, tuple[bytes, bytes, bytes]]:
    """Returns how many records came, and the data of their values, keys and headers.

    An event is an error's code and text, a partition and an offset.
    """

def produce(
    producer: Any,
    topic: str,
    values: _Column,
    keys: _Column,
    headers: _Column,
    partitions: _I64,
    times_ms: _I64,
    first: int,
    /,
) -> tuple[int, int]:
    """Returns the row that it has reached, and that one's error code or 0."""

def unpack_headers(packed: bytes, /) -> list[tuple[str, bytes | None]]: ...
def shingle(
    texts: _Column,
    shingling: tuple[Any, ...],
    skips_wording: bool,
    summaries: _U64,
    shingles: _Ragged,
    facts: _Ragged,
    /,
) -> bool:
    """A summary is a fingerprint, a cut flag and the anchors. False if an output is too short."""

def find_terms(
    texts: _Column, shingling: tuple[Any, ...], rarities: _U32, terms: _Ragged, keys: _U64, /
) -> None: ...
def templates(
    lines: _Column, cues: NDArray[np.void], keeps_names: bool, ends: NDArray[np.intp], /
) -> bytes: ...
def minhash(sets: _Ragged, seed: int, samples: int, out: _U32, /) -> None: ...
def one_permutation(sets: _Ragged, seed: int, samples: int, out: _U32, /) -> None: ...
def hash_groups(values: _U32, width: int, columns: _U32, size: int, out: _U64, /) -> None: ...
def insert_postings(slots: _U64, taken: int, postings: _U64, /) -> int:
    """Returns the number of slots now taken."""

def list_postings(slots: _U64, postings: _U64, /) -> None: ...
def find_postings(postings: _U64, keys: _U64, found: _U64, /) -> int:
    """`postings` must rise. Returns how many it wrote, which is at most KEY_CAP a key."""

def probe_postings(slots: _U64, taken: int, keys: _U64, found: _U64, /) -> int:
    """As `find_postings`, in a table. A key's own are in no order."""

def locate_records(records: bytes | _U32, starts: _I64, bitmaps: _U64, /) -> None:
    """Raises ValueError unless the bytes are exactly a record for each bitmap."""

def write_records(messages: tuple[Any, ...], texts: _Texts, out: _U32, /) -> int:
    """A record for each message. Returns their bytes."""

def copy_records(records: bytes, files: _TextFiles, strips: bool, /) -> tuple[bytes, int]:
    """With each text where new ones go, and also returns the size of that file. Raises OSError.

    With `strips`, it leaves out all that can be derived from a record's text.
    """

def pick_records(pages: list[bytes], pages_and_rows: _I64, /) -> bytes:
    """Joins the records at these places. Raises ValueError if one is missing."""

def hash_spellings(texts: _Column, out: _U32, /) -> None:
    """A text with a lone surrogate gets 0."""

def bloom_add(words: _U64, postings: _U64, /) -> None: ...
def bloom_select(words: _U64, keys: _U64, out: _U64, /) -> int: ...
def list_originals(index: _Index, keys: _U64, numbers: _I64, /) -> tuple[int, int, int]:
    """Returns how many numbers it wrote, and their largest record and longest trailer."""

def list_differences(language: tuple[Any, ...], texts: _Column, checks: int, /) -> bytes:
    """Of an original and a message. See native/judge/differences.h."""

def sift(
    verifier: _Verifier,
    messages: tuple[Any, ...],
    slots: _U64,
    bitmaps: _U64,
    numbers: _I64,
    is_newest: NDArray[np.bool_],
    is_needed: NDArray[np.bool_],
    /,
) -> None:
    """The rows of the postings in `slots` are places in the last four."""

def judge(
    verifier: _Verifier,
    messages: tuple[Any, ...],
    texts: _Texts,
    first: int,
    end: int,
    store: bool,
    lists_hosts: bool,
    index: _Index,
    files: _TextFiles,
    reasons: NDArray[np.uint8],
    similarities: NDArray[np.float64],
    sizes: NDArray[np.uint32],
    origins: NDArray[Any],
    postings: _U64,
    /,
) -> tuple[bytes, bytes, bytes, bytes, int, int, int, int, int]:
    """Returns the originals' ids, the stories' ids, the hosts and the postings that it overwrote.

    Then come counts of candidates, postings, table rows and slots, and the text file's size.
    """
