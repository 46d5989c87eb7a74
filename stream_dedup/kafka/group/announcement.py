"""What a worker tells its group: how much it has of each task. Other releases read it.

Kafka Streams puts this in a member's subscription, which librdkafka does not let a program fill.
So it ends the member's client id, and a worker that has news joins as a new member.
"""

import re
from enum import StrEnum
from typing import NamedTuple, Self


class Holding(StrEnum):
    ACTIVE = "A"  # it has claimed the task, or is about to
    WARM = "W"  # it has all of the changelog
    RESUMING = "R"  # it is catching up a copy that is RECENT
    RECENT = "r"  # on its disk, and warm when it was closed
    RESTORING = "S"
    LEFTOVER = "s"  # on its disk, of a task that has moved or a restore that was cut short
    NONE = "_"
    # As RESUMING and RESTORING, and it claims the task meanwhile, since nobody has it warm.
    CLAIMED_RESUMING = "Q"
    CLAIMED_RESTORING = "T"


CLAIMED = {Holding.RESUMING: Holding.CLAIMED_RESUMING, Holding.RESTORING: Holding.CLAIMED_RESTORING}
CLAIMS = frozenset([Holding.ACTIVE, *CLAIMED.values()])


_ENDING = re.compile(rf".*-([0-9a-f]{{12}})-(\d+)-x(\d+)-([{''.join(Holding)}]*)")


class Announcement(NamedTuple):
    worker: str  # drawn when the process starts
    serial: int  # a worker's highest counts
    replicas: int  # the highest of any worker counts, so that they all plan alike
    holdings: str  # a letter for each task, and none once it has stopped

    @classmethod
    def of(cls, client_id: str) -> Self | None:
        """None for a member of an earlier release."""
        found = _ENDING.fullmatch(client_id)
        return cls(found[1], int(found[2]), int(found[3]), found[4]) if found else None

    @property
    def ending(self) -> str:
        return f"-{self.worker}-{self.serial}-x{self.replicas}-{self.holdings}"
