"""A message that was looked up, as the API and `state` write it."""

from typing import Any

from msgspec.structs import asdict

from stream_dedup.engine.review.messages import Message, Post
from stream_dedup.engine.verdict import Verdict
from stream_dedup.formats.members import scope_shown

_ALWAYS = "id", "time", "status", "reason", "duplicate_of", "similarity"


def message_shown(message: Message, scope_parts: int, *, with_text: bool) -> dict[str, Any]:
    known, scope = asdict(message), message.scope
    shown = {
        "id": message.id,
        "time": message.time_ms,
        "scope": scope_shown(scope, scope_parts) if scope else None,
        "author": message.author,
        **{name: known[name] for name in Verdict.__struct_fields__},
    }
    shown = {name: value for name, value in shown.items() if value is not None or name in _ALWAYS}
    return shown | explanation(message, with_text=with_text)


def explanation(message: Message, *, with_text: bool) -> dict[str, Any]:
    shown = text_of(message, with_text=with_text)
    if original := message.original:
        named = {"id": original.id, "time": original.time_ms}
        shown["original"] = named | text_of(original, with_text=with_text)
    if with_text and message.differences is not None and message.marks:
        shown["differences"] = [each._asdict() for each in message.differences]
        shown["marks"] = dict(zip(("old", "new"), message.marks, strict=True))
    return shown


def post_shown(post: Post, *, with_text: bool) -> dict[str, Any]:
    named = {"id": post.id, "time": post.time_ms, "author": post.author}
    return named | text_of(post, with_text=with_text)


def text_of(post: Post, *, with_text: bool) -> dict[str, Any]:
    return {"text": post.text} if with_text and post.text is not None else {}
