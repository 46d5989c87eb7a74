"""The members of a group, as the counts topic, `clusters` and the page show them."""

from collections.abc import Sequence
from typing import Any

from stream_dedup.engine.batch import LONGEST_ID
from stream_dedup.engine.groups.summaries import Member
from stream_dedup.formats.scalars import spelled


def membership(messages: int, members: Sequence[Member]) -> dict[str, Any]:
    """`members` has the lead first. An author is cut to the length of an id."""
    listed = [{"id": each.id, "author": author_of(each)} for each in members]
    return {"messages": messages, "lead": members[0].id if members else None, "members": listed}


def author_of(member: Member) -> str | None:
    return spelled(member.author)[:LONGEST_ID] or None
