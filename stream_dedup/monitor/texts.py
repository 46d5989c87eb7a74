"""Gives the page's rows their texts, which come from the index each time that the page asks."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from stream_dedup.engine.batch import Content
from stream_dedup.monitor.api.index import Texts
from stream_dedup.monitor.excerpts import LONGEST_COMPARED, excerpt, shortened

LONGEST_TEXT = 4096  # characters; the longest post that Telegram allows
# Comparing holds the GIL, and long articles would take it from the loop for good.
_SHARE_OF_TIME, _MOST_SAVED_S = 0.05, 0.5

Name = tuple[str, bytes]  # an id, and its scope


@dataclass
class Row:
    """A row of a list. All that it holds of any text is in `content` and `compared`."""

    shown: dict[str, Any]
    names: list[Name]  # the first of these that has a text gives the row's
    original: Name | None = None
    content: Content = None  # of a message that the index does not have
    compared: tuple[int, dict[str, Any]] | None = None  # with the hash of the two texts

    def erased(self) -> "Row":
        shown = self.shown | {"sources": []} if "sources" in self.shown else self.shown
        return Row(shown, self.names, self.original)


class Filler:
    """For one thread at a time. Without `texts`, no row gets any."""

    def __init__(self, texts: Texts | None) -> None:
        self._texts = texts
        self._saved_s, self._filled_at = _MOST_SAVED_S, time.monotonic()

    def filled(self, lists: Mapping[str, list[Row]]) -> dict[str, Any]:
        """May block."""
        before, self._filled_at = self._filled_at, time.monotonic()
        earned_s = _SHARE_OF_TIME * (self._filled_at - before)
        self._saved_s = min(self._saved_s + earned_s, _MOST_SAVED_S)
        rows = [row for each in lists.values() for row in each]
        names = {name for row in rows for name in (*row.names, row.original) if name}
        found = self._texts.texts(names) if self._texts is not None and names else {}
        return {
            title: [row.shown | self._texts_of(row, found) for row in each]
            for title, each in lists.items()
        }

    def _texts_of(self, row: Row, found: Mapping[Name, str]) -> dict[str, Any]:
        text = next(filter(None, map(found.get, row.names)), row.content)
        if "original" not in row.shown:
            return {"text": text and shortened(text, LONGEST_TEXT)}
        original = found.get(row.original) if row.original else None
        if not (original and isinstance(text, str)):
            row.compared = None
            return self._beginnings(original, text)
        if not row.compared or row.compared[0] != hash((original, text)):
            if self._saved_s <= 0:
                return self._beginnings(original, text) | {"is_uncompared": True}
            started_s = time.thread_time()
            row.compared = hash((original, text)), self._marked(original, text)
            self._saved_s -= time.thread_time() - started_s
        return row.compared[1]

    def _marked(self, original: str, text: str) -> dict[str, Any]:
        if self._texts is None or not (compared := self._texts.compare(original, text)):
            return self._beginnings(original, text)
        old, old_marks = excerpt(original, compared.old_marks)
        new, new_marks = excerpt(compared.text, compared.new_marks)
        return {"original_text": old, "text": new, "marks": {"old": old_marks, "new": new_marks}}

    def _beginnings(self, original: str | None, text: Content) -> dict[str, Any]:
        if isinstance(text, str) and self._texts is not None:
            start = text[: 2 * LONGEST_COMPARED]
            masked = self._texts.compare(start, start)  # the quick way to mask it
            text = masked.text if masked else None
        return {
            "original_text": original and shortened(original, LONGEST_COMPARED),
            "text": None if text is None else shortened(str(text), LONGEST_COMPARED),
        }
