"""Reads JSON Lines in which any line may wrap rows, as a page of an API's reply does."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from stream_dedup.errors import InputError
from stream_dedup.files.chunk import Chunk
from stream_dedup.files.json.arrays import numbered, split
from stream_dedup.files.json.splitter import Route, Splitter
from stream_dedup.files.lines import read_json_lines
from stream_dedup.formats.fields.steps import EACH

_LONGEST_PAGE = 2**20  # bytes; a longer line gives up its rows as it comes


def read_pages(blocks: Iterable[bytes], routes: list[Route]) -> Iterator[Chunk]:
    """A damaged line is one bad row. Only a long one raises InputError, after its sound rows."""
    return numbered(_Pages(blocks, routes).chunks())


class _Pages:
    def __init__(self, blocks: Iterable[bytes], routes: list[Route]) -> None:
        self._blocks, self._routes = iter(blocks), routes
        self._line, self._rest = 1, b""
        self._may_wrap = _pattern_of(routes).search

    def chunks(self) -> Iterator[Chunk]:
        while True:
            end = self._rest.rfind(b"\n") + 1
            lines, self._rest = self._rest[:end], self._rest[end:]
            yield from self._of_lines(lines)
            if len(self._rest) > _LONGEST_PAGE:
                yield from self._of_long_line()
            elif (block := next(self._blocks, None)) is not None:
                self._rest += block
            else:
                yield from self._of_lines(self._rest)
                return

    def _of_lines(self, lines: bytes) -> Iterator[Chunk]:
        chunks = read_json_lines([lines], self._line)
        self._line += lines.count(b"\n")
        return map(self._unwrapped, chunks) if self._may_wrap(lines) else chunks

    def _unwrapped(self, chunk: Chunk) -> Chunk:
        rows: list[tuple[bytes, bytes, int, bytes]] = []
        for raw, line in zip(chunk.raws, chunk.lines, strict=True):
            for part in self._of_page(raw, line) or [Chunk([raw], [raw], [line])]:
                rows += zip(
                    part.documents, part.raws, part.lines, part.parents or [b""], strict=False
                )
        documents, raws, lines, parents = zip(*rows, strict=True) if rows else ((), (), (), ())
        return Chunk(documents, raws, lines, parents=parents)

    def _of_page(self, raw: bytes, line: int) -> list[Chunk] | None:
        if self._may_wrap(raw):
            with suppress(InputError):
                chunks = list(split([raw], splitter := Splitter(self._routes, line)))
                return chunks if splitter.has_unwrapped else None
        return None

    def _of_long_line(self) -> Iterator[Chunk]:
        try:
            yield from split(self._rest_of_line(), Splitter(self._routes, self._line))
        except InputError as error:
            raise InputError(f"line {self._line}: {error}") from None
        self._line += 1

    def _rest_of_line(self) -> Iterator[bytes]:
        block: bytes | None = self._rest
        while block is not None:
            part, line_end, self._rest = block.partition(b"\n")
            yield part
            block = None if line_end else next(self._blocks, None)


def _pattern_of(routes: list[Route]) -> re.Pattern[bytes]:
    """Finds the name of any array of rows. Most lines of a stream have none, and stay uncut."""
    names = {route[-1] for route in routes}
    if any(name == EACH or name.isdigit() for name in names):
        return re.compile(rb"\[")
    spellings = {json.dumps(name, ensure_ascii=plain) for name in names for plain in (True, False)}
    return re.compile(f"(?:{'|'.join(map(re.escape, spellings))})\\s*+:\\s*+\\[".encode())
