"""The peak RSS of `tag` under the smallest --memory, on the inputs that cost the most."""

import gzip
import subprocess
import sys

import numpy as np
import pytest

from stream_dedup.formats.causes import LARGEST_MESSAGE
from tests.files.helpers import COMMAND, PATIENCE, PROCESS
from tests.files.test_parquet_memory import lists, repeats
from tests.files.test_parquet_reading import parquet

# 1.25 times --memory, less the 96 MB that the budget gives to the index.
MOST_RSS = 320_000_000 - 96_000_000
SIZE = LARGEST_MESSAGE - 100
EMOJI = "😀".encode()  # with one of these, Python takes four bytes for each character
CSV = ("--output-format", "csv")
# A child's peak starts from its parent's, so a small process stands between.
MEASURE = """
import os, subprocess, sys
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:]).pid, 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024), file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def shuffled(form, characters, size=SIZE):
    pieces = np.array([form.format(each).encode() for each in characters])
    return np.random.default_rng(1).choice(pieces, size // pieces.itemsize).tobytes()


def repeated(piece, size=SIZE):
    return piece * (size // len(piece))


def words(size=SIZE):
    return shuffled("{} ", "abcdefghijklmnopqrstuvwxyz", size) + EMOJI


def posts(*texts):
    return b"".join(b'{"text":"%s"}\n' % text for text in texts)


def indented_array():
    text = '[{"text":"a","b":[' + "11,\n" * (SIZE // 4) + "1]}]"
    return gzip.compress(text.encode("utf-16"), 1)


FOLDING = list(map(chr, range(0x3300, 0x3358)))  # each is up to four letters

# Each has a file's name, its content, the flags, and the lines and the exit code that come out.
CASES = {
    "several large rows": ("a.jsonl", lambda: posts(*[words()] * 2), (), 2, 0),
    "characters that fold to many": (
        "a.txt",
        lambda: shuffled("{}", FOLDING),
        ("--shingle", "char:3"),
        1,
        0,
    ),
    "gzip of UTF-16 JSON": ("a.json.gz", indented_array, (), 1, 0),
    "HTML": (
        "a.jsonl",
        lambda: posts(repeated(b"<p>ab cd ef gh ij ") + EMOJI),
        ("--strip-html",),
        1,
        0,
    ),
    "a page": ("a.txt", lambda: b"<p>" + words() + b"&amp;", ("--preset", "html"), 1, 0),
    "tiny members": (
        "a.jsonl",
        lambda: b'{"text":"a","dedup":[%s NaN]}' % repeated(b"{},"),
        (),
        1,
        0,
    ),
    "control characters": ("a.csv", lambda: b'text\n"%s"\n' % (b"\1" * SIZE + EMOJI), CSV, 2, 0),
    "tiny cells": ("a.csv", lambda: b"id,text\n" + repeated(b"ab,"), (), 1, 1),
    "a long column name": (
        "a.csv",
        lambda: b"n" * 60_000 + b",text\n" + b"a,b\n" * 2000,
        (),
        2000,
        0,
    ),
    "a row of 2 GB in Parquet": (
        "a.parquet",
        lambda: parquet(
            {"text": ["a", "b"], "a": lists([20_000, 1], repeats(1, 20_000))}, store_schema=False
        ),
        CSV,
        3,
        1,
    ),
    "copies of a long id": (
        "a.jsonl",
        lambda: b'{"id":"%s","text":"a"}\n' % (b"\\u0001" * 1024) + posts(b"a") * 9000,
        (),
        9001,
        0,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_peak_memory_leaves_room_for_the_index(tmp_path, case):
    name, content, flags, lines, code = CASES[case]
    (tmp_path / name).write_bytes(content())
    command = [sys.executable, "-c", MEASURE, *COMMAND, tmp_path / name, "--memory", "256MB"]
    done = subprocess.run([*command, *flags], capture_output=True, timeout=PATIENCE, **PROCESS)
    assert (done.returncode, done.stdout.count(b"\n")) == (code, lines)
    assert int(done.stderr.split()[-1]) < MOST_RSS
