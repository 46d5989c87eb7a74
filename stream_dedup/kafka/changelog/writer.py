"""Makes the changelog records of one partition during one term."""

from stream_dedup.kafka.changelog import records
from stream_dedup.kafka.changelog.commit import Commit, Delta, shortened


class Writer:
    def __init__(self, term: int) -> None:
        self.term = term
        self.last: Commit | None = None

    def write(self, commit: Commit) -> tuple[Commit | Delta, list[bytes]]:
        entry, self.last = shortened(commit, self.last), commit
        return entry, records.encode(entry, self.term)
