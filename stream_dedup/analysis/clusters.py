"""Groups rows under their originals."""

from collections.abc import Iterable
from dataclasses import dataclass

from stream_dedup.analysis.originals import Originals
from stream_dedup.files.judged import InvalidRow, JudgedRow
from stream_dedup.settings.config import Config


@dataclass
class Cluster:
    rows: list[JudgedRow]  # the original, and then its duplicates in the order of the file

    @property
    def original(self) -> JudgedRow:
        return self.rows[0]

    @property
    def span_ms(self) -> tuple[int, int] | tuple[None, None]:
        times = [row.time_ms for row in self.rows if row.time_ms is not None]
        return (min(times), max(times)) if times else (None, None)

    def has(self, id: str) -> bool:
        return any(row.id == id for row in self.rows)

    def elsewhere(self, id: str) -> list[JudgedRow]:
        """The rows with other ids, the most recent first: by time, and then by place."""
        others = [row for row in self.rows if row.id != id]
        return sorted(others, key=lambda row: (row.time_ms is not None, row.time_ms or 0))[::-1]


def cluster(
    rows: Iterable[JudgedRow | InvalidRow], config: Config
) -> tuple[list[Cluster], list[InvalidRow]]:
    """In the order of their originals. Every valid row is in exactly one."""
    originals, invalid = Originals(config), []
    clusters: dict[int, Cluster] = {}
    for row in rows:
        if isinstance(row, InvalidRow):
            invalid.append(row)
        elif original := originals.add(row):
            clusters[id(original)].rows.append(row)
        else:
            clusters[id(row)] = Cluster([row])
    return list(clusters.values()), invalid
