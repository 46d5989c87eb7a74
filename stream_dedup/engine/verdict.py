"""What the engine says of a message."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import chain
from typing import Any, Literal, Self

import msgspec
import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray


class Reason(IntEnum):
    """Persisted, and mirrored in native/judge/verify.h.

    Those from CHANGED on name an original. Those from EXACT on are duplicates, the strongest first.
    """

    NEW = 0
    EMPTY = 1
    EXEMPT = 2
    EDIT = 3
    RELEASED = 4
    CHANGED = 5
    ALLOWED = 6
    EXACT = 7
    NEAR = 8
    CONTAINED = 9
    WRAPPED = 10
    LINK = 11
    KNOWN = 12  # engine/known.py gives it, and the compiled judge never does

    @property
    def status(self) -> Literal["unique", "duplicate"]:
        return "duplicate" if self >= Reason.EXACT else "unique"


class Verdict(msgspec.Struct, frozen=True, gc=False):
    """`duplicate_of` and `similarity` are None for a unique message.

    `similar_to` names the original of a `changed` or `allowed` message. Under `count`, `copy` says
    which of its original's copies a duplicate is, from 1. Under `stories`, `story` is the id of
    the first message of its story.
    """

    status: Literal["unique", "duplicate"]
    reason: str
    duplicate_of: str | None = None
    similarity: float | None = None
    similar_to: str | None = None
    copy: int | None = None
    story: str | None = None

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
    copy: int | None = None
    story: str | None = None

    @classmethod
    def of(cls, verdict: Verdict) -> Self:
        return cls(*astuple(verdict))


_NAMES = [reason.name.lower() for reason in Reason]
_NAMED = np.array(_NAMES, object)
_STATUSES = np.array([reason.status for reason in Reason], object)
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
    similar_to: dict[int, str] = field(default_factory=dict)  # by row, for changed and allowed
    copy_numbers: NDArray[np.int64] | None = None  # for each duplicate, if wanted; 0 is none
    stories: list[str | None] | None = None  # for each row, if wanted
    opening_rows: frozenset[int] = frozenset()  # those that are the first of their stories

    @classmethod
    def none(cls) -> Self:
        return cls(np.empty(0, np.uint8), np.empty(0, np.intp), [], np.empty(0))

    def with_known(self, known: "Verdicts") -> "Verdicts":
        """Takes in the duplicates of `known`, which are empty here."""
        reasons = self.reasons.copy()
        reasons[known.duplicate_rows] = Reason.KNOWN
        rows = np.append(self.duplicate_rows, known.duplicate_rows)
        order, ids, numbers = rows.argsort(), self.duplicate_of + known.duplicate_of, None
        if self.copy_numbers is not None:
            numbers = np.pad(self.copy_numbers, (0, len(known.duplicate_of)))[order]
        return replace(
            self,
            reasons=reasons,
            duplicate_rows=rows[order],
            duplicate_of=list(map(ids.__getitem__, order.tolist())),
            similarities=np.append(self.similarities, known.similarities)[order],
            copy_numbers=numbers,
        )

    def duplicate_fields(self) -> list[list[Any]]:
        """A column for each field of the duplicates' verdicts, up to the last that they have."""
        count = len(self.duplicate_rows)
        reasons = _NAMED[self.reasons[self.duplicate_rows]].tolist()
        fields = [["duplicate"] * count, reasons, self.duplicate_of, self.similarities.tolist()]
        if self.copy_numbers is None:
            return fields
        return [*fields, [None] * count, [number or None for number in self.copy_numbers.tolist()]]

    def fields(self) -> list[list[Any]]:
        """A column for each field of every row's verdict."""
        columns = np.full((len(Verdict.__struct_fields__), len(self.reasons)), None, object)
        of_duplicates = self.duplicate_fields()
        for column, values in zip(columns[2:], of_duplicates[2:], strict=False):
            column[self.duplicate_rows] = values
        columns[0], columns[1] = _STATUSES[self.reasons], _NAMED[self.reasons]
        columns[4, list(self.similar_to)] = list(self.similar_to.values())
        return [*columns[:-1].tolist(), self.stories or columns[-1].tolist()]

    def similar(self) -> Iterator[tuple[int, Verdict]]:
        """The unique messages that name an original, without their stories."""
        for row, original in self.similar_to.items():
            yield row, Verdict("unique", _NAMES[self.reasons[row]], similar_to=original)

    def to_list(self) -> list[Verdict]:
        if self.stories:
            return list(map(Verdict, *self.fields()))
        verdicts = [UNIQUE[reason] for reason in self.reasons.tolist()]
        duplicates = map(Verdict, *self.duplicate_fields())
        rows = zip(self.duplicate_rows.tolist(), duplicates, strict=True)
        for row, verdict in chain(rows, self.similar()):
            verdicts[row] = verdict
        return verdicts
