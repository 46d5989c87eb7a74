"""Reads the values that name a schema, with what the Schema Registry says of it."""

import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import repeat
from typing import TYPE_CHECKING

from stream_dedup.errors import InputError, SettingsError
from stream_dedup.formats.causes import needs_extra
from stream_dedup.formats.values.framing import SCHEMA_HEADER, Frame, Headers, SchemaId, frame_of

if TYPE_CHECKING:
    from stream_dedup.formats.values.registry.lookups import Lookups
    from stream_dedup.formats.values.registry.schemas import Answer, Schemas


class FrameReader:
    """Turns framed values into JSON, a batch at a time."""

    def __init__(self, registry_url: str | None) -> None:
        self._schemas = _connect(registry_url) if registry_url else None
        self._fetching: tuple[list[bytes | None], Lookups[Answer]] | None = None
        self._answers: dict[SchemaId, Answer] = {}  # the batch's own, which no cache can lose

    def fetch(
        self,
        values: list[bytes | None],
        headers: Sequence[Headers] | None,
        patience_s: float | None,
        read_at: float | None = None,
    ) -> bool:
        """Whether the registry has answered for all of them. Raises BrokerError if it fails."""
        if not self._schemas:
            return True
        if not self._fetching or self._fetching[0] is not values:
            read_at = time.monotonic() if read_at is None else read_at
            self._fetching = values, self._schemas.fetch(_schema_ids(values, headers), read_at)
        try:
            return self._fetching[1].wait(patience_s)
        except Exception:
            self._fetching = None  # so that another call is another try
            raise

    def begin(self, values: list[bytes | None], headers: Sequence[Headers]) -> None:
        """Blocks until `to_json` has what it needs for these."""
        self.fetch(values, headers, None)
        if self._fetching:
            self._answers, self._fetching = self._fetching[1].answers, None

    def to_json(self, frame: Frame) -> bytes:
        """Raises InputError if the record is at fault."""
        if not self._schemas:
            sign = "looks like" if frame.header_rest is None else f"is, by its {SCHEMA_HEADER}, in"
            raise InputError(
                f"the value {sign} Confluent's wire format (Avro, Protobuf or JSON Schema, "
                f"schema id {frame.schema_id}); give --schema-registry to decode it"
            )
        answer = self._answers.get(frame.schema_id) or self._schemas.latest(frame.schema_id)
        if isinstance(answer, str):
            raise InputError(f"schema id {frame.schema_id}: {answer}")
        return answer(frame)


def _schema_ids(values: list[bytes | None], headers: Sequence[Headers] | None) -> set[SchemaId]:
    # What starts like JSON nearly always is. For the rest of those, `to_json` asks by itself.
    suspects = [
        (value, own)
        for value, own in zip(values, headers or repeat(None), strict=False)
        if (value is not None and value[:2] != b'{"' if own else value and not value[0])
    ]
    ids = set()
    for value, own in suspects:
        with suppress(InputError):  # which decoding will report
            if frame := frame_of(value or b"", own):
                ids.add(frame.schema_id)
    return ids


def _connect(url: str) -> "Schemas":
    try:
        from stream_dedup.formats.values.registry.schemas import Schemas
    except ImportError:
        raise SettingsError(needs_extra("--schema-registry", "registry")) from None
    return Schemas(url)
