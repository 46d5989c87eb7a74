"""Calls the API, and holds every exchange to its OpenAPI description."""

import http.client
import json
from contextlib import closing, suppress
from typing import NamedTuple
from urllib.parse import quote, urlencode

import jsonschema
import yaml

from tests.docs.pages import DOCS
from tests.kafka.harness import wait_until
from tests.monitor.reports import TOKEN

SPECIFICATION = yaml.safe_load((DOCS / "reference/openapi.yaml").read_text())
PATHS, COMPONENTS = SPECIFICATION["paths"], SPECIFICATION["components"]


class Answer(NamedTuple):
    status: int
    body: object
    headers: http.client.HTTPMessage


def hold_to(described, value):
    schema = described["content"]["application/json"]["schema"]
    jsonschema.validate(value, schema | {"components": COMPONENTS})


class Client:
    def __init__(self, port, token=TOKEN):
        self._port, self._token = port, token

    def send(self, method, path, body=None, **headers):
        headers = ({"Authorization": f"Bearer {self._token}"} if self._token else {}) | headers
        with closing(http.client.HTTPConnection("127.0.0.1", self._port, timeout=30)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            text = response.read()
        is_json = response.headers["Content-Type"] == "application/json"
        return Answer(response.status, json.loads(text) if is_json else text, response.headers)

    def query(self, value):
        body = json.dumps(value).encode() if isinstance(value, dict | list) else value
        answer = self._described("post", "/v1/query", "/v1/query", body)
        if answer.status == 200 and body is not value:
            hold_to(PATHS["/v1/query"]["post"]["requestBody"], value)
        return answer

    def original(self, id, method="get", **parameters):
        return self._about(id, method, "/v1/originals/{id}", parameters)

    def message(self, id, **parameters):
        return self._about(id, "get", "/v1/messages/{id}", parameters)

    def copies(self, id, **parameters):
        return self._about(id, "get", "/v1/originals/{id}/copies", parameters)

    def story(self, id, **parameters):
        return self._about(id, "get", "/v1/stories/{id}", parameters)

    def release(self, id, **parameters):
        return self._about(id, "post", "/v1/messages/{id}/release", parameters)

    def forget_author(self, author):
        return self._about(author, "delete", "/v1/authors/{id}", {})

    def forget(self, id):
        return self.original(id, "delete")

    def verdict(self, text, **members):
        """The reason and the original, or the status of a refusal."""
        status, body, _ = self.query({"text": text, **members})
        return (body["reason"], body["duplicate_of"]) if status == 200 else status

    def first_verdict(self, text):
        """Of a worker that is starting."""

        def attempt():
            with suppress(ConnectionRefusedError):
                return (found := self.verdict(text)) != 503 and found

        return wait_until(attempt, "an answer")

    def _about(self, id, method, route, parameters):
        query = f"?{urlencode(parameters, doseq=True)}" if parameters else ""
        return self._described(method, route, route.format(id=quote(id, safe="")) + query)

    def _described(self, method, route, path, body=None):
        answer = self.send(method.upper(), path, body)
        described = PATHS[route][method]["responses"][str(answer.status)]
        if "$ref" in described:
            described = COMPONENTS["responses"][described["$ref"].rpartition("/")[2]]
        if "content" in described:
            hold_to(described, answer.body)
        else:
            assert answer.body == b""
        return answer
