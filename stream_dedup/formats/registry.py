"""Asks a Schema Registry for Avro and JSON schemas, and makes readers of them."""

import json
import time
from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

import fastavro
from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError

from stream_dedup.errors import BrokerError, InputError, SettingsError
from stream_dedup.formats.avro import avro_reader

T = TypeVar("T")
Reader = Callable[[bytes], bytes]

# Three tries then end well within the 15 s in which a wrong address is to be reported.
_PATIENCE = {"timeout": 4, "max.retries": 2, "retries.wait.ms": 200, "retries.max.wait.ms": 500}
_NO_SUCH_SCHEMA = (40401, 40402, 40403)  # subject, version, id
_RATE_LIMIT_WAITS_S = (1, 2, 4, 8)

NOT_FOUND = "not found in the Schema Registry"


class Registry:
    """Keeps nothing, and may be called from many threads."""

    def __init__(self, url: str) -> None:
        self._address, login = _split_login(url)
        self._client = SchemaRegistryClient({"url": self._address, **login, **_PATIENCE})

    def max_id(self, known_id: int) -> int | None:
        """The highest id in use, which some registries give along with a schema on request."""
        try:
            # The client has no method for it.
            answer = self._client._rest_client.get(f"schemas/ids/{known_id}", {"fetchMaxId": True})
            return int(answer["maxId"]) if answer["maxId"] >= known_id else None
        except Exception:  # it only saves calls, and those will report a registry that fails
            return None

    def reader(self, schema_id: int) -> Reader:
        """Blocks. Raises InputError if the id is at fault, and BrokerError if the registry is."""
        schema = self._ask(partial(self._client.get_schema, schema_id))
        if schema.schema_type == "JSON":
            return bytes
        if schema.schema_type not in (None, "AVRO"):
            raise InputError("only Avro and JSON Schema are supported, not Protobuf or other types")
        named: dict[str, Any] = {}
        return avro_reader(self._parse(schema, named, set()), named)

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
            return _within_rate_limit(request)
        except SchemaRegistryError as error:
            if error.error_code in _NO_SUCH_SCHEMA:
                raise InputError(NOT_FOUND) from None
            problem = f"answered with HTTP status {error.http_status_code}"
            if error.http_status_code in (401, 403):
                problem += "; check the user and password in its URL"
        except Exception as error:  # the client passes on those of its HTTP library
            problem = f"cannot be reached or is no registry ({type(error).__name__})"
        finally:  # its caches have no bound
            self._client.clear_caches()  # type: ignore[no-untyped-call]
        raise BrokerError(f"the Schema Registry at {self._address} {problem}")


def _within_rate_limit(request: Callable[[], T]) -> T:
    """A run of junk can use up a hosted registry's calls, and must not stop the worker by that."""
    for wait_s in _RATE_LIMIT_WAITS_S:
        try:
            return request()
        except SchemaRegistryError as error:
            if error.http_status_code != 429:
                raise
        time.sleep(wait_s)
    return request()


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
