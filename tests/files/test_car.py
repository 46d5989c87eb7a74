"""The fixture follows atproto.com/specs/repository, and is encoded without libipld."""

import base64
import gzip
import hashlib
import sys

import pytest

from stream_dedup.errors import InputError
from stream_dedup.files import car
from tests.files.binary_helpers import documents, texts_until_error
from tests.files.helpers import BREAD, STORM


class Link(bytes):
    @classmethod
    def to(cls, block, codec=0x71):
        return cls(bytes([1, codec, 0x12, 32]) + hashlib.sha256(block).digest())

    def __str__(self):
        return "b" + base64.b32encode(self).decode().lower().rstrip("=")


def cbor(value):
    def head(major, number):
        return bytes([major << 5 | number] if number < 24 else [major << 5 | 24, number])

    match value:
        case None:
            return b"\xf6"
        case int():
            return head(0, value)
        case Link():
            return head(6, 42) + cbor(b"\0" + value)
        case bytes():
            return head(2, len(value)) + value
        case str():
            return head(3, len(value.encode())) + value.encode()
        case list():
            return head(4, len(value)) + b"".join(map(cbor, value))
    names = sorted(value, key=cbor)
    return head(5, len(value)) + b"".join(cbor(name) + cbor(value[name]) for name in names)


def link(value):
    return Link.to(cbor(value))


def entry(shared, rest, record, right=None):
    return {"p": shared, "k": rest, "v": link(record), "t": right and link(right)}


def archive(*blocks):
    sections = [cbor({"version": 1, "roots": [link(COMMIT)]})]
    sections += [link(block) + cbor(block) for block in blocks]
    sizes = [[n] if n < 128 else [n & 127 | 128, n >> 7] for n in map(len, sections)]
    return b"".join(bytes(size) + each for size, each in zip(sizes, sections, strict=True))


PHOTO = Link.to(b"a photo", 0x55)
LIKE = {"$type": "app.bsky.feed.like"}
POST = {"text": STORM, "embed": {"images": [{"ref": PHOTO}]}, "key": b"\xff\xfe"}
OTHER = {"text": BREAD}
LEFT = {"l": None, "e": [entry(0, b"app.bsky.feed.like/3k", LIKE)]}
RIGHT = {"l": None, "e": [entry(0, b"app.bsky.feed.post/3kab", OTHER)]}
ROOT = {
    "l": link(LEFT),
    "e": [entry(0, b"app.bsky.feed.post/3kaa", POST, RIGHT), entry(21, b"zz", OTHER)],
}
COMMIT = {"did": "did:plc:a", "version": 3, "data": link(ROOT), "rev": "3k", "prev": None}
REPO = archive(POST, RIGHT, COMMIT, LIKE, ROOT, LEFT, OTHER)


@pytest.mark.parametrize("block_size", [1, 2**20])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_each_record_is_a_row_in_the_order_of_its_key(tmp_path, monkeypatch, pack, block_size):
    monkeypatch.setattr(car, "BLOCK_SIZE", block_size)
    (tmp_path / "a").write_bytes(pack(REPO))
    post = POST | {"embed": {"images": [{"ref": {"$link": str(PHOTO)}}]}, "key": {"$bytes": "//4"}}
    assert documents(tmp_path / "a") == [
        {"uri": f"at://did:plc:a/app.bsky.feed.{key}", "cid": str(link(record)), "value": value}
        for key, record, value in [
            ("like/3k", LIKE, LIKE),
            ("post/3kaa", POST, post),
            ("post/3kab", OTHER, OTHER),
            ("post/3kzz", OTHER, OTHER),
        ]
    ]


@pytest.mark.parametrize(
    "content",
    [REPO[:-5], REPO[:30], archive(POST, RIGHT, COMMIT, LIKE, ROOT, LEFT), archive(POST)],
    ids=["in a block", "in the header", "between blocks", "no commit"],
)
def test_a_repository_that_is_not_whole_is_an_error(tmp_path, content):
    _, error = texts_until_error(tmp_path / "a", content, text_field=("value.text?",))
    assert "CAR file is damaged, cut short" in error


def test_one_that_would_not_fit_in_memory_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(car, "_MEMORY_A_BYTE", 10**7)
    assert "raise --memory" in texts_until_error(tmp_path / "a", REPO)[1]


def test_without_libipld_the_error_gives_the_install_command(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, car.__name__)
    monkeypatch.setitem(sys.modules, "libipld", None)
    (tmp_path / "a").write_bytes(REPO)
    with pytest.raises(InputError, match=r"pip install '\.\[bluesky\]'"):
        documents(tmp_path / "a")
