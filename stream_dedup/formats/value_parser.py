"""Finds out what each Kafka value is, and makes JSON of it."""

from collections.abc import Sequence
from typing import cast

from stream_dedup.errors import InputError
from stream_dedup.formats.documents import BYTE_ORDER_MARK, Columns, DocumentDecoder
from stream_dedup.formats.frames import FrameReader
from stream_dedup.formats.limits import LARGEST_MESSAGE, NOT_UTF8, TOO_LARGE
from stream_dedup.formats.packed import Packed
from stream_dedup.formats.splice import encode
from stream_dedup.formats.unframed import binary_cause, is_binary
from stream_dedup.formats.wire import Headers, frame_of, schema_header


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
