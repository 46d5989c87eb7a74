"""Asks a Schema Registry for Avro, Protobuf and JSON schemas, and makes readers of them."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from operator import attrgetter
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from confluent_kafka.schema_registry import Schema, SchemaRegistryClient
from confluent_kafka.schema_registry.error import SchemaRegistryError

from stream_dedup.errors import BrokerError, InputError, SettingsError
from stream_dedup.formats.values.framing import Frame, SchemaId
from stream_dedup.formats.values.registry.avro import avro_reader
from stream_dedup.formats.values.registry.protobuf import ProtobufReader, well_known

T = TypeVar("T")
Reader = Callable[[Frame], bytes]

# Three tries then end well within the 15 s in which a wrong address is to be reported.
_PATIENCE = {"timeout": 4, "max.retries": 2, "retries.wait.ms": 200, "retries.max.wait.ms": 500}
_NO_SUCH_SCHEMA = (40401, 40402, 40403)  # subject, version, id
_RATE_LIMIT_WAITS_S = (1, 2, 4, 8)
_DESCRIPTOR = "serialized"  # the format in which a Protobuf schema needs no compiler

NOT_FOUND = "not found in the Schema Registry"


class Registry:
    """Keeps nothing, and may be called from many threads."""

    def __init__(self, url: str) -> None:
        self._address, login = _split_login(url)
        settings = {"url": self._address, **login, **_PATIENCE}
        # One for each format, because a client's cache does not tell them apart.
        self._clients = {form: SchemaRegistryClient(settings) for form in (None, _DESCRIPTOR)}

    def max_id(self, known_id: int) -> int | None:
        """The highest id in use, which some registries give along with a schema on request."""
        try:
            answer = self._get(f"schemas/ids/{known_id}", {"fetchMaxId": True})
            return int(answer["maxId"]) if answer["maxId"] >= known_id else None
        except Exception:  # it only saves calls, and those will report a registry that fails
            return None

    def reader(self, schema_id: SchemaId) -> Reader:
        """Blocks. Raises InputError if the id is at fault, and BrokerError if the registry is."""
        schema = self._ask(partial(self._schema, schema_id, None))
        if schema.schema_type == "JSON":
            return attrgetter("payload")
        if schema.schema_type in (None, "AVRO"):
            references = self._references(schema, None, set())
            return avro_reader(schema.schema_str or "", [text for _, text in references])
        if schema.schema_type != "PROTOBUF":
            raise InputError("only Avro, Protobuf and JSON Schema are supported")
        # Not asked for at once, since some registries refuse this format for Avro.
        schema = self._ask(partial(self._schema, schema_id, _DESCRIPTOR))
        references = self._references(schema, _DESCRIPTOR, set())
        return ProtobufReader(schema.schema_str or "", dict(references)).read

    def _schema(self, schema_id: SchemaId, form: str | None) -> Schema:
        if isinstance(schema_id, int):
            return self._clients[form].get_schema(schema_id, fmt=form)
        try:
            query = {"format": form} if form else None
            return Schema.from_dict(self._get(f"schemas/guids/{schema_id}", query))
        except SchemaRegistryError as error:
            if error.http_status_code == 404 and error.error_code not in _NO_SUCH_SCHEMA:
                # A registry from before GUIDs denies the id 0, which a wrong address does not.
                self._clients[None].get_schema(0)
            raise

    def _references(
        self, schema: Schema, form: str | None, seen: set[Any]
    ) -> Iterator[tuple[str, str]]:
        """The name and the text of each, after those that it refers to itself."""
        for reference in schema.references or ():
            name = reference.name or ""
            version: tuple[Any, Any] = (reference.subject, reference.version)
            # A file may be imported under two names, but an Avro type is defined only once.
            key = name if form else version
            if key not in seen and not (form and well_known(name)):
                seen.add(key)
                ask = partial(self._clients[form].get_version, *version, deleted=True, fmt=form)
                found = self._ask(ask).schema
                yield from self._references(found, form, seen)
                yield name, found.schema_str or ""

    def _get(self, path: str, query: dict[str, Any] | None) -> Any:
        """For what the client, or the oldest that we allow, has no method."""
        return self._clients[None]._rest_client.get(path, query)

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
        finally:  # their caches have no bound
            for client in self._clients.values():
                client.clear_caches()  # type: ignore[no-untyped-call]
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
