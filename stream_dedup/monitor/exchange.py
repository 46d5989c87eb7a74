"""One connection's request and its reply."""

import asyncio
import time
from http import HTTPStatus
from typing import cast

from tornado import httputil
from tornado.http1connection import HTTP1Connection
from tornado.iostream import IOStream

from stream_dedup.monitor.api.routes import LARGEST_BODY, Api
from stream_dedup.monitor.reply import HEADERS, Reply, Request
from stream_dedup.monitor.router import Router

_ANY_SIZE = 2**63


class Exchange(httputil.HTTPMessageDelegate):
    """Tornado calls it as the request arrives. Only a request that the API admits keeps its body.

    The API refuses as early as it can, and then reads the rest: to close a socket that has unread
    bytes resets it, and the client would never see the refusal.
    """

    connection: httputil.HTTPConnection

    def __init__(self, stream: IOStream, router: Router, most_time_s: float) -> None:
        self._stream = stream
        self._router = router
        self._request = Request("", "", "", "")
        self._api: Api | None = None
        self._has_arrived = asyncio.Event()
        self._answering: asyncio.Task[None] | None = None
        # Never put off, so that neither a dripping client nor a slow reader can stay.
        self._deadline = asyncio.get_running_loop().call_later(most_time_s, self.close)

    @property
    def has_request(self) -> bool:
        return self._has_arrived.is_set()

    def headers_received(
        self,
        start_line: httputil.RequestStartLine | httputil.ResponseStartLine,
        headers: httputil.HTTPHeaders,
    ) -> None:
        assert isinstance(start_line, httputil.RequestStartLine)
        path, _, query = start_line.path.partition("?")
        host, authorization = headers.get("Host", ""), headers.get("Authorization", "")
        self._request = Request(
            start_line.method, "/" + path.lstrip("/"), host, authorization, query
        )
        self._api = self._router.api_for(self._request)
        if self._api:
            cast(HTTP1Connection, self.connection).set_max_body_size(_ANY_SIZE)
            length = headers.get("Content-Length", "")
            if refusal := self._api.admit(self._request):
                self._refuse(refusal)
            elif length.isdecimal() and float(length) > LARGEST_BODY:
                self._refuse(self._api.too_large())

    def data_received(self, chunk: bytes) -> None:
        if self._api and not self._answering:
            self._request.body += chunk
            if len(self._request.body) > LARGEST_BODY:
                self._refuse(self._api.too_large())

    def finish(self) -> None:
        self._has_arrived.set()
        if not self._answering:
            self._answering = asyncio.create_task(self._answer(None))

    def close(self) -> None:
        self._deadline.cancel()
        self._stream.close()
        self._release()
        if self._answering:
            self._answering.cancel()

    def _refuse(self, refusal: Reply) -> None:
        self._release()
        self._answering = asyncio.create_task(self._answer(refusal))

    def _release(self) -> None:
        if self._api:
            self._api.release(self._request)
            self._request.body.clear()

    async def _answer(self, refusal: Reply | None) -> None:
        reply = refusal or await (self._api or self._router).reply(self._request)
        self._release()
        status = httputil.ResponseStartLine("HTTP/1.1", reply.status, reply.status.phrase)
        headers = httputil.HTTPHeaders(HEADERS | dict(reply.headers))
        headers["Date"] = httputil.format_timestamp(time.time())
        if reply.status != HTTPStatus.NO_CONTENT:
            headers["Content-Type"] = reply.content_type
            headers["Content-Length"] = str(len(reply.body))
        body = None if self._request.method == "HEAD" else reply.body
        if not self._stream.closed():
            self.connection.write_headers(status, headers, body)
            await self._has_arrived.wait()
            self.connection.finish()


class HalfCloseStream(IOStream):
    """Stays open for a client that shuts its own side after the request, as netcat does."""

    def read_from_fd(self, buf: bytearray | memoryview) -> int | None:
        count = super().read_from_fd(buf)
        if count == 0 and not self.reading():
            asyncio.get_running_loop().remove_reader(self.socket)
            return None
        return count
