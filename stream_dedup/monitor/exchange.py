"""One connection's request and its reply."""

import asyncio
import time

from tornado import httputil
from tornado.iostream import IOStream

from stream_dedup.monitor.reply import HEADERS
from stream_dedup.monitor.router import Router


class Exchange(httputil.HTTPMessageDelegate):
    """Tornado calls it as the request arrives. No route reads a body, so none is kept."""

    connection: httputil.HTTPConnection

    def __init__(self, stream: IOStream, router: Router, most_time_s: float) -> None:
        self._stream = stream
        self._router = router
        self._method = self._target = self._host = ""
        self._answering: asyncio.Task[None] | None = None
        # Never put off, so that neither a dripping client nor a slow reader can stay.
        self._deadline = asyncio.get_running_loop().call_later(most_time_s, self.close)

    @property
    def has_request(self) -> bool:
        return self._answering is not None

    def headers_received(
        self,
        start_line: httputil.RequestStartLine | httputil.ResponseStartLine,
        headers: httputil.HTTPHeaders,
    ) -> None:
        assert isinstance(start_line, httputil.RequestStartLine)
        self._method, self._target = start_line.method, start_line.path
        self._host = headers.get("Host", "")

    def finish(self) -> None:
        self._answering = asyncio.create_task(self._answer())

    def close(self) -> None:
        self._deadline.cancel()
        self._stream.close()
        if self._answering:
            self._answering.cancel()

    async def _answer(self) -> None:
        reply = await self._router.reply(self._method, self._target, self._host)
        status = httputil.ResponseStartLine("HTTP/1.1", reply.status, reply.status.phrase)
        headers = httputil.HTTPHeaders(HEADERS)
        headers["Date"] = httputil.format_timestamp(time.time())
        headers["Content-Type"] = reply.content_type
        headers["Content-Length"] = str(len(reply.body))
        body = None if self._method == "HEAD" else reply.body
        if not self._stream.closed():
            self.connection.write_headers(status, headers, body)
            self.connection.finish()


class HalfCloseStream(IOStream):
    """Stays open for a client that shuts its own side after the request, as netcat does."""

    def read_from_fd(self, buf: bytearray | memoryview) -> int | None:
        count = super().read_from_fd(buf)
        if count == 0 and not self.reading():
            asyncio.get_running_loop().remove_reader(self.socket)
            return None
        return count
