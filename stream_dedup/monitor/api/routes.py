"""Admits the requests under /v1, and turns their answers and refusals into replies."""

import asyncio
import hashlib
import hmac
import json
import logging
import re
from http import HTTPStatus
from urllib.parse import unquote_to_bytes

from stream_dedup.monitor.api.answers import Answer, Answers
from stream_dedup.monitor.api.index import Refusal, TooLarge, Unavailable
from stream_dedup.monitor.reply import Reply, Request

log = logging.getLogger(__name__)

PREFIX = "/v1/"
LARGEST_BODY = 2**20  # bytes
MOST_IN_HAND = 32  # well under the server's connections, so that the probes always find room
_PATIENCE_S = 8  # less than a connection lasts, so that the client is told
_STATUSES = (200, 204, 400, 401, 404, 405, 409, 410, 413, 421, 429, 500, 503)


class Api:
    """Used from the server's thread alone."""

    def __init__(self, token: str, answers: Answers) -> None:
        self._digest = _digest(token)
        self._in_hand: set[Request] = set()
        self.scopes, self.routes, self.close = answers.scopes, answers.routes, answers.close
        self.answered = dict.fromkeys(_STATUSES, 0)

    def admit(self, request: Request) -> Reply | None:
        """By the headers alone. Without a refusal, the request is in hand until `release`."""
        scheme, _, token = request.authorization.partition(" ")
        if (
            not hmac.compare_digest(_digest(token.strip()), self._digest)
            or scheme.lower() != "bearer"
        ):
            cause = "send the worker's --api-token as `Authorization: Bearer TOKEN`"
            return self._refusal(HTTPStatus.UNAUTHORIZED, cause, ("WWW-Authenticate", "Bearer"))
        if not (methods := self._route(request)[0]):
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
                methods, id = self._route(request)
                body = await methods[request.method](_decoded(id), request)
        except Refusal as refusal:
            return self._refusal(refusal.status, str(refusal))
        except TimeoutError:
            cause = f"no answer in {_PATIENCE_S} s. A change may still commit"
            return self._refusal(Unavailable.status, cause)
        except Exception:
            log.exception("an API request failed")
            return self._refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "failed; see the worker's log")
        reply = Reply(b"", status=HTTPStatus.NO_CONTENT) if body is None else _json(body)
        self.answered[reply.status] += 1
        return reply

    def _route(self, request: Request) -> tuple[dict[str, Answer], str]:
        """Its methods, and the id in its path."""
        for route, methods in self.routes.items():
            if found := re.fullmatch(route.replace("{id}", "(.+)"), request.path):
                return methods, "".join(found.groups())
        return {}, ""

    def _refusal(self, status: HTTPStatus, cause: str, *headers: tuple[str, str]) -> Reply:
        self.answered[status] += 1
        return _json({"error": cause}, status)._replace(headers=headers)


def _digest(token: str) -> bytes:
    """Of one length, so that comparing two gives nothing away."""
    return hashlib.sha256(token.encode(errors="replace")).digest()


def _decoded(id: str) -> str:
    try:
        return unquote_to_bytes(id.encode("latin-1")).decode()
    except UnicodeDecodeError:
        raise Refusal("the id must be percent-encoded UTF-8") from None


def _json(value: object, status: HTTPStatus = HTTPStatus.OK) -> Reply:
    return Reply(json.dumps(value, separators=(",", ":")).encode(), "application/json", status)
