"""Asks a Schema Registry for Avro, Protobuf and JSON schemas, and makes readers of them."""

import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from operator import attrgetter
from typing import Any
from urllib.parse import quote

from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.schema_registry.error import OAuthTokenError, SchemaRegistryError

from stream_dedup.errors import BrokerError, DedupError, InputError, SettingsError
from stream_dedup.formats.causes import printable
from stream_dedup.formats.values.framing import Frame, SchemaKey
from stream_dedup.formats.values.registry.avro import avro_reader
from stream_dedup.formats.values.registry.protobuf import NEEDS_FORMAT, ProtobufReader, well_known

Reader = Callable[[Frame], bytes]

# Three tries then end well within the 15 s in which a wrong address is to be reported.
_PATIENCE = {"timeout": 4, "max.retries": 2, "retries.wait.ms": 200, "retries.max.wait.ms": 500}
_NO_SUCH_SCHEMA = (40401, 40402, 40403)  # subject, version, id
_KARAPACE_DENIAL = "Schema not found"  # other registries name the id
_NOT_TOLD = (403, 404)
_RATE_LIMIT_WAITS_S = (1, 2, 4, 8)
_CONTEXT = re.compile(r":\.[^:]*:")  # before a subject's name

NOT_FOUND = "not found in the Schema Registry"


class Registry:
    """Keeps nothing, and may be called from many threads."""

    def __init__(self, properties: dict[str, str]) -> None:
        self._address = properties["url"]
        self._has_login = any(".auth." in name for name in properties)
        try:
            # The client's own methods cache without a bound, and lack some of the calls.
            self._http = SchemaRegistryClient(properties | _PATIENCE)._rest_client
        except ValueError as error:
            raise SettingsError(f"registry_property: {error}") from None
        except OSError as error:
            raise SettingsError(f"cannot load the registry's ssl.* files: {error}") from None

    def max_id(self, known: SchemaKey) -> int | None:
        """The highest id in use, if the registry tells it. Each context would have its own."""
        with suppress(Exception):  # it only saves calls, and those report a registry that fails
            if self._get_unless((404,), "contexts") in (None, ["."]):
                max_id = self._schema(known, fetchMaxId=True)["maxId"]
                return int(max_id) if max_id >= known.id else None
        return None

    def reader(self, key: SchemaKey) -> Reader:
        """Blocks. Raises InputError if the id is at fault, and BrokerError if the registry is."""
        with self._failing_with("check its URL and the login"):
            schema = self._find(key)
            kind = schema.get("schemaType") or "AVRO"
            if kind == "JSON":
                return attrgetter("payload")
            context = self._context(key, schema) if schema.get("references") else ""
            if kind == "AVRO":
                references = self._references(schema, context, set())
                return avro_reader(schema["schema"], [text for _, text in references])
        if kind != "PROTOBUF":
            raise InputError("only Avro, Protobuf and JSON Schema are supported")
        # It needs no compiler. Not asked for at once, since some registries refuse it for Avro.
        with self._failing_with(NEEDS_FORMAT, (400, 422, 500, 501)):
            schema = self._schema(key, format="serialized")
            files = dict(self._references(schema, context, set(), format="serialized"))
            return ProtobufReader(schema["schema"], files).read

    def _find(self, key: SchemaKey) -> Any:
        try:
            return self._schema(key)
        except SchemaRegistryError as error:
            if error.error_code not in _NO_SUCH_SCHEMA:
                if isinstance(key.id, int) or error.http_status_code != 404:
                    raise
                # A registry from before GUIDs denies the id 0, which a wrong address does not.
                self._find(key._replace(id=0))
            elif self._has_login and error.error_message == _KARAPACE_DENIAL and key.id != 0:
                # It says the same of a schema that the login may not read.
                with self._failing_with(f"it may hide {key}: let the login read {key.subject}"):
                    self._get(f"subjects/{key.subject}/versions", deleted=True)
        raise InputError(NOT_FOUND)

    def _schema(self, key: SchemaKey, **query: Any) -> Any:
        if isinstance(key.id, int):
            return self._get(f"schemas/ids/{key.id}", subject=key.subject, **query)
        return self._get(f"schemas/guids/{key.id}", **query)

    def _context(self, key: SchemaKey, schema: Any) -> str:
        """Only newer registries name the schema's subject along with it, and none for a GUID."""
        if not isinstance(key.id, int):
            places = self._get_unless(_NOT_TOLD, f"schemas/guids/{key.id}/ids")
            return f":{places[0]['context']}:" if places and places[0]["context"] != "." else ""
        if not schema.get("subject"):
            path = f"schemas/ids/{key.id}/versions"
            versions = self._get_unless(_NOT_TOLD, path, subject=key.subject, deleted=True)
            schema = versions[0] if versions else {}
        return found[0] if (found := _CONTEXT.match(schema.get("subject", ""))) else ""

    def _references(
        self, schema: Any, context: str, seen: set[str], **query: Any
    ) -> Iterator[tuple[str, str]]:
        """The name and the text of each, after those that it refers to itself."""
        for reference in schema.get("references") or ():
            name, subject = reference["name"], reference["subject"]
            # A subject that names no context is in that of the schema that refers to it.
            own = found[0] if (found := _CONTEXT.match(subject)) else context
            subject = own + subject.removeprefix(own)
            path = f"subjects/{quote(subject, safe='')}/versions/{reference['version']}"
            # A file may be imported under two names, but an Avro type is defined only once.
            key = name if query else path
            if key not in seen and not (query and well_known(name)):
                seen.add(key)
                with self._failing_with(f"let the login read the reference {printable(subject)}"):
                    referred = self._get(path, deleted=True, **query)
                yield from self._references(referred, own, seen, **query)
                yield name, referred["schema"]

    def _get(self, path: str, **query: Any) -> Any:
        """A run of junk can use up a hosted registry's calls, and must not stop the worker."""
        for wait_s in _RATE_LIMIT_WAITS_S:
            try:
                return self._http.get(path, query)
            except SchemaRegistryError as error:
                if error.http_status_code != 429:
                    raise
            time.sleep(wait_s)
        return self._http.get(path, query)

    def _get_unless(self, statuses: tuple[int, ...], path: str, **query: Any) -> Any:
        try:
            return self._get(path, **query)
        except SchemaRegistryError as error:
            if error.http_status_code not in statuses:
                raise

    @contextmanager
    def _failing_with(
        self, advice: str, statuses: tuple[int, ...] = (401, 403, 404)
    ) -> Iterator[None]:
        """Errors' own words are left out: a proxy's reply may repeat the request's credentials."""
        try:
            yield
            return
        except DedupError:
            raise
        except SchemaRegistryError as error:
            problem = f"answered with HTTP status {error.http_status_code}"
            problem += f"; {advice}" if error.http_status_code in statuses else ""
        except OAuthTokenError:
            problem = "needs a token, and its issuer gave none; check bearer.auth.*"
        except Exception as error:  # the client passes on those of its HTTP library
            tls = re.search(r"(?<=\[)SSL: \w+", str(error))
            cause = tls[0] if tls else type(error).__name__
            problem = f"cannot be reached or is no registry ({cause})"
        raise BrokerError(f"the Schema Registry at {self._address} {problem}")
