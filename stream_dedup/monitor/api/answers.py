"""What each route under /v1 does with a request that has been admitted."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar
from urllib.parse import parse_qs

import msgspec

from stream_dedup.engine.batch import SCOPE_SEPARATOR
from stream_dedup.engine.review.messages import Page
from stream_dedup.engine.verdict import JsonVerdict
from stream_dedup.formats.shown import explanation, message_shown, post_shown, summary_shown
from stream_dedup.monitor.api.index import Index, NotFound, Refusal
from stream_dedup.monitor.api.queries import QueryReader
from stream_dedup.monitor.reply import Request
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields

T = TypeVar("T")
# Takes the id in the path, and gives the body of the answer, or None for none.
Answer = Callable[[str, Request], Awaitable[object]]

_CURSOR = re.compile("([0-9a-f]{32})?")
_NO_ORIGINAL = "the index has no original with that id"
_NO_COPIES = "copies are not kept, since the worker was started without --keep-copies"


class Answers:
    """Each raises a Refusal. One more thread does all the reading, in turn."""

    def __init__(self, index: Index, config: Config, fields: Fields, *, shows_text: bool) -> None:
        self._index, self._config, self._fields = index, config, fields
        self._reader, self._shows_text = QueryReader(config, fields), shows_text
        self._thread = ThreadPoolExecutor(1, "api")
        self.scopes = self._reader.scopes
        # Of two that fit a path, the first counts.
        self.routes: dict[str, dict[str, Answer]] = {
            "/v1/query": {"POST": self._query},
            "/v1/messages/{id}/release": {"POST": self._release},
            "/v1/messages/{id}": {"GET": self._message},
            "/v1/originals/{id}/copies": {"GET": self._copies},
            "/v1/originals/{id}": {"GET": self._original, "DELETE": self._forget},
            "/v1/stories/{id}": {"GET": self._story},
            "/v1/authors/{id}": {"DELETE": self._forget_author},
        }

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def _query(self, _: str, request: Request) -> object:
        def answer(body: bytes) -> object:
            batch, explained, is_array = self._reader.read(body)
            verdicts = self._index.query(batch) if len(batch) else []
            shown = msgspec.to_builtins(list(map(JsonVerdict.of, verdicts)))
            for row in explained:
                message = self._index.explain(batch, row, verdicts[row])
                shown[row] |= explanation(message, with_text=self._shows_text)
            return shown if is_array else shown[0]

        return await self._in_turn(answer, bytes(request.body))

    async def _message(self, id: str, request: Request) -> object:
        if not (message := await self._in_turn(self._index.message, id, self._scope(request))):
            raise self._no_message()
        return message_shown(message, len(self.scopes), with_text=self._shows_text)

    async def _original(self, id: str, request: Request) -> object:
        if not (original := await self._in_turn(self._index.original, id, self._scope(request))):
            raise NotFound(_NO_ORIGINAL)
        counted = {} if original.copies is None else {"copies": original.copies}
        return {"id": id, "time": original.time_ms, "expires": original.expires_ms} | counted

    async def _copies(self, id: str, request: Request) -> object:
        if not self._config.keep_copies:
            raise NotFound(_NO_COPIES)
        place = self._scope(request), _cursor(request)
        if not (page := await self._in_turn(self._index.copies, id, *place)):
            raise NotFound(_NO_ORIGINAL)
        return _paged("copies", page, with_text=False)

    async def _story(self, id: str, request: Request) -> object:
        if not self._config.stories:
            raise NotFound("there are no stories, since the worker was started without --stories")
        place = self._scope(request), _cursor(request)
        if not (found := await self._in_turn(self._index.story, id, *place)):
            raise NotFound("the index has no story with that id")
        summary = summary_shown(found[0], len(self._config.scopes))
        return summary | _paged("members", found[1], with_text=self._shows_text)

    async def _release(self, id: str, request: Request) -> None:
        if not await self._index.release(id, self._scope(request)):
            raise self._no_message()

    async def _forget(self, id: str, _: Request) -> None:
        await self._index.forget(id)

    async def _forget_author(self, author: str, _: Request) -> None:
        if not self._fields.author_field:
            raise Refusal(
                "the worker knows no authors, since it was started without --author-field"
            )
        await self._index.forget_author(author.encode())

    def _no_message(self) -> NotFound:
        if self._config.keep_copies:
            return NotFound("the index has no message with that id")
        return NotFound(f"{_NO_ORIGINAL}, and {_NO_COPIES}")

    def _scope(self, request: Request) -> bytes | None:
        if not self.scopes or not (parts := _parameter("scope", request)):
            return None
        if len(parts) != len(self.scopes):
            raise Refusal(
                f"give `scope` once for each of these, in order: {', '.join(self.scopes)}"
            )
        return SCOPE_SEPARATOR.join(part.encode("latin-1") for part in parts)

    def _in_turn(self, work: Callable[..., T], *arguments: object) -> Awaitable[T]:
        return asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)


def _parameter(name: str, request: Request) -> list[str]:
    """A character for each byte, since a key need not be text."""
    return parse_qs(request.query, keep_blank_values=True, encoding="latin-1").get(name, [])


def _cursor(request: Request) -> bytes:
    if not _CURSOR.fullmatch(cursor := "".join(_parameter("cursor", request))):
        raise Refusal("`cursor` must be the `next` of an earlier answer")
    return bytes.fromhex(cursor)


def _paged(name: str, page: Page, *, with_text: bool) -> dict[str, Any]:
    posts = [post_shown(post, with_text=with_text) for post in page.posts]
    return {name: posts, "next": page.next.hex() if page.next else None}
