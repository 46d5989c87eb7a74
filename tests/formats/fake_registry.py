"""A Schema Registry on loopback, with enough of the API for Confluent's serializers and for us."""

import json
import threading
import uuid
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from urllib.parse import parse_qs, unquote

from confluent_kafka.schema_registry import SchemaRegistryClient

from tests.formats.helpers import JsonHandler


class FakeRegistry(ThreadingHTTPServer):
    """Each schema is the only version of its subject, whose number is also its id."""

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.client = SchemaRegistryClient({"url": self.url})
        self.schemas, self.asked, self.subjects = [], [], set()
        self.has_guids = self.has_descriptors = True

    def register(self, subject, schema):
        for each in self.schemas:
            if (each["subject"], each["schema"]) == (subject, schema["schema"]):
                return each
        number = len(self.schemas) + 1
        names = {"subject": subject, "id": number, "version": number, "guid": str(uuid.uuid4())}
        self.schemas.append(schema | names)
        return self.schemas[-1]


class Handler(JsonHandler):
    def do_POST(self):
        subject = unquote(self.path.partition("?")[0].split("/")[2])
        schema = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.reply(200, self.server.register(subject, schema))

    def do_GET(self):
        registry, (path, _, query) = self.server, self.path.partition("?")
        registry.asked.append(path)
        registry.subjects.update(parse_qs(query).get("subject", ()))
        match list(map(unquote, path.split("/")[1:])):
            case ["schemas", "ids", number]:
                wanted = {"id": int(number)}
            case ["schemas", "guids", guid] if registry.has_guids:
                wanted = {"guid": guid}
            case ["subjects", subject, "versions", number]:
                wanted = {"subject": subject, "version": int(number)}
            case _:
                return self.reply(404, {"error_code": 404})
        found = next((each for each in registry.schemas if wanted.items() <= each.items()), None)
        if not found:
            return self.reply(404, {"error_code": 40403})
        is_protobuf, wants_descriptor = found.get("schemaType") == "PROTOBUF", "serialized" in query
        if wants_descriptor and not is_protobuf:  # as Redpanda answers
            return self.reply(501, {"error_code": 501})
        if is_protobuf and not (wants_descriptor and registry.has_descriptors):
            found = found | {"schema": 'syntax = "proto3";'}
        return self.reply(200, found)


@contextmanager
def running_registry(handler=Handler, tls=None):
    with FakeRegistry(handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http:", "https:")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
