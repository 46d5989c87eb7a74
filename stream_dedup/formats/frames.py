"""Confluent's wire format: a zero byte, a schema's id, and a payload."""

import time
from typing import TYPE_CHECKING

from stream_dedup.errors import InputError, SettingsError
from stream_dedup.formats.limits import LARGEST_MESSAGE

if TYPE_CHECKING:
    from stream_dedup.formats.lookups import Lookups
    from stream_dedup.formats.schemas import Answer, Schemas

_HEAD_SIZE = 5


def is_framed(value: bytes) -> bool:
    return _HEAD_SIZE <= len(value) <= LARGEST_MESSAGE and value[0] == 0


class FrameReader:
    """Turns framed values into JSON, a batch at a time."""

    def __init__(self, registry_url: str | None) -> None:
        self._schemas = _connect(registry_url) if registry_url else None
        self._fetching: tuple[list[bytes | None], Lookups[Answer]] | None = None
        self._answers: dict[int, Answer] = {}  # the batch's own, which no cache can lose

    def fetch(
        self, values: list[bytes | None], patience_s: float | None, read_at: float | None = None
    ) -> bool:
        """Whether the registry has answered for all of them. Raises BrokerError if it fails."""
        if not self._schemas:
            return True
        if not self._fetching or self._fetching[0] is not values:
            read_at = time.monotonic() if read_at is None else read_at
            ids = {_schema_id(each) for each in values if each and not each[0] and is_framed(each)}
            self._fetching = values, self._schemas.fetch(ids, read_at)
        try:
            return self._fetching[1].wait(patience_s)
        except Exception:
            self._fetching = None  # so that another call is another try
            raise

    def begin(self, values: list[bytes | None]) -> None:
        """Blocks until `to_json` has what it needs for these."""
        self.fetch(values, None)
        if self._fetching:
            self._answers, self._fetching = self._fetching[1].answers, None

    def to_json(self, value: bytes) -> bytes:
        """Raises InputError if the record is at fault."""
        schema_id = _schema_id(value)
        if not self._schemas:
            raise InputError(
                f"the value looks like Confluent's wire format (Avro or JSON Schema, schema id "
                f"{schema_id}); give --schema-registry to decode it"
            )
        answer = self._answers.get(schema_id) or self._schemas.latest(schema_id)
        if isinstance(answer, str):
            raise InputError(f"schema id {schema_id}: {answer}")
        return answer(value[_HEAD_SIZE:])


def _schema_id(value: bytes) -> int:
    return int.from_bytes(value[1:_HEAD_SIZE])


def _connect(url: str) -> "Schemas":
    try:
        from stream_dedup.formats.schemas import Schemas
    except ImportError:
        raise SettingsError(
            "--schema-registry needs an extra: in the checkout, pip install '.[registry]'"
        ) from None
    return Schemas(url)
