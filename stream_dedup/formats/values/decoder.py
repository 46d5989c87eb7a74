"""Reads Kafka records' values: JSON, plain text, a feed's entry, or Confluent's wire format."""

import logging
import re
import time
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from stream_dedup.engine.batch import Batch, Deletion
from stream_dedup.engine.verdict import JsonVerdict, Verdict
from stream_dedup.errors import InputError, SettingsError
from stream_dedup.formats import rss
from stream_dedup.formats.causes import LARGEST_MESSAGE, NOT_UTF8, TOO_LARGE, needs_extra
from stream_dedup.formats.fields.conditions import EMPTY
from stream_dedup.formats.fields.extract import Extractor
from stream_dedup.formats.fields.paths import HEADER, KEY, VALUE, is_record_part
from stream_dedup.formats.json.documents import (
    BYTE_ORDER_MARK,
    Columns,
    DocumentDecoder,
    blanked,
)
from stream_dedup.formats.json.splicing import encode, with_member
from stream_dedup.formats.values.connect import in_envelope, may_be_envelope
from stream_dedup.formats.values.framing import (
    Headers,
    Part,
    SchemaKey,
    frame_of,
    schema_header,
    schemas_in,
)
from stream_dedup.formats.values.keys import id_in_key
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.registry import registry_properties
from stream_dedup.sketch.columns import ByteColumn, are_filled

if TYPE_CHECKING:
    from stream_dedup.formats.values.registry.schemas import Schemas

__all__ = ["Headers", "ValueDecoder"]

log = logging.getLogger(__name__)

Values = Sequence[bytes | None]
Parsed = tuple[Columns, Sequence[bytes], dict[int, str]]  # with each value as JSON, and the causes

