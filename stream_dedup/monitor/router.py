"""Finds a request's route, and calls it where it holds up no other route."""

import asyncio
import ipaddress
import logging
import threading
from contextlib import suppress
from http import HTTPStatus

from stream_dedup.monitor.api.routes import PREFIX, Api
from stream_dedup.monitor.reply import Reply, Request, Route, Routes

log = logging.getLogger(__name__)


class Router:
    """Each route has one call at a time, so a slow one takes a single thread."""

    def __init__(self, routes: Routes, api: Api | None, loopback_name: str | None) -> None:
        self._api = api
        self._routes = routes
        self._loopback_name = loopback_name
        self._locks = {path: asyncio.Lock() for path in routes}

    def api_for(self, request: Request) -> Api | None:
        is_meant = request.path.startswith(PREFIX) and self._answers_to(request.host)
        return self._api if is_meant else None

    async def reply(self, request: Request) -> Reply:
        """For a request that is not the API's."""
        path = request.path
        if request.method not in ("GET", "HEAD") and not path.startswith(PREFIX):
            return Reply(b"only GET and HEAD are served\n", status=HTTPStatus.NOT_IMPLEMENTED)
        if not self._answers_to(request.host):
            refusal = b"on loopback, the Host header must be localhost or an IP address\n"
            return Reply(refusal, status=HTTPStatus.FORBIDDEN)
        if path not in self._routes:
            return Reply(b"not found\n", status=HTTPStatus.NOT_FOUND)
        lock = self._locks[path]
        await lock.acquire()
        call = _in_thread(self._routes[path])
        # The lock goes with the call, which outlasts a request that is dropped.
        call.add_done_callback(lambda _: lock.release())
        return await asyncio.shield(call)

    def _answers_to(self, host_header: str) -> bool:
        """A web site can point its own name at loopback, and then read the replies as its own."""
        if self._loopback_name is None:
            return True
        written = host_header.strip().lower()
        name = written[1:].partition("]")[0] if written[:1] == "[" else written.partition(":")[0]
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return name in ("", "localhost", self._loopback_name.lower())
        return True


def _in_thread(route: Route) -> asyncio.Future[Reply]:
    """A daemon thread, since an executor's would keep the process from exiting."""
    loop = asyncio.get_running_loop()
    call: asyncio.Future[Reply] = loop.create_future()

    def run() -> None:
        try:
            reply = route()
        except Exception:
            log.exception("an HTTP request failed")
            reply = Reply(b"failed; see the log\n", status=HTTPStatus.INTERNAL_SERVER_ERROR)
        with suppress(RuntimeError):  # the server has closed meanwhile
            loop.call_soon_threadsafe(call.set_result, reply)

    try:
        threading.Thread(target=run, name="http-route", daemon=True).start()
    except RuntimeError:
        call.set_result(Reply(b"out of threads\n", status=HTTPStatus.SERVICE_UNAVAILABLE))
    return call
