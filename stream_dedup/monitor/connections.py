"""Tornado's HTTP server, held to limits on connections, sizes and time."""

import asyncio
import logging
import socket
from typing import cast

from tornado import httputil
from tornado.http1connection import HTTP1ServerConnection
from tornado.httpserver import HTTPServer
from tornado.iostream import IOStream

from stream_dedup.monitor.exchange import Exchange, HalfCloseStream
from stream_dedup.monitor.router import Router
from stream_dedup.settings.monitoring import MOST_CONNECTIONS

# The rest are for the listener, the event loop, the newest client and files that /metrics reads.
MOST_CLIENTS = MOST_CONNECTIONS - 8
MOST_TIME_S = 10.0  # from connecting to the reply's last byte
LARGEST_HEADERS = LARGEST_BODY = 64 * 1024  # bytes

_ACCEPT_AGAIN_S = 0.1


async def serve(listener: socket.socket, router: Router, closing: asyncio.Event) -> None:
    # It tells only of clients' mistakes, with which anyone could flood the log.
    logging.getLogger("tornado.general").setLevel(logging.CRITICAL)
    server = _LimitedServer(router)
    accepting = asyncio.create_task(server.accept(listener))
    await closing.wait()
    accepting.cancel()
    await server.close_all_connections()


class _LimitedServer(HTTPServer):
    def initialize(self, router: Router) -> None:  # type: ignore[override]
        super().initialize(
            self, no_keep_alive=True, max_header_size=LARGEST_HEADERS, max_body_size=LARGEST_BODY
        )
        self._router = router
        self._exchanges: dict[IOStream, Exchange] = {}  # oldest first

    async def accept(self, listener: socket.socket) -> None:
        """One at a time: Tornado's own loop takes so many that some would be dropped unread."""
        loop = asyncio.get_running_loop()
        while True:
            try:
                client, address = await loop.sock_accept(listener)
            except OSError as error:  # the client has gone, or the process is out of descriptors
                await asyncio.sleep(0 if isinstance(error, ConnectionError) else _ACCEPT_AGAIN_S)
                continue
            if len(self._exchanges) >= MOST_CLIENTS:
                self._drop_oldest()
            stream = HalfCloseStream(client, max_buffer_size=2 * (LARGEST_HEADERS + LARGEST_BODY))
            self._exchanges[stream] = Exchange(stream, self._router, MOST_TIME_S)
            self.handle_stream(stream, address)
            await asyncio.sleep(0)

    def start_request(
        self, server_conn: object, request_conn: httputil.HTTPConnection
    ) -> httputil.HTTPMessageDelegate:
        exchange = self._exchanges.get(cast(HTTP1ServerConnection, server_conn).stream)
        if not exchange:  # dropped, so its stream is closed
            return httputil.HTTPMessageDelegate()
        exchange.connection = request_conn
        return exchange

    def on_close(self, server_conn: object) -> None:
        super().on_close(server_conn)
        self._drop(cast(HTTP1ServerConnection, server_conn).stream)

    def _drop_oldest(self) -> None:
        """From the larger group, so that a flood of either kind leaves room for the other."""
        sending = [stream for stream, each in self._exchanges.items() if not each.has_request]
        waiting = [stream for stream, each in self._exchanges.items() if each.has_request]
        self._drop(max(sending, waiting, key=len)[0])

    def _drop(self, stream: IOStream) -> None:
        if exchange := self._exchanges.pop(stream, None):
            exchange.close()