# Real texts have stray control characters, but start with none besides white space and escape.
_BINARY_START = re.compile(rb"\s*+[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_BINARY = "Avro and Protobuf need a schema id from the producer, and --schema-registry"


class ValueDecoder:
    """Raises SettingsError if a field path or the registry's settings cannot work.

    A record's topic names its subject in the registry. A registry that fails raises BrokerError.
    """

    def __init__(self, fields: Fields, config: Config, label: str | None = None) -> None:
        self._extractor, self._has_stories = Extractor(fields, config, label), config.stories
        keys = {key for path in self._extractor.paths for key in path.keys}
        self._record_parts = set(filter(is_record_part, keys))
        self._json = DocumentDecoder(sorted(keys - self._record_parts))
        self._takes_any_bytes = VALUE in config.feature_fields
        named = fields.names_text_field or any(p != "text" for p in config.feature_fields)
        self._format = "json" if named and fields.value_format == "auto" else fields.value_format
        self._reads_rss = fields.feed == "rss"
        self._reads_keys, self._has_warned = EMPTY in keys, False
        self._schemas = _connect(each) if (each := registry_properties(fields)) else None

    def fetch_schemas(
        self,
        values: Values,
        patience_s: float,
        read_at: float | None = None,
        headers: Sequence[Headers] = (),
        topics: Sequence[str] = (),
        keys: Values = (),
    ) -> bool:
        """Whether `decode` of this very list would now run without asking the registry.

        Asks in the background, and waits at most `patience_s`. Call it again with the same list,
        unchanged: another list ends this one's lookups. `read_at` is a `time.monotonic()` by which
        all the values had been read. An id that has been denied since is not asked for again.
        """
        wanted = self._wanted(values, keys, headers, topics)
        read_at = time.monotonic() if read_at is None else read_at
        return not self._schemas or self._schemas.fetch(values, wanted, patience_s, read_at)

    def decode(
        self, values: Values, keys: Values, headers: Sequence[Headers], topics: Sequence[str] = ()
    ) -> Batch:
        """A bad record gets a cause in `errors`. Blocks for schemas that are yet to be fetched."""
        decoded = self._extractor.extract(*self._columns(values, keys, headers, topics))
        named = (self._named(each, keys, headers, topics) for each in decoded.deletions)
        decoded.deletions = list(filter(None, named))
        return decoded

    def unused_paths(
        self, values: Values, keys: Values, headers: Sequence[Headers], topics: Sequence[str] = ()
    ) -> list[tuple[str, str]]:
        """Each flag of the policy, with its path, where none of these records has a value."""
        return self._extractor.unused_paths(self._columns(values, keys, headers, topics)[0])

    def document(self, data: bytes, headers: Headers, topic: str, part: Part = "value") -> bytes:
        """A record's value or key as JSON, which is yet to be checked. Raises InputError."""
        if len(data) > LARGEST_MESSAGE:
            raise InputError(TOO_LARGE)
        if self._format != "text" and (frame := frame_of(data, headers, topic, part)):
            if self._schemas:
                return self._schemas.to_json(frame)
            sign = (
                "looks like" if frame.header_rest is None else f"is, by {schema_header(part)}, in"
            )
            raise InputError(
                f"the {part} {sign} Confluent's wire format (Avro, Protobuf or JSON Schema, "
                f"{frame.schema}); give --schema-registry to decode it"
            )
        data = data.removeprefix(BYTE_ORDER_MARK)
        if self._format != "text" and _BINARY_START.match(data):
            raise InputError(f"the {part} looks binary: {_BINARY}; for text, --value-format text")
        if self._format != "text" and data.lstrip()[:1] == b"{":
            return data
        if self._reads_rss and part == "value" and data.lstrip()[:1] == b"<":
            return rss.entry_to_json(data)
        try:
            text = data.decode()
        except UnicodeDecodeError:
            raise InputError(f"{NOT_UTF8}; {_BINARY}") from None
        return data if self._format == "json" else encode({"text": text})

    def with_verdict(
        self, value: bytes | None, verdict: Verdict, headers: Headers = None, topic: str = ""
    ) -> bytes | None:
        """A value that `decode` accepted, as a JSON object with a `dedup` member."""
        if value is None:
            return None
        if self._takes_any_bytes:
            _, [document], errors = self._parse([value], [headers], [topic])
            document = encode({"base64": value}) if errors else document
        elif value[:1] == b"{" and self._format != "text" and not (headers and self._schemas):
            document = value  # the usual case, for which `document` would be slower
        else:
            document = self.document(value, headers, topic)
        member = JsonVerdict.of(verdict)
        envelope = may_be_envelope(document) and in_envelope(
            document, member, has_stories=self._has_stories
        )
        return envelope or with_member(document, member)

    def _named(
        self, deletion: Deletion, keys: Values, headers: Sequence[Headers], topics: Sequence[str]
    ) -> Deletion | None:
        """Where its row gives no id, the key does."""
        if not deletion.is_unnamed:
            return deletion
        row = deletion.row - 1
        try:
            if key := keys[row]:
                topic = topics[row] if topics else ""
                key = self.document(key, headers[row], topic, "key")
                return deletion._replace(name=id_in_key(key, topic, self._extractor))
        except InputError as error:
            if not self._has_warned:
                log.warning("a deletion forgets nothing, as its key gives no id: %s", error)
            self._has_warned = True
        return None

    def _wanted(
        self,
        values: Values,
        keys: Values,
        headers: Sequence[Headers],
        topics: Sequence[str],
    ) -> Iterator[SchemaKey]:
        yield from schemas_in(values, headers, topics, "value")
        if self._reads_keys:
            of_tombstones = [
                None if value else key for value, key in zip(values, keys, strict=False)
            ]
            yield from schemas_in(of_tombstones, headers, topics, "key")

    def _columns(
        self, values: Values, keys: Values, headers: Sequence[Headers], topics: Sequence[str]
    ) -> Parsed:
        if self._schemas:
            self._schemas.begin(values, self._wanted(values, keys, headers, topics))
        columns, documents, errors = self._parse(values, headers, topics or [""] * len(values))
        if self._takes_any_bytes:
            errors = {row: cause for row, cause in errors.items() if cause == TOO_LARGE}
        if not are_filled(values):
            columns = blanked(columns, [row for row, each in enumerate(values) if each is None])
        for part in self._record_parts:
            if part in (KEY, VALUE):
                columns[part] = keys if part == KEY else values
            else:
                columns[part] = [dict(each or ()).get(part[len(HEADER) :]) for each in headers]
        return columns, documents, errors

    def _parse(self, values: Values, headers: Sequence[Headers], topics: Sequence[str]) -> Parsed:
        errors: dict[int, str] = {}
        if self._format != "text":
            objects = ByteColumn.of(values).filled(b"{}")  # for tombstones
            if (columns := self._json.decode_usual(objects)) is not None:
                return columns, objects, errors
            if all(v and v[0] == 0x7B and len(v) <= LARGEST_MESSAGE for v in objects):
                columns = self._json.decode_any(objects, errors)
                # Avro can start with a brace too, where a header names its schema.
                if not any(headers[row] for row in errors):
                    return columns, objects, errors
        errors, documents = {}, [b"{}"] * len(values)
        for row, (value, own, topic) in enumerate(zip(values, headers, topics, strict=True)):
            try:
                if value is not None:
                    documents[row] = self.document(value, own, topic)
            except InputError as error:
                errors[row] = str(error)
        return self._json.decode(documents, errors), documents, errors


def _connect(properties: dict[str, str]) -> "Schemas":
    try:
        from stream_dedup.formats.values.registry.schemas import Schemas
    except ImportError:
        raise SettingsError(needs_extra("--schema-registry", "registry")) from None
    return Schemas(properties)
