"""The C core. Its functions fill the buffers that they are given, most without the GIL."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

_U32: TypeAlias = NDArray[np.uint32]
_U64: TypeAlias = NDArray[np.uint64]
_I64: TypeAlias = NDArray[np.int64]
_Ragged: TypeAlias = tuple[NDArray[Any], _I64]

_Verifier: TypeAlias = tuple[tuple[Any, ...], int, NDArray[np.float64], Any, tuple[Any, ...] | None]
# Tables, the floor, forgotten ids, and originals with the times of their last copies.
_Index: TypeAlias = tuple[list[tuple[Any, ...]], int, tuple[_U64, _I64], tuple[_I64, _I64]]
# Texts, details, readings and stories: each for every message, or empty.
_Texts: TypeAlias = tuple[tuple[str | bytes, ...], ...]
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

def find_objects(block: bytes, most_brackets: int, starts_and_ends: _I64, /) -> int:
    """Returns the number of lines, or 0 if any is not fit for `formats.packed.Packed`."""

def replace_endings(block: bytes, starts_and_ends: _I64, endings: list[bytes], /) -> bytes: ...
def shingle(
    texts: tuple[str | bytes, ...],
    shingling: tuple[Any, ...],
    skips_wording: bool,
    summaries: _U64,
    shingles: _Ragged,
    facts: _Ragged,
    /,
) -> bool:
    """A summary is a fingerprint, a cut flag and the anchors. False if an output is too short."""

def find_terms(
    texts: tuple[str | bytes, ...],
    shingling: tuple[Any, ...],
    rarities: _U32,
    terms: _Ragged,
    keys: _U64,
    /,
) -> None:
    """Raises UnicodeEncodeError for a lone surrogate."""

def measure_texts(texts: tuple[str | bytes, ...], lengths: _I64, /) -> None:
    """In bytes of UTF-8. Raises UnicodeEncodeError for a lone surrogate."""

def templates(
    lines: tuple[str | bytes, ...], cues: NDArray[np.void], keeps_names: bool, /
) -> list[str]:
    """Raises UnicodeEncodeError for a lone surrogate."""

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

def hash_spellings(contents: tuple[Any, ...], out: _U32, /) -> None:
    """Hashes each text's UTF-8. A content that has none gets 0."""

def bloom_add(words: _U64, postings: _U64, /) -> None: ...
def bloom_select(words: _U64, keys: _U64, out: _U64, /) -> int: ...
def list_originals(index: _Index, keys: _U64, numbers: _I64, /) -> tuple[int, int, int]:
    """Returns how many numbers it wrote, and their largest record and longest trailer."""

def list_differences(language: tuple[Any, ...], texts: tuple[bytes, ...], checks: int, /) -> bytes:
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
