"""Reads an AT Protocol repository, which is Bluesky's account export: a row for each record."""

import base64
import re
from collections.abc import Iterator
from typing import Any

import libipld

from stream_dedup.errors import InputError
from stream_dedup.files.chunk import Chunk
from stream_dedup.files.source import BLOCK_SIZE, Source
from stream_dedup.formats.json.splicing import encode

# Its blocks come in any order, so all are held. As objects they take about five times its size.
_MEMORY_A_BYTE = 12
# libipld gives a link as bytes. These are the kinds that the protocol allows, to records and blobs.
_LINK = re.compile(rb"(?s)\x01[\x71\x55]\x12\x20.{32}")

Blocks = dict[bytes, dict[str, Any]]


def read_car(source: Source, memory_bytes: int) -> Iterator[Chunk]:
    """In the order of their keys, and as com.atproto.repo.listRecords gives them."""
    first, size, documents = 1, 0, list[bytes]()
    records = _records(_whole(source, memory_bytes // _MEMORY_A_BYTE))
    try:
        for number, document in enumerate(records, 1):
            documents.append(document)
            size += len(document)
            if size >= BLOCK_SIZE:
                yield Chunk(documents, documents, range(first, number + 1))
                first, size, documents = number + 1, 0, []
    except (LookupError, TypeError, ValueError, RecursionError):
        yield Chunk(documents, documents, range(first, first + len(documents)))
        raise InputError(
            "this CAR file is damaged, cut short, or not a whole AT Protocol repository"
        ) from None
    yield Chunk(documents, documents, range(first, first + len(documents)))


def _records(data: bytes) -> Iterator[bytes]:
    header, blocks = libipld.decode_car(data)
    commit = blocks[header["roots"][0]]
    for key, cid in _entries(blocks, commit["data"]):
        uri = f"at://{commit['did']}/{key.decode()}"
        yield encode({"uri": uri, "cid": libipld.encode_cid(cid), "value": _json(blocks[cid])})


def _whole(source: Source, most_bytes: int) -> bytes:
    data = bytearray()
    for block in source:
        data += block
        if len(data) > most_bytes:
            raise InputError(
                f"a CAR file is read whole: raise --memory to {_MEMORY_A_BYTE} times its size"
            )
    return bytes(data)


def _entries(blocks: Blocks, cid: bytes | None) -> Iterator[tuple[bytes, bytes]]:
    """Walks the search tree. Each key is stored as what it adds to the one before in its node."""
    if cid is None:
        return
    node, key = blocks.pop(cid), b""  # so that damage cannot lead to a node twice
    yield from _entries(blocks, node.get("l"))
    for entry in node["e"]:
        key = key[: entry["p"]] + entry["k"]
        yield key, entry["v"]
        yield from _entries(blocks, entry.get("t"))


def _json(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _json(member) for name, member in value.items()}
    if isinstance(value, list):
        return list(map(_json, value))
    if not isinstance(value, bytes):
        return value
    if _LINK.fullmatch(value):
        return {"$link": libipld.encode_cid(value)}
    return {"$bytes": base64.b64encode(value).decode().rstrip("=")}
