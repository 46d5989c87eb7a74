"""The HTTP server, on a thread of its own."""

import asyncio
import ipaddress
import socket
import threading

from stream_dedup.errors import DedupError
from stream_dedup.monitor.api.routes import Api
from stream_dedup.monitor.reply import Routes
from stream_dedup.monitor.router import Router


class Server:
    """Answers from the moment it is made. Raises DedupError if it cannot listen."""

    def __init__(self, host: str, port: int, routes: Routes, api: Api | None = None) -> None:
        from stream_dedup.monitor.connections import serve  # so only --http pays for Tornado

        self.routes = routes
        self._host = host
        listener = _listen(host, port)
        self.server_address = listener.getsockname()
        is_loopback = ipaddress.ip_address(self.server_address[0]).is_loopback
        router = Router(routes, api, loopback_name=host if is_loopback else None)
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        serving = serve(listener, router, self._closing)

        def run() -> None:
            with listener, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(serving)

        self._thread = threading.Thread(target=run, name="http", daemon=True)
        self._thread.start()

    @property
    def url(self) -> str:
        return f"http://{_joined(self._host, self.server_address[1])}/"

    def close(self) -> None:
        """Waits for no client and no route."""
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            self._thread.join()


def _listen(host: str, port: int) -> socket.socket:
    listener = None
    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, *_, address = min(found)  # IPv4, where a name has both
        # Not `create_server`, with which [::] would no longer take IPv4 clients.
        listener = socket.socket(family)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        listener.bind(address)
        # Those in this queue cost no descriptor, and a full one would turn a probe away.
        listener.listen(4096)
    except (OSError, UnicodeError) as error:
        if listener:
            listener.close()
        cause = error.strerror if isinstance(error, OSError) else "that is no host name"
        raise DedupError(
            f"cannot listen on {_joined(host, port)}: {cause}. Give --http another address"
        ) from None
    listener.setblocking(False)
    return listener


def _joined(host: str, port: int) -> str:
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
