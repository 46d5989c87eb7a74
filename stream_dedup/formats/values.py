"""Reads Kafka records' values: JSON, plain text, or Confluent's wire format."""

from stream_dedup.engine.verdict import JsonVerdict, Verdict
from stream_dedup.errors import InputError
from stream_dedup.formats.documents import BYTE_ORDER_MARK, Columns, DocumentDecoder
from stream_dedup.formats.extract import Decoded, Extractor
from stream_dedup.formats.frames import FrameReader, is_framed
from stream_dedup.formats.limits import LARGEST_MESSAGE, NOT_UTF8, TOO_LARGE
from stream_dedup.formats.paths import HEADER, KEY, VALUE, is_record_part
from stream_dedup.formats.splice import encode, with_member
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields

__all__ = ["Decoded", "Headers", "ValueDecoder"]

Headers = list[tuple[str, bytes | None]] | None


class ValueDecoder:
    """Raises SettingsError if a field path or the registry's address cannot work."""

    def __init__(
        self, fields: Fields, config: Config, author: str | None = None, label: str | None = None
    ) -> None:
        self._extractor = Extractor(fields, config, author, label)
        keys = {key for path in self._extractor.paths for key in path.keys}
        self._record_parts = set(filter(is_record_part, keys))
        self._decoder = DocumentDecoder(sorted(keys - self._record_parts))
        self._takes_any_bytes = VALUE in config.feature_fields
        named = fields.names_text_field or any(p != "text" for p in config.feature_fields)
        self._format = "json" if named and fields.value_format == "auto" else fields.value_format
        self._frames = FrameReader(fields.schema_registry)

    def fetch_schemas(
        self, values: list[bytes | None], patience_s: float, read_at: float | None = None
    ) -> bool:
        """Whether `decode` of this very list would now run without asking the registry.

        Asks in the background, waits at most `patience_s`, and raises BrokerError if the registry
        fails. Call it again with the same list, unchanged: another list ends this one's lookups.
        `read_at` is a `time.monotonic()` by which all the values had been read. With it, an id
        that the registry has denied since then is not asked for again.
        """
        return self._frames.fetch(values, patience_s, read_at)

    def decode(
        self, values: list[bytes | None], keys: list[bytes | None], headers: list[Headers]
    ) -> Decoded:
        """A bad record gets a cause in `errors`.

        Blocks for what `fetch_schemas` has not fetched. Raises BrokerError if the registry fails.
        """
        return self._extractor.extract(*self._columns(values, keys, headers))

    def unused_paths(
        self, values: list[bytes | None], keys: list[bytes | None], headers: list[Headers]
    ) -> list[tuple[str, str]]:
        """Each flag of the policy, with its path, where none of these records has a value."""
        return self._extractor.unused_paths(self._columns(values, keys, headers)[0])

    def with_verdict(self, value: bytes | None, verdict: Verdict) -> bytes | None:
        """A value that `decode` accepted, as a JSON object with a `dedup` member."""
        if value is None:
            return None
        member = JsonVerdict.of(verdict)
        if not self._takes_any_bytes:
            return with_member(self._document(value), member)
        errors: dict[int, str] = {}
        documents = self._documents([value], errors)
        self._decoder.decode(documents, errors)
        return with_member(encode({"base64": value}) if errors else documents[0], member)

    def _columns(
        self, values: list[bytes | None], keys: list[bytes | None], headers: list[Headers]
    ) -> tuple[Columns, list[bytes], dict[int, str]]:
        self._frames.begin(values)
        errors: dict[int, str] = {}
        documents = self._documents(values, errors)
        columns = self._decoder.decode(documents, errors)
        if self._takes_any_bytes:
            errors = {row: cause for row, cause in errors.items() if cause == TOO_LARGE}
        if None in values:
            for row in (row for row, value in enumerate(values) if value is None):
                for column in columns.values():
                    column[row] = None
        for part in self._record_parts:
            if part in (KEY, VALUE):
                columns[part] = keys if part == KEY else values
            else:
                columns[part] = [dict(each or ()).get(part[len(HEADER) :]) for each in headers]
        return columns, documents, errors

    def _documents(self, values: list[bytes | None], errors: dict[int, str]) -> list[bytes]:
        if self._format != "text":
            objects = [v for v in values if v and v[0] == 0x7B and len(v) <= LARGEST_MESSAGE]
            if len(objects) == len(values):
                return objects
        documents = []
        for row, value in enumerate(values):
            try:
                documents.append(b"{}" if value is None else self._document(value))
            except InputError as error:
                errors[row] = str(error)
                documents.append(b"{}")
        return documents

    def _document(self, value: bytes) -> bytes:
        """The value as JSON, which is yet to be checked."""
        if len(value) > LARGEST_MESSAGE:
            raise InputError(TOO_LARGE)
        if self._format != "text" and is_framed(value):
            return self._frames.to_json(value)
        value = value.removeprefix(BYTE_ORDER_MARK)
        if self._format == "json" or (self._format == "auto" and value.lstrip()[:1] == b"{"):
            return value
        try:
            return encode({"text": value.decode()})
        except UnicodeDecodeError:
            raise InputError(NOT_UTF8) from None
