import bz2
import gzip
import lzma
import os
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from stream_dedup.errors import InputError
from stream_dedup.files.source import Source
from tests.files.helpers import BREAD, PATIENCE, STORM, jsonl, read
from tests.files.test_compression import zstd

LINES = [f"{STORM}\n", f"{BREAD}\n", "😀\n", "the end\n"]


def flushed(lines):
    packer = zlib.compressobj(wbits=31)
    return [packer.compress(line.encode()) + packer.flush(zlib.Z_SYNC_FLUSH) for line in lines]


SENT = {
    "UTF-16": lambda lines: [line.encode("utf-16-le") for line in lines],
    "one gzip stream": flushed,
    "a gzip member a line": lambda lines: [gzip.compress(line.encode()) for line in lines],
    "a zstd frame a line": lambda lines: [zstd.compress(line.encode()) for line in lines],
    "an xz stream a line": lambda lines: [lzma.compress(line.encode(), preset=0) for line in lines],
    "a bzip2 stream a line": lambda lines: [bz2.compress(line.encode()) for line in lines],
    "several gzip members at once": lambda lines: [
        gzip.compress(line[:2].encode()) + gzip.compress(line[2:].encode()) for line in lines
    ],
}


@pytest.mark.parametrize("sent", SENT)
def test_a_slow_pipe_gives_each_line_before_the_next_is_written(sent):
    reading, writing = os.pipe()

    def blocks():
        yield from Source(reading)

    def take(size, blocks):
        taken = b""
        while len(taken) < size:
            taken += next(blocks)
        return taken

    source = blocks()
    with ThreadPoolExecutor(1) as pool, open(reading), open(writing, "wb", 0) as pipe:
        for line, data in zip(map(str.encode, LINES), SENT[sent](LINES), strict=True):
            pipe.write(data)
            assert pool.submit(take, len(line), source).result(PATIENCE) == line


def test_the_lines_before_a_cut_in_gzip_data_come_out(tmp_path):
    (tmp_path / "a.gz").write_bytes(b"".join(flushed(LINES)))
    taken = []
    with open(tmp_path / "a.gz") as file, pytest.raises(InputError, match="cut short"):
        taken.extend(Source(file.fileno()))
    assert b"".join(taken).decode() == "".join(LINES)


def test_gzip_padded_with_zeros_is_read(tmp_path):
    content = gzip.compress(jsonl({"id": 1, "text": STORM})) + bytes(512)
    assert read(tmp_path / "a.jsonl.gz", content) == [("1", STORM)]


@pytest.mark.parametrize("start", [b"\0", b"\0\0", b"a\0", bytes(100)])
def test_zeros_at_the_start_of_utf8_spoil_only_the_first_row(tmp_path, start):
    rows = read(tmp_path / "a.jsonl", start + jsonl({"text": "a"}, {"id": 2, "text": BREAD}))
    assert (rows[0][0], rows[1:]) == (1, [("2", BREAD)])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-32", "utf-32-be"])
def test_half_a_surrogate_pair_spoils_only_its_row(tmp_path, encoding):
    content = "id,text\n1,a\n2,\ud83dx\n3,c\n".encode(encoding, "surrogatepass")
    first, (line, _), last = read(tmp_path / "a.csv", content)
    assert (first, line, last) == (("1", "a"), 3, ("3", "c"))


@pytest.mark.parametrize("marked", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_outranks_the_named_encoding(tmp_path, marked):
    content = f"id,text\n1,{BREAD}\n".encode(marked)
    assert read(tmp_path / "a.csv", content, encoding="cp1252") == [("1", BREAD)]
