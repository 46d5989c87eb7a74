"""What the engine says of a message."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from itertools import chain
from typing import Literal, Self

import msgspec
import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray


class Reason(IntEnum):
    """Mirrored in native/verify.h. Those from EXACT on are duplicates, the strongest first."""

    NEW = 0
    EMPTY = 1
    EDIT = 2
    CHANGED = 3
    EXACT = 4
    NEAR = 5
    CONTAINED = 6
    WRAPPED = 7
    LINK = 8

    @property
    def status(self) -> Literal["unique", "duplicate"]:
        return "duplicate" if self >= Reason.EXACT else "unique"


class Verdict(msgspec.Struct, frozen=True, gc=False):
    """`duplicate_of` and `similarity` are None for a unique message.

    `similar_to` names the original that a `changed` message resembles.
    """

    status: Literal["unique", "duplicate"]
    reason: str
    duplicate_of: str | None = None
    similarity: float | None = None
    similar_to: str | None = None

    @property
    def is_duplicate(self) -> bool:
        return self.status == "duplicate"


class JsonVerdict(msgspec.Struct, omit_defaults=True, gc=False):
    """A verdict as msgspec should write it, with the fields of Verdict in their order.

    Those without a default are always written. The others appear only where they apply.
    """

    status: str
    reason: str
    duplicate_of: str | None
    similarity: float | None
    similar_to: str | None = None

    @classmethod
    def of(cls, verdict: Verdict) -> Self:
        return cls(*astuple(verdict))


_NAMES = [reason.name.lower() for reason in Reason]
UNIQUE = [Verdict("unique", name) for name in _NAMES]  # by Reason


@dataclass
class Verdicts:
    """A batch's verdicts in columns, so that unique messages cost no Python objects."""

    reasons: NDArray[np.uint8]
    # The next three have an item for each duplicate, in order.
    duplicate_rows: NDArray[np.intp]
    duplicate_of: list[str]
    similarities: NDArray[np.float64]
    candidates_checked: int = 0
    similar_to: dict[int, str] = field(default_factory=dict)  # by row, for the changed ones

    def duplicates(self) -> Iterator[tuple[int, Verdict]]:
        rows = self.duplicate_rows
        columns = rows.tolist(), self.reasons[rows].tolist(), self.similarities.tolist()
        for row, reason, similarity, original in zip(*columns, self.duplicate_of, strict=True):
            yield row, Verdict("duplicate", _NAMES[reason], original, similarity)

    def similar(self) -> Iterator[tuple[int, Verdict]]:
        """The unique messages that name an original."""
        for row, original in self.similar_to.items():
            yield row, Verdict("unique", _NAMES[self.reasons[row]], similar_to=original)

    def to_list(self) -> list[Verdict]:
        verdicts = [UNIQUE[reason] for reason in self.reasons.tolist()]
        for row, verdict in chain(self.duplicates(), self.similar()):
            verdicts[row] = verdict
        return verdicts
