"""The command line and HTTP, as a user reaches them."""

import http.client
from contextlib import closing
from typing import NamedTuple

from tests import forking
from tests.kafka.harness import PATIENCE_S


class Response(NamedTuple):
    status: int
    text: str
    headers: http.client.HTTPMessage


def get(port, path, method="GET", address="127.0.0.1", **headers):
    with closing(http.client.HTTPConnection(address, port, timeout=PATIENCE_S)) as connection:
        connection.request(method, path, headers=headers)
        response = connection.getresponse()
        return Response(response.status, response.read().decode(), response.headers)


def stream_dedup(*arguments, code=0, **options):
    done = forking.run(*arguments, text=True, timeout=PATIENCE_S, **options)
    assert done.returncode == code, done.stdout + done.stderr
    return done


def topics_of(pipeline):
    return ["--input-topic", pipeline.input, "--output-topic", pipeline.output]
