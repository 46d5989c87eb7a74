"""A small read-only HTTP server, on threads of its own."""

import ipaddress
import logging
import socket
import sys
import threading
from collections.abc import Callable, Mapping
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple

from stream_dedup.errors import DedupError

log = logging.getLogger(__name__)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Reply(NamedTuple):
    body: bytes
    content_type: str = "text/plain; charset=utf-8"
    status: HTTPStatus = HTTPStatus.OK


Routes = Mapping[str, Callable[[], Reply]]


class Server(ThreadingTCPServer):
    """Answers from the moment it is made. Raises DedupError if it cannot listen."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, host: str, port: int, routes: Routes) -> None:
        self.routes = routes
        self._host = host
        try:
            found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            self.address_family, *_, address = min(found)  # IPv4, where a name has both
            super().__init__(address, _Handler)  # type: ignore[arg-type]
        except (OSError, UnicodeError) as error:
            cause = error.strerror if isinstance(error, OSError) else "that is no host name"
            raise DedupError(
                f"cannot listen on {_joined(host, port)}: {cause}. Give --http another address"
            ) from None
        self._is_loopback = ipaddress.ip_address(self.socket.getsockname()[0]).is_loopback
        threading.Thread(target=self.serve_forever, args=(0.1,), name="http", daemon=True).start()

    @property
    def url(self) -> str:
        return f"http://{_joined(self._host, self.server_address[1])}/"

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def answers_to(self, host_header: str) -> bool:
        """A web site can point its own name at loopback, and then read the replies as its own."""
        if not self._is_loopback:
            return True
        written = host_header.strip().lower()
        name = written[1:].partition("]")[0] if written[:1] == "[" else written.partition(":")[0]
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return name in ("", "localhost", self._host.lower())
        return True

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # which is a client that has gone away
            log.exception("an HTTP request failed")


class _Handler(BaseHTTPRequestHandler):
    server: Server
    timeout = 10  # seconds, so that a silent client gives its thread back

    def do_GET(self) -> None:
        reply = self._reply()
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(reply.body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(reply.body)

    do_HEAD = do_GET

    def end_headers(self) -> None:
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        super().end_headers()

    def version_string(self) -> str:
        return "stream-dedup"

    def log_message(self, format: str, *args: Any) -> None:
        """Probes and scrapes would drown the log."""

    def _reply(self) -> Reply:
        if not self.server.answers_to(self.headers.get("Host", "")):
            refusal = b"on loopback, the Host header must be localhost or an IP address\n"
            return Reply(refusal, status=HTTPStatus.FORBIDDEN)
        route = self.server.routes.get(self.path.partition("?")[0])
        return route() if route else Reply(b"not found\n", status=HTTPStatus.NOT_FOUND)


def _joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
