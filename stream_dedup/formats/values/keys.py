"""Finds a deleted row's id in its record's key, which is all that a tombstone has."""

from contextlib import suppress
from typing import Any

from stream_dedup.errors import InputError
from stream_dedup.formats.fields.extract import Extractor
from stream_dedup.formats.fields.scalars import as_id
from stream_dedup.formats.json.lenient import LENIENT
from stream_dedup.formats.json.members import MISSING

_LARGEST_KEY = 2**16  # bytes, with its schema


def id_in_key(key: bytes, topic: str, extractor: Extractor) -> str:
    """The key is JSON that has the id's fields, or else the id itself. Raises InputError."""
    found = _unwrapped(key[:_LARGEST_KEY].decode(errors="replace"))
    if type(found) is dict and found.keys() == {"schema", "payload"}:
        found = found["payload"]
    if type(found) is dict:
        if type(id := found.get("id")) is str and id.startswith(("{", '"')):
            found["id"] = _unwrapped(id)  # MongoDB's is JSON in a string
        # What paths such as `after.id`, `_id` and `source.table` would find in a change event.
        usual = {"_id": found.get("id"), "source": {"table": topic.rpartition(".")[2]}}
        members = dict.fromkeys(extractor.envelopes.names, found) | usual | found
        [found] = extractor.id.pick_one({k: [members.get(k, MISSING)] for k in extractor.id.keys})
        while found and type(found) is dict:  # its type, as in {"$oid": "…"}
            found = next(iter(found.values()))
    if not (id := as_id(found)) or id.startswith("Struct{"):
        raise InputError("it lacks the fields of --id-field, or is not JSON")
    return id


def _unwrapped(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return LENIENT.decode(text)
    return text
