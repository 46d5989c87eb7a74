"""Compares the demo's verdicts with the feed's answers."""

from collections import Counter
from collections.abc import Collection

from rich.console import Console
from rich.table import Table
from rich.text import Text

from stream_dedup.demo.edits import EDITS, UPDATES
from stream_dedup.demo.feed import FIRST_REPORT, RETOLD, Post
from stream_dedup.engine.verdict import Verdict

_TEXTS_KEPT = 2000  # the samples come from the start of the feed
_LABELS: dict[str | None, str] = {
    None: "new post",
    **{edit: f"repost: {edit}" for edit in EDITS},
    **{edit: f"update: {edit}" for edit in UPDATES},
    RETOLD: "retelling",
}


class Summary:
    def __init__(self) -> None:
        self._posts = Counter[str | None]()  # by edit; None is a new post
        self._flagged = Counter[str | None]()
        self._changed = Counter[str | None]()
        self._texts: dict[str | None, str] = {}
        self._stories: dict[str | None, str | None] = {}  # of the events' first reports
        self._grouped = Counter[str | None]()
        self._samples: dict[str, tuple[Post, Verdict]] = {}

    def add(self, post: Post, verdict: Verdict) -> None:
        self._posts[post.edit] += 1
        self._flagged[post.edit] += verdict.is_duplicate
        self._changed[post.edit] += verdict.reason == "changed"
        if post.id.endswith(FIRST_REPORT):
            self._stories[post.id] = verdict.story
            if len(self._stories) > _TEXTS_KEPT:
                del self._stories[next(iter(self._stories))]
        self._grouped[post.edit] += verdict.story == self._stories.get(post.original, "")
        if len(self._texts) < _TEXTS_KEPT:
            self._texts[post.id] = post.text
        if (verdict.duplicate_of or verdict.similar_to) in self._texts:
            self._samples.setdefault(verdict.reason, (post, verdict))

    def print(self, console: Console) -> None:
        for post, verdict in self._samples.values():
            self._print_sample(console, post, verdict)
        console.print()
        console.print(self._table())

        def share(counts: Counter[str | None], edits: Collection[str | None]) -> str:
            part, whole = (sum(each[edit] for edit in edits) for each in (counts, self._posts))
            return f"{part:,} of {whole:,}"

        console.print(
            f"\n{self._posts.total():,} messages: {share(self._flagged, EDITS)} reposts caught, "
            f"{share(self._flagged, [None])} new posts wrongly flagged, "
            f"{share(self._changed, UPDATES)} updates let through as changed.",
            highlight=False,
            soft_wrap=True,
        )
        if self._posts[RETOLD]:
            joined = share(self._grouped, [RETOLD])
            console.print(f"{joined} retellings joined the story of their event.", highlight=False)

    def _print_sample(self, console: Console, post: Post, verdict: Verdict) -> None:
        original = verdict.duplicate_of or verdict.similar_to
        if verdict.is_duplicate:
            status, detail = ("duplicate  ", "yellow"), f"similarity {verdict.similarity}"
        else:
            status, detail = ("unique     ", "green"), f"similar to {original}"
        console.print()
        console.print(Text.assemble(("unique     ", "green"), f"id {original}"))
        console.print(Text("  " + self._texts[original]), soft_wrap=True)
        console.print(Text.assemble(status, f"id {post.id}: {verdict.reason}, {detail}"))
        console.print(Text("  " + post.text), soft_wrap=True)

    def _table(self) -> Table:
        table = Table("In the feed", box=None, pad_edge=False)
        for header in ("Posts", "Tagged duplicate", "Let through as changed"):
            table.add_column(header, justify="right")
        for edit, label in _LABELS.items():
            counts = self._posts[edit], self._flagged[edit], self._changed[edit]
            if counts[0] or edit != RETOLD:
                table.add_row(label, *(f"{count:,}" for count in counts))
        return table
