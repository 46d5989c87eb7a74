"""Admits the requests under /v1, and answers them."""

import asyncio
import hashlib
import hmac
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import Any, TypeVar
from urllib.parse import unquote_to_bytes

import msgspec

from stream_dedup.engine.verdict import JsonVerdict
from stream_dedup.monitor.api.index import Index, Refusal, TooLarge, Unavailable
from stream_dedup.monitor.api.queries import QueryReader
from stream_dedup.monitor.reply import Reply, Request

log = logging.getLogger(__name__)
T = TypeVar("T")

PREFIX = "/v1/"
LARGEST_BODY = 2**20  # bytes
MOST_IN_HAND = 32  # well under the server's connections, so that the probes always find room
_PATIENCE_S = 8  # less than a connection lasts, so that the client is told
_STATUSES = (200, 204, 400, 401, 404, 405, 413, 421, 429, 500, 503)
_QUERY, _ORIGINAL = "/v1/query", "/v1/originals/{id}"


class Api:
    """Used from the server's thread alone. One more thread does all the work, in turn."""

    def __init__(self, token: str, reader: QueryReader, index: Index) -> None:
        self._digest = _digest(token)
        self._reader, self._index = reader, index
        self._thread = ThreadPoolExecutor(1, "api")
        self._in_hand: set[Request] = set()
        self.scopes = reader.scopes
        self.answered = dict.fromkeys(_STATUSES, 0)
        self.routes: dict[str, dict[str, Callable[[Request], Awaitable[Reply]]]] = {
            _QUERY: {"POST": self._query},
            _ORIGINAL: {"GET": self._original, "DELETE": self._forget},
        }

    def admit(self, request: Request) -> Reply | None:
        """By the headers alone. Without a refusal, the request is in hand until `release`."""
        scheme, _, token = request.authorization.partition(" ")
        if (
            not hmac.compare_digest(_digest(token.strip()), self._digest)
            or scheme.lower() != "bearer"
        ):
            cause = "send the worker's --api-token as `Authorization: Bearer TOKEN`"
            return self._refusal(HTTPStatus.UNAUTHORIZED, cause, ("WWW-Authenticate", "Bearer"))
        if (methods := self.routes.get(_route_of(request.path))) is None:
            return self._refusal(HTTPStatus.NOT_FOUND, "there is no such route")
        if request.method not in methods:
            allowed = ", ".join(methods)
            return self._refusal(
                HTTPStatus.METHOD_NOT_ALLOWED, f"use {allowed}", ("Allow", allowed)
            )
        if len(self._in_hand) >= MOST_IN_HAND:
            cause = f"{MOST_IN_HAND} requests are in hand already"
            return self._refusal(HTTPStatus.TOO_MANY_REQUESTS, cause, ("Retry-After", "1"))
        self._in_hand.add(request)
        return None

    def release(self, request: Request) -> None:
        self._in_hand.discard(request)

    def too_large(self) -> Reply:
        return self._refusal(TooLarge.status, f"a body may have {LARGEST_BODY} bytes")

    async def reply(self, request: Request) -> Reply:
        try:
            async with asyncio.timeout(_PATIENCE_S):
                reply = await self.routes[_route_of(request.path)][request.method](request)
        except Refusal as refusal:
            return self._refusal(refusal.status, str(refusal))
        except TimeoutError:
            cause = f"no answer in {_PATIENCE_S} s. A forget may still commit"
            return self._refusal(Unavailable.status, cause)
        except Exception:
            log.exception("an API request failed")
            return self._refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "failed; see the worker's log")
        self.answered[reply.status] += 1
        return reply

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def _query(self, request: Request) -> Reply:
        def answer(body: bytes) -> Reply:
            batch, is_array = self._reader.read(body)
            verdicts = list(map(JsonVerdict.of, self._index.query(batch) if len(batch) else []))
            return _json(verdicts if is_array else verdicts[0])

        return await self._in_turn(answer, bytes(request.body))

    async def _original(self, request: Request) -> Reply:
        id = _id_in(request.path)
        if (original := await self._in_turn(self._index.original, id)) is None:
            return _json({"error": "the index has no original with that id"}, HTTPStatus.NOT_FOUND)
        counted = {} if original.copies is None else {"copies": original.copies}
        return _json({"id": id, "time": original.time_ms, "expires": original.expires_ms} | counted)

    async def _forget(self, request: Request) -> Reply:
        id = _id_in(request.path)
        await self._index.forget(id, await self._in_turn(self._index.holders, id))
        return Reply(b"", status=HTTPStatus.NO_CONTENT)

    def _in_turn(self, work: Callable[[Any], T], argument: object) -> Awaitable[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work, argument)

    def _refusal(self, status: HTTPStatus, cause: str, *headers: tuple[str, str]) -> Reply:
        self.answered[status] += 1
        return _json({"error": cause}, status)._replace(headers=headers)


def _digest(token: str) -> bytes:
    """Of one length, so that comparing two gives nothing away."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _route_of(path: str) -> str:
    start = _ORIGINAL.removesuffix("{id}")
    return _ORIGINAL if path.startswith(start) and path != start else path


def _id_in(path: str) -> str:
    written = path.removeprefix(_ORIGINAL.removesuffix("{id}")).encode("latin-1")
    try:
        return unquote_to_bytes(written).decode()
    except UnicodeDecodeError:
        raise Refusal("the id must be percent-encoded UTF-8") from None


def _json(value: object, status: HTTPStatus = HTTPStatus.OK) -> Reply:
    return Reply(msgspec.json.encode(value), "application/json", status)
