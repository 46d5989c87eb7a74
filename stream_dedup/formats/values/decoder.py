"""Reads Kafka records' values: JSON, plain text, or Confluent's wire format."""

from collections.abc import Sequence
from typing import cast

from stream_dedup.engine.verdict import JsonVerdict, Verdict
from stream_dedup.errors import InputError
from stream_dedup.formats.causes import LARGEST_MESSAGE, NOT_UTF8, TOO_LARGE
from stream_dedup.formats.fields.extract import Decoded, Extractor
from stream_dedup.formats.fields.paths import HEADER, KEY, VALUE, is_record_part
from stream_dedup.formats.json.documents import BYTE_ORDER_MARK, Columns, DocumentDecoder
from stream_dedup.formats.json.packed import Packed
from stream_dedup.formats.json.splicing import encode, with_member
from stream_dedup.formats.values.connect import in_envelope, may_be_envelope
from stream_dedup.formats.values.framing import Headers, frame_of, schema_header
from stream_dedup.formats.values.registry.reader import FrameReader
from stream_dedup.formats.values.unframed import binary_cause, is_binary
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields


class ValueParser:
    def __init__(self, value_format: str, frames: FrameReader, decoder: DocumentDecoder) -> None:
        self._format = value_format
        self._frames = frames
        self._decoder = decoder

    def parse(
        self, values: list[bytes | None], headers: Sequence[Headers]
    ) -> tuple[Columns, list[bytes], dict[int, str]]:
        """The columns, each value as JSON, and the causes of those that cannot be read."""
        errors: dict[int, str] = {}
        if self._format != "text":
            objects = cast("list[bytes]", values)
            packed = Packed.of_documents(objects) if all(values) else None
            if packed or all(v and v[0] == 0x7B and len(v) <= LARGEST_MESSAGE for v in values):
                columns = self._decoder.decode(packed or objects, errors)
                # Avro can start with a brace too.
                if all(schema_header(headers[row]) is None for row in errors):
                    return columns, objects, _explained(errors, objects, values)
        errors, documents = {}, []
        for row, value in enumerate(values):
            try:
                documents.append(b"{}" if value is None else self.document(value, headers[row]))
            except InputError as error:
                errors[row] = str(error)
                documents.append(b"{}")
        columns = self._decoder.decode(documents, errors)
        return columns, documents, _explained(errors, documents, values)

    def document(self, value: bytes, headers: Headers) -> bytes:
        """The value as JSON, which is yet to be checked."""
        if len(value) > LARGEST_MESSAGE:
            raise InputError(TOO_LARGE)
        if self._format != "text" and (frame := frame_of(value, headers)):
            return self._frames.to_json(frame)
        value = value.removeprefix(BYTE_ORDER_MARK)
        if self._format == "json" or (self._format == "auto" and value.lstrip()[:1] == b"{"):
            return value
        try:
            text = value.decode()
        except UnicodeDecodeError:
            raise InputError(binary_cause(value) or NOT_UTF8) from None
        if self._format == "auto" and is_binary(value):
            raise InputError(f"{binary_cause(value)}, or force plain text with --value-format text")
        return encode({"text": text})


def _explained(
    errors: dict[int, str], documents: list[bytes], values: list[bytes | None]
) -> dict[int, str]:
    """With a better cause for a binary value that was tried as JSON."""
    tried = (row for row in errors if documents[row] == values[row])
    return errors | {row: binary_cause(documents[row]) or errors[row] for row in tried}


__all__ = ["Decoded", "Headers", "ValueDecoder"]


class ValueDecoder:
    """Raises SettingsError if a field path or the registry's address cannot work."""

    def __init__(self, fields: Fields, config: Config, label: str | None = None) -> None:
        self._extractor, self._has_stories = Extractor(fields, config, label), config.stories
        keys = {key for path in self._extractor.paths for key in path.keys}
        self._record_parts = set(filter(is_record_part, keys))
        self._takes_any_bytes = VALUE in config.feature_fields
        named = fields.names_text_field or any(p != "text" for p in config.feature_fields)
        self._format = "json" if named and fields.value_format == "auto" else fields.value_format
        self._frames = FrameReader(fields.schema_registry)
        self._has_registry = bool(fields.schema_registry)
        decoder = DocumentDecoder(sorted(keys - self._record_parts))
        self._parser = ValueParser(self._format, self._frames, decoder)

    def fetch_schemas(
        self,
        values: list[bytes | None],
        patience_s: float,
        read_at: float | None = None,
        headers: Sequence[Headers] | None = None,
    ) -> bool:
        """Whether `decode` of this very list would now run without asking the registry.

        Asks in the background, waits at most `patience_s`, and raises BrokerError if the registry
        fails. Call it again with the same list, unchanged: another list ends this one's lookups.
        `read_at` is a `time.monotonic()` by which all the values had been read. With it, an id
        that the registry has denied since then is not asked for again.
        """
        return self._frames.fetch(values, headers, patience_s, read_at)

    def decode(
        self, values: list[bytes | None], keys: list[bytes | None], headers: Sequence[Headers]
    ) -> Decoded:
        """A bad record gets a cause in `errors`.

        Blocks for what `fetch_schemas` has not fetched. Raises BrokerError if the registry fails.
        """
        return self._extractor.extract(*self._columns(values, keys, headers))

    def unused_paths(
        self, values: list[bytes | None], keys: list[bytes | None], headers: Sequence[Headers]
    ) -> list[tuple[str, str]]:
        """Each flag of the policy, with its path, where none of these records has a value."""
        return self._extractor.unused_paths(self._columns(values, keys, headers)[0])

    def with_verdict(
        self, value: bytes | None, verdict: Verdict, headers: Headers = None
    ) -> bytes | None:
        """A value that `decode` accepted, as a JSON object with a `dedup` member."""
        if value is None:
            return None
        if self._takes_any_bytes:
            _, [document], errors = self._parser.parse([value], [headers])
            document = encode({"base64": value}) if errors else document
        elif (
            value[:1] == b"{"
            and self._format != "text"
            and not (headers and self._has_registry and schema_header(headers))
        ):
            document = value  # the usual case, for which the parser would be slower
        else:
            document = self._parser.document(value, headers)
        member = JsonVerdict.of(verdict)
        envelope = may_be_envelope(document) and in_envelope(
            document, member, has_stories=self._has_stories
        )
        return envelope or with_member(document, member)

    def _columns(
        self, values: list[bytes | None], keys: list[bytes | None], headers: Sequence[Headers]
    ) -> tuple[Columns, list[bytes], dict[int, str]]:
        self._frames.begin(values, headers)
        columns, documents, errors = self._parser.parse(values, headers)
        if self._takes_any_bytes:
            errors = {row: cause for row, cause in errors.items() if cause == TOO_LARGE}
        if not all(values):
            for row in (row for row, value in enumerate(values) if value is None):
                for column in columns.values():
                    column[row] = None
        for part in self._record_parts:
            if part in (KEY, VALUE):
                columns[part] = keys if part == KEY else values
            else:
                columns[part] = [dict(each or ()).get(part[len(HEADER) :]) for each in headers]
        return columns, documents, errors
