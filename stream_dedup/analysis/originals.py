"""Finds the row that a verdict's `duplicate_of` names."""

from stream_dedup.engine.batch import SCOPE_SEPARATOR
from stream_dedup.errors import InputError
from stream_dedup.files.judged import JudgedRow
from stream_dedup.formats.causes import quoted
from stream_dedup.formats.fields.scalars import as_scope
from stream_dedup.settings.config import Config


class Originals:
    """Rows must have the scope's fields among their extras."""

    def __init__(self, config: Config) -> None:
        self._scope_fields = config.scope_fields
        self._latest: dict[tuple[bytes, str], JudgedRow] = {}

    def scope_of(self, row: JudgedRow) -> bytes:
        return SCOPE_SEPARATOR.join(group_of(row, path) for path in self._scope_fields)

    def add(self, row: JudgedRow) -> JudgedRow | None:
        """Takes rows in order. Returns a duplicate's original."""
        if row.verdict.duplicate_of is not None:
            return self._latest[self.scope_of(row), row.verdict.duplicate_of]
        if row.verdict.reason not in ("empty", "exempt"):
            self._latest[self.scope_of(row), row.id] = row  # an id stands for its latest text
        return None


def group_of(row: JudgedRow, path: str) -> bytes:
    """A scope or a label. It is empty where the row has none."""
    try:
        return as_scope(row.extras[path])
    except InputError as error:
        raise InputError(f"{row.file}: line {row.line}: field {quoted(path)}: {error}") from None
