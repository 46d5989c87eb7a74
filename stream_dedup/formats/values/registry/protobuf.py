"""Turns Protobuf payloads into JSON, by the descriptors that a Schema Registry gives."""

import base64
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any

import confluent_kafka.schema_registry.protobuf  # noqa: F401 (it loads Confluent's own files)
from fastavro.io.binary_decoder import BinaryDecoder
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import FileDescriptorProto
from google.protobuf.message_factory import GetMessageClass

from stream_dedup.errors import BrokerError, InputError
from stream_dedup.formats.causes import quoted
from stream_dedup.formats.json.splicing import encode
from stream_dedup.formats.values.framing import Frame
from stream_dedup.formats.values.registry.protobuf_json import Converter

# Serializers register no files of these folders, and expect each reader to have them.
_WELL_KNOWN = ("google/protobuf/", "google/type/", "confluent/")
_GOOGLE_FILE = re.compile(r"google/(protobuf|type)/[a-z_]+\.proto")
_OLD_NAMES = {"confluent/type/decimal.proto": "confluent/types/decimal.proto"}  # in older clients
_OWN_NAME = "<value>"  # a registry names only the files that are referred to
_LONGEST_INDEXES = 256  # bytes; deeper than any schema

NEEDS_FORMAT = (
    "Protobuf needs format=serialized, which Redpanda lacks before 25.2, "
    "and Karapace for a schema with references"
)


class ProtobufReader:
    """Takes file descriptors in base64. It and `read` raise InputError if one is at fault.

    The client's deserializer will not do, as it needs the message's generated class.
    """

    def __init__(self, schema: str, references: dict[str, str]) -> None:
        self._pool = descriptor_pool.DescriptorPool()
        self._converter = Converter(self._pool)
        try:
            self._add(_OWN_NAME, file := _parsed(schema), references, set())
        except (InputError, BrokerError):
            raise
        except Exception as error:  # the library's errors share no base
            cause = f"the Protobuf schema cannot be read ({type(error).__name__})"
            raise InputError(cause) from None
        self._classes = {
            indexes: GetMessageClass(self._pool.FindMessageTypeByName(name))
            for indexes, name in _names_by_indexes(file.message_type, file.package, ())
        }

    def read(self, frame: Frame) -> bytes:
        try:
            if frame.header_rest is None:
                indexes, payload = _split_indexes(frame.payload)
            else:
                indexes, payload = _split_indexes(frame.header_rest)[0], frame.payload
            if indexes not in self._classes:
                raise InputError("its message indexes name no message of its Protobuf schema")
            record = self._converter.convert(self._classes[indexes].FromString(payload))
            return encode({"text": record} if isinstance(record, str) else record)
        except InputError:
            raise
        except Exception as error:  # damaged bytes fail in many ways, and so do over 100 levels
            cause = f"not valid Protobuf for its schema ({type(error).__name__})"
            raise InputError(cause) from None

    def _add(self, name: str, file: Any, references: dict[str, str], added: set[str]) -> None:
        added.add(name)
        for each in file.dependency:
            if each not in added:
                imported = well_known(each) or _parsed(_referred_to(each, references))
                self._add(each, imported, references, added)
        file.name = name
        self._pool.AddSerializedFile(file.SerializeToString())


def well_known(name: str) -> Any:
    """The descriptor of a file that needs no reference, or None."""
    if _GOOGLE_FILE.fullmatch(name):
        with suppress(ImportError):
            import_module(name.removesuffix(".proto").replace("/", ".") + "_pb2")
    for each in (name, _OLD_NAMES.get(name, name)) if name.startswith(_WELL_KNOWN) else ():
        with suppress(KeyError):
            found = descriptor_pool.Default().FindFileByName(each)
            return FileDescriptorProto.FromString(found.serialized_pb)
    return None


def _split_indexes(data: bytes) -> tuple[tuple[int, ...], bytes]:
    """The way to the message through those of its file, and the rest. No way leads to the first."""
    stream = io.BytesIO(data[:_LONGEST_INDEXES])
    # They are zigzag varints, as Avro's numbers are.
    read: Any = BinaryDecoder(stream).read_long  # type: ignore[no-untyped-call]
    indexes = tuple(read() for _ in range(count)) if (count := read()) else (0,)
    return indexes, data[stream.tell() :]


def _names_by_indexes(
    messages: Any, scope: str, way: tuple[int, ...]
) -> Iterator[tuple[tuple[int, ...], str]]:
    for index, message in enumerate(messages):
        name = f"{scope}.{message.name}".lstrip(".")
        yield (*way, index), name
        yield from _names_by_indexes(message.nested_type, name, (*way, index))


def _referred_to(name: str, references: dict[str, str]) -> str:
    if name not in references:
        raise InputError(f"the Protobuf schema imports {quoted(name)}, and has no reference to it")
    return references[name]


def _parsed(schema: str) -> Any:
    try:
        return FileDescriptorProto.FromString(base64.b64decode(schema, validate=True))
    except ValueError:
        # The records are sound, so they are no dead letters.
        raise BrokerError(f"the Schema Registry gave a schema as text; {NEEDS_FORMAT}") from None
