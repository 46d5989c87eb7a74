"""The beginnings of the newest originals, for --show-text. They stay in RAM, and are bounded."""

from itertools import chain, compress
from operator import itemgetter

import numpy as np

from stream_dedup.engine.batch import Batch, Content
from stream_dedup.engine.verdict import Reason, Verdicts

LONGEST_TEXT = 4096  # characters; the longest post that Telegram allows
_GENERATION_BYTES = 8 * 10**6
_ENTRY_BYTES = 50  # a dict's share

_STORED = (Reason.NEW, Reason.EDIT, Reason.CHANGED)
_beginning = itemgetter(slice(LONGEST_TEXT + 1))  # the one more shows that a text goes on


class RecentTexts:
    """Two generations, the older dropped whole, so that no message costs a step of Python."""

    def __init__(self, generation_bytes: int = _GENERATION_BYTES) -> None:
        self._generation_bytes = generation_bytes
        self._newer: dict[str, str] = {}
        self._older: dict[str, str] = {}
        self._bytes = 0

    def add(self, batch: Batch, verdicts: Verdicts) -> None:
        is_original = np.isin(verdicts.reasons, _STORED).tolist()
        ids = list(compress(batch.ids, is_original))
        texts = list(map(_beginning, map(str, compress(batch.contents, is_original))))
        added = sum(map(str.__sizeof__, chain(ids, texts))) + _ENTRY_BYTES * len(ids)
        if self._bytes + added > self._generation_bytes:
            self._older, self._newer, self._bytes = self._newer, {}, 0
        self._newer.update(zip(ids, texts, strict=True))
        self._bytes += added

    def get(self, id: str) -> str | None:
        text = self._newer.get(id, self._older.get(id))
        return None if text is None else shortened(text)


def shortened(content: Content, longest: int = LONGEST_TEXT) -> str:
    text = str(content)
    return text if len(text) <= longest else text[:longest] + " […]"
