"""A group and its members, as the counts topic, `clusters`, the API and the page show them."""

from collections.abc import Sequence
from typing import Any

from stream_dedup.engine.batch import LONGEST_ID, SCOPE_SEPARATOR
from stream_dedup.engine.groups.summaries import Member, Summary
from stream_dedup.formats.scalars import spelled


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
