"""What a batch of a take-over needs on top of its verdicts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from stream_dedup.engine.batch import Batch
from stream_dedup.engine.engine import Decision, Engine
from stream_dedup.engine.groups.summaries import names_under
from stream_dedup.engine.index.interface import Index
from stream_dedup.engine.index.records import KEY_MASK, id_hash
from stream_dedup.engine.verdict import Reason

_SCOPED = re.compile(r"(.*)@([0-9a-f]{16})", re.DOTALL)
_NO_SCOPE = id_hash(b"")


def parts_of(name: str) -> tuple[str, int]:
    """A summary's id, and its scope as `scope_hashes` has it."""
    scoped = _SCOPED.fullmatch(name)
    return (scoped[1], int(scoped[2], 16) ^ _NO_SCOPE) if scoped else (name, 0)


@dataclass
class Silence:
    """Amends one batch's decision.

    The decision's `ended` are those of `old_summaries` that the index does not carry on. Summaries
    that it makes in silence never come out, and so need no end.
    """

    engine: Engine
    index: Index
    batch: Batch
    old_summaries: Sequence[str]

    def __call__(self, decision: Decision) -> Decision:
        changes = self.engine.also_forget(decision.changes, self._edited_unseen(decision))
        return replace(decision, changes=changes, summaries=[], ended=self._not_carried())

    def _edited_unseen(self, decision: Decision) -> list[str]:
        """An edit that is not stored would leave the text before it in force."""
        batch = self.batch
        if batch.is_unshown is None:
            return []
        edits = np.flatnonzero(decision.verdicts.reasons == Reason.EDIT).tolist()
        last = {(batch.ids[row], batch.scopes and batch.scopes[row]): row for row in edits}
        return [id for (id, _), row in last.items() if batch.is_unshown[row]]

    def _not_carried(self) -> list[str]:
        if not (names := self.old_summaries):
            return []
        # An id without a scope may itself end as a scope does, so each name is read both ways.
        hashes = [id_hash(id) ^ scope for id, scope in map(parts_of, names)]
        keys = np.unique(np.array([*hashes, *map(id_hash, names)], np.uint64) & KEY_MASK)
        carried = names_under(keys, self.index, self.engine.ledger.floor)
        carried |= self.engine.with_summaries(names)
        return [name for name in names if name not in carried]
