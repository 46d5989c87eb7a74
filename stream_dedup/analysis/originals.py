"""Finds the row that a verdict's `duplicate_of` names."""

from collections import defaultdict

from stream_dedup.analysis.overlap import resemblances
from stream_dedup.engine.records import KEY_CAP
from stream_dedup.errors import InputError
from stream_dedup.files.judged import JudgedRow
from stream_dedup.formats.causes import quoted
from stream_dedup.formats.scalars import as_scope
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.sketcher import Sketcher

_VERSIONS_WEIGHED = 4 * KEY_CAP  # keeps a file that has one id on every row linear


class Originals:
    """Rows must have the scope's field among their extras."""

    def __init__(self, config: Config) -> None:
        self._scope_field = config.scope_field
        self._features = Sketcher(resolve(config)[0]).features
        self._versions: dict[tuple[bytes, str], list[JudgedRow]] = defaultdict(list)

    def scope_of(self, row: JudgedRow) -> bytes:
        return group_of(row, self._scope_field) if self._scope_field else b""

    def add(self, row: JudgedRow) -> JudgedRow | None:
        """Takes rows in order. Returns a duplicate's original."""
        name = row.verdict.duplicate_of
        if name is None:
            if row.verdict.reason != "empty":
                self._versions[self.scope_of(row), row.id].append(row)
            return None
        # An id that was edited names several originals. The closest, and then the latest, is it.
        versions = self._versions[self.scope_of(row), name][: -_VERSIONS_WEIGHED - 1 : -1]
        if len(versions) == 1:
            return versions[0]
        measured = resemblances(self._features, [(each.content, row.content) for each in versions])
        return versions[measured.index(max(measured))]


def group_of(row: JudgedRow, path: str) -> bytes:
    """A scope or a label. It is empty where the row has none."""
    try:
        return as_scope(row.extras[path])
    except InputError as error:
        raise InputError(f"{row.file}: line {row.line}: field {quoted(path)}: {error}") from None
