"""What stands beside the real broker: an OIDC issuer, and a gateway that refuses compression."""

import base64
import json
import socket
import struct
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO
from socketserver import StreamRequestHandler, ThreadingTCPServer

from confluent_kafka import KafkaError

from tests.security.cluster import PASSWORD, SCOPE, TRUSTED


@contextmanager
def serving(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        try:
            yield server
        finally:
            server.shutdown()


class Issuer(ThreadingHTTPServer):
    """Grants client credentials. Its tokens are unsigned, and the broker checks their claims."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Grant)
        self.url = f"http://127.0.0.1:{self.server_port}/token"
        self.lifetime_s, self.tokens = 3600, []


class _Grant(BaseHTTPRequestHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"])).decode()
        login = base64.b64encode(f"dedup:{PASSWORD}".encode()).decode()
        status, answer = 401, {"error": "invalid_client"}
        if self.headers["Authorization"] == f"Basic {login}" and f"scope={SCOPE}" in form:
            end = int(time.time()) + self.server.lifetime_s
            claims = {"sub": TRUSTED, "scope": SCOPE, "exp": end}
            parts = (json.dumps(each).encode() for each in ({"alg": "none"}, claims))
            token = "".join(base64.urlsafe_b64encode(p).decode().rstrip("=") + "." for p in parts)
            self.server.tokens.append(token)
            status, answer = 200, {"access_token": token}
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass


class Gateway(ThreadingTCPServer):
    """Passes everything on to a broker, but answers a compressed batch as Event Hubs does."""

    allow_reuse_address = daemon_threads = True

    def __init__(self, port, broker_port):
        super().__init__(("127.0.0.1", port), _Relay)
        self.broker = "127.0.0.1", broker_port


class _Relay(StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        with socket.create_connection(self.server.broker) as broker, suppress(OSError):
            threading.Thread(target=self._pass_answers, args=[broker], daemon=True).start()
            while size := self.rfile.read(4):
                request = self.rfile.read(int.from_bytes(size))
                # It keeps the order, as a worker's producer has one request in flight.
                if refusal := _refusal_of(BytesIO(request)):
                    self.connection.sendall(len(refusal).to_bytes(4) + refusal)
                else:
                    broker.sendall(size + request)
            broker.shutdown(socket.SHUT_RDWR)

    def _pass_answers(self, broker):
        with suppress(OSError):
            while answer := broker.recv(2**16):
                self.connection.sendall(answer)


def _refusal_of(request):
    """The answer to a Produce request whose one batch is compressed."""
    api, version, correlation, client_length = struct.unpack(">hh4sh", request.read(10))
    if api != 0:
        return None
    assert 9 <= version <= 12, "another layout"
    request.read(client_length + 1)
    request.read(max(_varint(request) - 1, 0) + 6)  # the transactional id, acks and the timeout
    topics, name = _varint(request) - 1, request.read(_varint(request) - 1)
    partitions, partition = _varint(request) - 1, request.read(4)
    assert topics == partitions == 1
    if not request.read(_varint(request) - 1)[22] & 7:  # the codec's bits among the attributes
        return None
    outcome = struct.pack(">hqqq", KafkaError.UNSUPPORTED_FOR_MESSAGE_FORMAT, -1, -1, -1)
    place = bytes([0, 2, len(name) + 1]) + name + b"\2" + partition
    return correlation + place + outcome + b"\1" + bytes(8)  # no details, tags or throttling


def _varint(stream):
    [byte] = stream.read(1)
    return byte if byte < 128 else byte - 128 + 128 * _varint(stream)
