"""The headers that carry a verdict, and how they join a record's own."""

from functools import lru_cache

from stream_dedup.engine.verdict import Reason, Verdict, Verdicts
from stream_dedup.formats.values.decoder import Headers

Header = tuple[str, bytes | None]

PREFIX = "dedup."

_BY_REASON: list[list[Header]] = [
    [("dedup.status", reason.status.encode()), ("dedup.reason", reason.name.lower().encode())]
    for reason in Reason
]


def verdict_headers(verdict: Verdict) -> list[Header]:
    headers = _BY_REASON[Reason[verdict.reason.upper()]]
    if verdict.similar_to is not None:
        headers = _with_similar(headers, verdict.similar_to)
    if verdict.duplicate_of is not None and verdict.similarity is not None:
        headers = _with_original(headers, verdict.duplicate_of, verdict.similarity)
    if verdict.copy is not None:
        headers = [*headers, _copy(verdict.copy)]
    return _with_story(headers, verdict.story)


def batch_headers(verdicts: Verdicts, *, with_duplicates: bool) -> list[list[Header]]:
    """For each message. Those that name no original share their lists."""
    headers = list(map(_BY_REASON.__getitem__, verdicts.reasons.tolist()))
    for row, id in verdicts.similar_to.items():
        headers[row] = _with_similar(headers[row], id)
    if with_duplicates:
        rows, similarities = verdicts.duplicate_rows.tolist(), verdicts.similarities.tolist()
        for row, id, similarity in zip(rows, verdicts.duplicate_of, similarities, strict=True):
            headers[row] = _with_original(headers[row], id, similarity)
        if verdicts.copy_numbers is not None:
            for row, number in zip(rows, verdicts.copy_numbers.tolist(), strict=True):
                if number:
                    headers[row].append(_copy(number))
    return list(map(_with_story, headers, verdicts.stories)) if verdicts.stories else headers


def joined(old: Headers, prefix: str, new: list[Header]) -> list[Header]:
    return [*(header for header in old or () if not header[0].startswith(prefix)), *new]


def _with_original(headers: list[Header], id: str, similarity: float) -> list[Header]:
    return [*headers, ("dedup.duplicate_of", id.encode()), _similarity(similarity)]


def _with_similar(headers: list[Header], id: str) -> list[Header]:
    return [*headers, ("dedup.similar_to", id.encode())]


def _with_story(headers: list[Header], id: str | None) -> list[Header]:
    return [*headers, ("dedup.story", id.encode())] if id else headers


def _copy(number: int) -> Header:
    return "dedup.copy", b"%d" % number


@lru_cache(10_001)  # it has four decimals
def _similarity(value: float) -> Header:
    return "dedup.similarity", b"%a" % value
