"""Groups rows under their originals, or in their stories."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

from stream_dedup.analysis.originals import Originals
from stream_dedup.engine.groups.summaries import MOST_MEMBERS
from stream_dedup.files.judged import InvalidRow, JudgedRow
from stream_dedup.settings.config import Config


@dataclass
class Cluster:
    rows: list[JudgedRow] = field(default_factory=list)  # in the order of the file
    # By id, and without those that were deleted or edited away. Nothing expires from a file.
    live: dict[str, JudgedRow] = field(default_factory=dict)

    @property
    def original(self) -> JudgedRow:
        return self.rows[0]

    @property
    def span_ms(self) -> tuple[int, int] | tuple[None, None]:
        times = [row.time_ms for row in self.rows if row.time_ms is not None]
        return (min(times), max(times)) if times else (None, None)

    @property
    def sources(self) -> Counter[str]:
        return Counter(row.author for row in self.live.values() if row.author)

    def members(self, config: Config) -> list[JudgedRow]:
        """As a summary has them: the lead, and then the earliest."""
        listed = [r for r in self.live.values() if config.keep_copies or not r.verdict.is_duplicate]
        preferred = (row for author in config.prefer for row in listed if row.author == author)
        if lead := next(preferred, None):
            listed = [lead, *(row for row in listed if row is not lead)]
        return listed[:MOST_MEMBERS]

    def has(self, id: str) -> bool:
        return any(row.id == id for row in self.rows)

    def elsewhere(self, id: str) -> list[JudgedRow]:
        """The rows with other ids, the most recent first: by time, and then by place."""
        others = [row for row in self.rows if row.id != id]
        return sorted(others, key=lambda row: (row.time_ms is not None, row.time_ms or 0))[::-1]


def cluster(
    rows: Iterable[JudgedRow | InvalidRow], config: Config
) -> tuple[list[Cluster], list[InvalidRow]]:
    """In the order of their first rows. Every valid row is in exactly one."""
    originals, invalid = Originals(config), []
    clusters: list[Cluster] = []
    named: dict[Hashable, Cluster] = {}  # the latest, since an id can open a story again
    homes: dict[str, dict[bytes, Cluster]] = defaultdict(dict)  # of each live id, by its scope
    written = defaultdict[str, set[str]](set)  # each author's ids
    for row in rows:
        if isinstance(row, InvalidRow):
            invalid.append(row)
            continue
        scope, first, story = originals.scope_of(row), originals.add(row) or row, row.verdict.story
        if (name := (scope, story) if story else id(first)) not in named or row.opens_story:
            clusters.append(Cluster())
            named[name] = clusters[-1]
        (home := named[name]).rows.append(row)
        if row.verdict.reason not in ("empty", "exempt"):
            if (former := homes[row.id].get(scope, home)) is not home:
                del former.live[row.id]
            home.live[row.id], homes[row.id][scope] = first if first.id == row.id else row, home
            if row.author:
                written[row.author].add(row.id)
        for _, whose, kind in row.deletions:
            ids = {"id": [whose], "all": homes, "author": written.get(whose, ())}[kind]
            for deleted in list(ids):
                for former in homes.pop(deleted, {}).values():
                    del former.live[deleted]
    return clusters, invalid
