"""Adds a verdict to Kafka Connect's envelope, which may have nothing beside `schema` and `payload`.

Its converter drops each member of the payload that the schema lacks, so both gain the verdict.
"""

import re
from functools import lru_cache
from typing import Any

from stream_dedup.formats.json.large import Lazy
from stream_dedup.formats.json.splicing import MEMBER, encode, members_of, unclosed, with_member

# An earlier verdict may stand beside the two.
_START = re.compile(rb'\s*\{\s*"(?:schema|payload|dedup)"')
_NULL, _STRUCT, _STRING = b"null", b'"struct"', b'"string"'
_TYPE = re.compile(rb'"(?:int(?:8|16|32|64)|float|double|boolean|string|bytes|array|map|struct)"')
_VERDICT_TYPES = {
    "status": "string",
    "reason": "string",
    "duplicate_of": "string",
    "similarity": "double",
    "similar_to": "string",
    "copy": "int64",
}
_LARGEST_KEPT_SCHEMA = 2**16  # bytes

may_be_envelope = _START.match


def in_envelope(document: bytes, verdict: Any, *, has_stories: bool) -> bytes | None:
    """A valid JSON object with the verdict in its payload, or None if it is no envelope."""
    parts = {}
    for name, written in members_of(document).items():
        if name in ("schema", "payload"):
            parts[name] = bytes(written)
        elif name != MEMBER:
            return None
    if len(parts) < 2:
        return None
    schema, payload = parts["schema"], parts["payload"]
    if schema == _NULL:
        holder = {b"{": None, b'"': b"text"}.get(payload[:1], b"value")
    else:
        extend = _extended if len(schema) > _LARGEST_KEPT_SCHEMA else _extended_once
        if not (extended := extend(schema, has_stories)):
            return None
        schema, holder = extended
    if payload != _NULL:  # which a sink takes for a deletion, as it does a tombstone
        if holder:
            payload = b'{"%s":%s}' % (holder, payload)
        elif payload[:1] != b"{":
            return None
        payload = with_member(payload, verdict)
    return b'{"schema":%s,"payload":%s}' % (schema, payload)


def _verdict_field(has_stories: bool) -> bytes:
    """The same for every verdict, so that a sink sees one schema.

    A sink's table can gain only a column that is optional.
    """
    types = _VERDICT_TYPES | ({"story": "string"} if has_stories else {})
    fields = [{"type": kind, "optional": True, "field": name} for name, kind in types.items()]
    struct = {"type": "struct", "fields": fields, "optional": True}
    return encode(struct | {"name": "stream_dedup.Verdict", "field": MEMBER})


def _extended(schema: bytes, has_stories: bool) -> tuple[bytes, bytes | None] | None:
    """A struct's schema with the verdict, and the field that holds a payload that was no struct."""
    members = _members(schema)
    kind, fields = members.get("type", b""), members.get("fields", b"")
    if not _TYPE.fullmatch(kind) or (kind == _STRUCT and fields[:1] != b"["):
        return None
    holder = None
    if kind == _STRUCT:
        own = map(bytes, Lazy.of(fields).parts())
        kept = [each for each in own if _members(each).get("field") != encode(MEMBER)]
    else:
        holder = b"text" if kind == _STRING else b"value"
        kept = [_object(members | {"field": b'"%s"' % holder})]
        members = {"type": _STRUCT, "optional": b"true"}
    kept.append(_verdict_field(has_stories))
    return _object(members | {"fields": b"[%s]" % b",".join(kept)}), holder


_extended_once = lru_cache(64)(_extended)  # each record of a topic repeats its schema


def _members(value: bytes) -> dict[str, bytes]:
    members = members_of(value).items() if value[:1] == b"{" else ()
    return {name: bytes(written) for name, written in members}


def _object(members: dict[str, bytes]) -> bytes:
    return b"".join(unclosed(members.items())) + b"}"
