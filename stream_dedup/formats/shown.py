"""Groups and messages, as the counts topic, the API, the page and the commands show them."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import asdict

from stream_dedup.engine.batch import LONGEST_ID, SCOPE_SEPARATOR
from stream_dedup.engine.groups.summaries import Member, Summary
from stream_dedup.engine.review.messages import Message, Post
from stream_dedup.engine.verdict import Verdict
from stream_dedup.formats.fields.scalars import spelled


def summary_shown(summary: Summary, scope_parts: int) -> dict[str, Any]:
    shown = {
        "id": summary.id,
        "scope": scope_shown(summary.scope, scope_parts),
        "copies": summary.copies,
        "authors": summary.authors,
        "first_time": summary.first_ms,
        "last_time": summary.last_ms,
    }
    return shown | membership(summary.messages, summary.members) if summary.messages else shown


def scope_shown(scope: bytes, parts: int) -> str | list[str | None] | None:
    """Its parts are cut to the length of an id, so that any topic takes a summary."""
    shown = [spelled(part)[:LONGEST_ID] or None for part in scope.split(SCOPE_SEPARATOR, parts - 1)]
    return shown if parts > 1 else shown[0]


def membership(messages: int, members: Sequence[Member]) -> dict[str, Any]:
    """`members` has the lead first. An author is cut to the length of an id."""
    listed = [{"id": each.id, "author": author_of(each)} for each in members]
    return {"messages": messages, "lead": members[0].id if members else None, "members": listed}


def author_of(member: Member) -> str | None:
    return spelled(member.author)[:LONGEST_ID] or None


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
