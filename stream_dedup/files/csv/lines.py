"""The lines of a table, which can be read again when a stray quote has joined them."""

import csv
import io
from collections.abc import Iterable
from typing import IO, Self

LONGEST_PART = 2**19  # bytes; more than any header


class Lines:
    """As an iterator it serves the csv module, and raises csv.Error if a row grows too long."""

    def __init__(self, blocks: Iterable[bytes]) -> None:
        self.number = 1  # of the line that is read next
        self.first = 1  # of the row
        self.single_until = 0  # a row that starts above this line may not span lines
        self.taken: list[bytes] = []  # by the csv module, of the row
        self._taken_bytes = 0
        self._blocks = filter(None, blocks)
        self._files: list[IO[bytes]] = [io.BytesIO()]  # a block, under what is to be read again
        self.ready_bytes = 0  # of the whole lines that can be read without waiting

    def start_row(self) -> None:
        self.first, self.taken, self._taken_bytes = self.number, [], 0

    def read(self) -> bytes:
        """A line with its end, or the next part of a long one. Empty at the end of the table."""
        part = self._files[-1].readline(LONGEST_PART)
        self.ready_bytes -= len(part)
        while part[-1:] != b"\n":
            if len(part) == LONGEST_PART or not self._turn_to_next_file():
                return part
            more = self._files[-1].readline(LONGEST_PART - len(part))
            self.ready_bytes -= len(more)
            part += more
        self.number += 1
        return part

    def unread(self, row: IO[bytes]) -> None:
        """Goes back to the start of the row. The file holds all that was read of it."""
        self.number = self.first
        self.ready_bytes += row.seek(0, io.SEEK_END)
        row.seek(0)
        self._files.append(row)

    def close(self) -> None:
        while self._files:
            self._files.pop().close()

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> str:
        if self.taken and self.first < self.single_until:
            raise csv.Error
        if not (line := self.read()):
            raise StopIteration
        self.taken.append(line)
        self._taken_bytes += len(line)
        if self._taken_bytes >= LONGEST_PART:
            raise csv.Error
        return as_text(line)

    def _turn_to_next_file(self) -> bool:
        if len(self._files) > 1:
            self._files.pop().close()
            return True
        block = next(self._blocks, b"")
        self._files[0] = io.BytesIO(block)
        self.ready_bytes = block.rfind(b"\n") + 1
        return bool(block)


def as_text(line: bytes) -> str:
    return line.decode("utf-8", "surrogateescape")
