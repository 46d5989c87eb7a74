"""Compares the demo's verdicts with the feed's answers."""

from collections import Counter

from rich.console import Console
from rich.table import Table
from rich.text import Text

from stream_dedup.demo.feed import EDITS, Post
from stream_dedup.engine.verdict import Verdict

_TEXTS_KEPT = 2000  # the samples come from the start of the feed


class Summary:
    def __init__(self) -> None:
        self._posts = Counter[str | None]()  # by edit; None is a new post
        self._flagged = Counter[str | None]()
        self._texts: dict[str | None, str] = {}
        self._samples: dict[str, tuple[Post, Verdict]] = {}

    def add(self, post: Post, verdict: Verdict) -> None:
        self._posts[post.edit] += 1
        self._flagged[post.edit] += verdict.is_duplicate
        if len(self._texts) < _TEXTS_KEPT:
            self._texts[post.id] = post.text
        if verdict.duplicate_of in self._texts:
            self._samples.setdefault(verdict.reason, (post, verdict))

    def print(self, console: Console) -> None:
        for post, verdict in self._samples.values():
            console.print()
            console.print(Text.assemble(("unique     ", "green"), f"id {verdict.duplicate_of}"))
            console.print(Text("  " + self._texts[verdict.duplicate_of]), soft_wrap=True)
            why = f"id {post.id}: {verdict.reason}, similarity {verdict.similarity}"
            console.print(Text.assemble(("duplicate  ", "yellow"), why))
            console.print(Text("  " + post.text), soft_wrap=True)

        table = Table("In the feed", box=None, pad_edge=False)
        table.add_column("Posts", justify="right")
        table.add_column("Tagged duplicate", justify="right")
        for edit in (None, *EDITS):
            label = f"repost: {edit}" if edit else "new post"
            table.add_row(label, f"{self._posts[edit]:,}", f"{self._flagged[edit]:,}")
        console.print()
        console.print(table)

        new, hidden = self._posts[None], self._flagged[None]
        reposts, caught = self._posts.total() - new, self._flagged.total() - hidden
        console.print(
            f"\n{self._posts.total():,} messages: {caught:,} of {reposts:,} reposts caught, "
            f"{hidden:,} of {new:,} new posts wrongly flagged.",
            highlight=False,
            soft_wrap=True,
        )
