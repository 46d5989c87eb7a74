"""What the routes need of the live index, and the ways in which a request is refused."""

from collections.abc import Collection
from http import HTTPStatus
from typing import Protocol

from stream_dedup.engine.batch import Batch
from stream_dedup.engine.groups.summaries import Summary
from stream_dedup.engine.review.differences import Comparison
from stream_dedup.engine.review.messages import Message, Page
from stream_dedup.engine.verdict import Verdict
from stream_dedup.engine.view import Original


class Refusal(Exception):
    """Its message is the cause, for the client."""

    status = HTTPStatus.BAD_REQUEST


class NotFound(Refusal):
    status = HTTPStatus.NOT_FOUND


class Conflict(Refusal):
    status = HTTPStatus.CONFLICT


class Gone(Refusal):
    status = HTTPStatus.GONE


class TooLarge(Refusal):
    status = HTTPStatus(413)  # Python has renamed it


class Misdirected(Refusal):
    """Another worker can answer."""

    status = HTTPStatus.MISDIRECTED_REQUEST


class Unavailable(Refusal):
    """This worker may answer later."""

    status = HTTPStatus.SERVICE_UNAVAILABLE


class Index(Protocol):
    """Each method raises a Refusal rather than guess. A scope of None stands for any.

    The plain ones may block. The others return once the changelog has their change.
    """

    def query(self, batch: Batch) -> list[Verdict]: ...

    def explain(self, batch: Batch, row: int, verdict: Verdict) -> Message: ...

    def original(self, id: str, scope: bytes | None) -> Original | None: ...

    def message(self, id: str, scope: bytes | None) -> Message | None: ...

    def copies(self, id: str, scope: bytes | None, after: bytes) -> Page | None: ...

    def story(self, id: str, scope: bytes | None, after: bytes) -> tuple[Summary, Page] | None: ...

    async def forget(self, id: str) -> None: ...

    async def forget_author(self, author: bytes) -> None: ...

    async def release(self, id: str, scope: bytes | None) -> bool:
        """False if there is no such message."""


class Texts(Protocol):
    """For the page. Neither method raises, and both may block."""

    def texts(self, names: Collection[tuple[str, bytes]]) -> dict[tuple[str, bytes], str]:
        """Of the live originals with these ids and scopes, as far as they can be read now."""

    def compare(self, original: str, text: str) -> Comparison | None: ...
