"""What the routes need of the live index, and the ways in which a request is refused."""

from http import HTTPStatus
from typing import Protocol

from stream_dedup.engine.batch import Batch
from stream_dedup.engine.verdict import Verdict
from stream_dedup.engine.view import Original


class Refusal(Exception):
    """Its message is the cause, for the client."""

    status = HTTPStatus.BAD_REQUEST


class TooLarge(Refusal):
    status = HTTPStatus(413)  # Python has renamed it


class Misdirected(Refusal):
    """Another worker can answer."""

    status = HTTPStatus.MISDIRECTED_REQUEST


class Unavailable(Refusal):
    """This worker may answer later."""

    status = HTTPStatus.SERVICE_UNAVAILABLE


class Index(Protocol):
    """Each method raises a Refusal rather than guess. All but `forget` may block."""

    def query(self, batch: Batch) -> list[Verdict]: ...

    def original(self, id: str) -> Original | None: ...

    def holders(self, id: str) -> set[int]:
        """The first step of a forget: the tasks of this worker that have such an original."""

    async def forget(self, id: str, holders: set[int]) -> None:
        """Returns once the changelog has it."""
