"""Turns Avro and JSON Schema payloads into JSON, with schemas from a Schema Registry."""

import io
import json
from collections.abc import Callable, Iterator
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

import fastavro
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError
from fastavro import _read_py

from stream_dedup.errors import BrokerError, InputError, SettingsError
from stream_dedup.formats.limits import TOO_DEEP
from stream_dedup.formats.splice import encode

T = TypeVar("T")
Reader = Callable[[bytes], bytes]

# Three tries then end well within the 15 s in which a wrong address is to be reported.
_PATIENCE = {"timeout": 4, "max.retries": 2, "retries.wait.ms": 200, "retries.max.wait.ms": 500}
_NO_SUCH_SCHEMA = (40401, 40402, 40403)  # subject, version, id


class Registry:
    def __init__(self, url: str) -> None:
        self._address, login = _split_login(url)
        self._client = SchemaRegistryClient({"url": self._address, **login, **_PATIENCE})
        self._readers: dict[int, Reader] = {}
        self._failures: dict[int, str] = {}

    def to_json(self, schema_id: int, payload: bytes) -> bytes:
        """Raises InputError if the record is at fault, and BrokerError if the registry is."""
        if schema_id not in self._readers and schema_id not in self._failures:
            try:
                self._readers[schema_id] = self._reader(schema_id)
            except InputError as error:
                self._failures[schema_id] = f"schema id {schema_id}: {error}"
        if schema_id in self._failures:
            raise InputError(self._failures[schema_id])
        return self._readers[schema_id](payload)

    def forget_failures(self) -> None:
        """Called for each batch, since a schema that was missing may have been added."""
        self._failures.clear()

    def _reader(self, schema_id: int) -> Reader:
        schema = self._ask(partial(self._client.get_schema, schema_id))
        if schema.schema_type == "JSON":
            return bytes
        if schema.schema_type not in (None, "AVRO"):
            raise InputError("only Avro and JSON Schema are supported, not Protobuf or other types")
        named: dict[str, Any] = {}
        parsed = self._parse(schema, named, set())
        # The compiled reader has no depth limit, so a deep enough value would crash the process.
        module = _read_py if _is_recursive(named) else fastavro
        return partial(_read_avro, module.schemaless_reader, parsed)

    def _parse(self, schema: Schema, named: dict[str, Any], seen: set[tuple[Any, Any]]) -> Any:
        """Parses the schemas that it refers to first, which puts their types in `named`."""
        for reference in schema.references or ():
            version: tuple[Any, Any] = (reference.subject, reference.version)
            if version not in seen:
                seen.add(version)
                found = self._ask(partial(self._client.get_version, *version, deleted=True))
                self._parse(found.schema, named, seen)
        try:
            return fastavro.parse_schema(json.loads(schema.schema_str or ""), named)
        except Exception as error:  # fastavro's errors share no base
            raise InputError(f"the Avro schema cannot be read ({type(error).__name__})") from None

    def _ask(self, request: Callable[[], T]) -> T:
        # Errors' own words are left out: a proxy's reply may repeat the request's credentials.
        try:
            return request()
        except SchemaRegistryError as error:
            if error.error_code in _NO_SUCH_SCHEMA:
                raise InputError("not found in the Schema Registry") from None
            problem = f"answered with HTTP status {error.http_status_code}"
            if error.http_status_code in (401, 403):
                problem += "; check the user and password in its URL"
        except Exception as error:  # the client passes on those of its HTTP library
            problem = f"cannot be reached or is no registry ({type(error).__name__})"
        raise BrokerError(f"the Schema Registry at {self._address} {problem}")


def _split_login(url: str) -> tuple[str, dict[str, str]]:
    try:
        parts = urlsplit(url)
        # An @ past the host, or a port that is no number, is part of an unescaped password.
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        usable = usable and "@" not in parts.path + parts.query + parts.fragment
    except ValueError:
        usable = False
    if not usable:
        raise SettingsError(
            "schema_registry must look like https://USER:PASSWORD@HOST:PORT, "
            "with any special characters in the password percent-encoded"
        )
    login, _, host = parts.netloc.rpartition("@")
    user_info = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
    settings = {"basic.auth.user.info": user_info} if login else {}
    return f"{parts.scheme}://{host}{parts.path}", settings


def _is_recursive(named: dict[str, Any]) -> bool:
    def types_in(schema: Any) -> Iterator[str]:
        if isinstance(schema, list):
            for each in schema:
                yield from types_in(each)
        elif isinstance(schema, dict):
            yield from types_in(
                [schema.get(part) for part in ("type", "fields", "items", "values")]
            )
        elif isinstance(schema, str):
            yield schema

    try:
        TopologicalSorter({name: set(types_in(named[name])) for name in named}).prepare()
    except CycleError:
        return True
    return False


def _read_avro(read: Callable[..., Any], schema: Any, payload: bytes) -> bytes:
    try:
        record = read(io.BytesIO(payload), schema)
        return encode({"text": record} if isinstance(record, str) else record)
    except RecursionError:
        raise InputError(TOO_DEEP) from None
    except Exception as error:  # damaged bytes fail in many ways
        raise InputError(f"not valid Avro for its schema ({type(error).__name__})") from None
