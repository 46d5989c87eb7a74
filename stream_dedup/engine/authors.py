"""Counts distinct authors by their hashes, in 2 KB at most."""

from collections.abc import Iterable

import msgspec
import numpy as np

_LISTED = 256  # as many bytes as the registers take
_REGISTERS = 2048  # the standard error is 0.83 / sqrt of this, or 1.8%
_RANK_BITS = 53  # what is left of a hash beside its register


class Authors(msgspec.Struct, array_like=True, gc=False):
    """Persisted. `seen` lists the hashes, and once they are too many it is a HyperLogLog.

    The count then rises by the inverse of the chance that a new author raises a register (Cohen's
    historic inverse probability), so it never falls, and has no seam where the list ends.
    """

    count: float = 0
    seen: bytes = b""

    def add(self, author: int) -> None:
        """0 is no author."""
        if not author:
            return
        if self.count > _LISTED:
            place, rank = _register_of(author)
            if rank > self.seen[place]:
                self.count += _REGISTERS / float((0.5 ** np.frombuffer(self.seen, np.uint8)).sum())
                self.seen = self.seen[:place] + bytes([rank]) + self.seen[place + 1 :]
        elif (written := author.to_bytes(8, "little")) not in self.seen:
            self.count, self.seen = self.count + 1, self.seen + written
            if self.count > _LISTED:
                self.seen = _registers(np.frombuffer(self.seen, "<u8").tolist())


def _register_of(author: int) -> tuple[int, int]:
    rest, place = divmod(author, _REGISTERS)
    return place, _RANK_BITS + 1 - rest.bit_length()


def _registers(authors: Iterable[int]) -> bytes:
    registers = bytearray(_REGISTERS)
    for place, rank in map(_register_of, authors):
        registers[place] = max(registers[place], rank)
    return bytes(registers)
