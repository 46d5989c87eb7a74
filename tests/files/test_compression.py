import bz2
import gzip
import io
import lzma
import sys
import tarfile

import pytest

from stream_dedup.errors import InputError
from stream_dedup.files.source import BLOCK_SIZE, Source
from tests.files.binary_helpers import texts_until_error
from tests.files.helpers import BREAD, STORM, jsonl, read

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

PACKERS = {"gz": gzip.compress, "zst": zstd.compress, "xz": lzma.compress, "bz2": bz2.compress}
FIRST, SECOND = jsonl({"id": 1, "text": STORM}), jsonl({"id": 2, "text": BREAD})
BOTH = [("1", STORM), ("2", BREAD)]

every_kind = pytest.mark.parametrize(("suffix", "pack"), PACKERS.items(), ids=PACKERS)


@every_kind
def test_every_member_is_read_whatever_the_name(tmp_path, suffix, pack):
    content = pack(b"") + pack(FIRST[:9]) + pack(FIRST[9:]) + bytes(4) + pack(SECOND) + bytes(512)
    assert read(tmp_path / "a", content) == BOTH
    assert read(tmp_path / "a", pack(b"")) == []


@every_kind
def test_the_name_before_the_suffix_tells_the_format(tmp_path, suffix, pack):
    content, notes = pack(b'{"a",text\n1,b\n'), []
    assert [text for _, text in read(tmp_path / f"a.CSV.{suffix}", content)] == ["b"]
    assert len(read(tmp_path / f"a.txt.{suffix}", pack(b"a\nb\n"), notes=notes)) == 2
    assert notes == []


@every_kind
def test_what_unpacks_to_many_blocks_comes_whole_and_a_block_at_a_time(tmp_path, suffix, pack):
    content = b"a" * 3 * BLOCK_SIZE + b"\nb\n"
    (tmp_path / "a").write_bytes(pack(content))
    with open(tmp_path / "a") as file:
        blocks = list(Source(file.fileno()))
    assert b"".join(blocks) == content
    assert max(map(len, blocks)) < 2 * BLOCK_SIZE


@every_kind
@pytest.mark.parametrize("fault", ["cut short", "damaged"])
def test_the_rows_before_a_bad_member_come_out(tmp_path, suffix, pack, fault):
    bad = pack(b"second\n")[:12] if fault == "cut short" else b"\xff" + pack(b"second\n")[1:]
    texts, error = texts_until_error(tmp_path / "a", pack(b"first\n") + bad)
    assert (texts, error.endswith(f"data is {fault}")) == (["first"], True)


def test_a_wrong_checksum_is_an_error_after_the_rows(tmp_path):
    texts, error = texts_until_error(tmp_path / "a", gzip.compress(FIRST)[:-8] + bytes(8))
    assert (texts, error.endswith("the gzip data is damaged")) == ([STORM], True)


@pytest.mark.parametrize("level", range(1, 10))
def test_bzip2_is_known_at_every_level(tmp_path, level):
    assert read(tmp_path / "a", bz2.compress(FIRST + SECOND, level)) == BOTH


@pytest.mark.parametrize("text", ["BZh", "BZh9 is how it starts", "PAR1 is a golf score"])
def test_a_text_that_starts_like_a_binary_file_is_text(tmp_path, text):
    assert [found for _, found in read(tmp_path / "a.txt", text + "\n")] == [text]


def test_the_frames_that_pzstd_puts_between_others_are_skipped(tmp_path):
    frames = [zstd.compress(FIRST), zstd.compress(SECOND)]
    content = b"".join(b"P*M\x18\4\0\0\0" + len(f).to_bytes(4, "little") + f for f in frames)
    assert read(tmp_path / "a", content) == BOTH


def test_a_long_window_is_read_with_the_memory_that_its_refusal_names(tmp_path):
    # One raw block, under a header that asks for 2 GiB as --long=31 does.
    header = b"\x28\xb5\x2f\xfd\0" + bytes([(31 - 10) << 3])
    content = header + (len(FIRST) << 3 | 1).to_bytes(3, "little") + FIRST
    with pytest.raises(InputError, match=r"--memory, to 9GB for --long=31"):
        read(tmp_path / "a", content)
    with open(tmp_path / "a") as file:
        assert b"".join(Source(file.fileno(), None, 9 * 10**9)) == FIRST


@pytest.mark.parametrize("layout", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstd.compress])
def test_a_tar_archive_is_refused(tmp_path, layout, pack):
    content, member = io.BytesIO(), tarfile.TarInfo("outbox.json")
    member.size = len(FIRST)
    with tarfile.open(fileobj=content, mode="w", format=layout) as archive:
        archive.addfile(member, io.BytesIO(FIRST))
    with pytest.raises(InputError, match="a tar archive; unpack it"):
        read(tmp_path / "a", pack(content.getvalue()))


def test_a_file_that_is_compressed_twice_is_refused(tmp_path):
    with pytest.raises(InputError, match="compressed twice"):
        read(tmp_path / "a", gzip.compress(zstd.compress(FIRST)))
