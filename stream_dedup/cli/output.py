"""Standard output, for the commands whose rows another program reads."""

import os
import select
from collections.abc import Iterable

from stream_dedup.errors import DedupError, SettingsError
from stream_dedup.formats.json.splicing import Written

SIGNAL_EXIT = 128  # plus the signal's number, as shells report it
_MOST_GATHERED = 2**18  # bytes, for one write


def require_output() -> os.stat_result:
    try:
        return os.fstat(1)
    except OSError:  # the next file opened, one of the index's, would take its place
        raise SettingsError("standard output is closed") from None


def write_output(pieces: Iterable[Written]) -> None:
    """Hands all of them to the system, past any buffer that a kill would lose."""
    gathered = bytearray()
    for piece in pieces:
        if len(gathered) + len(piece) <= _MOST_GATHERED:
            gathered += piece
        else:
            _write_whole(gathered)
            _write_whole(piece)
            gathered = bytearray()
    _write_whole(gathered)


def _write_whole(data: Written | bytearray) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(1, rest) :]
        except BlockingIOError:
            select.select([], [1], [])
        except BrokenPipeError:
            raise
        except OSError as error:
            raise DedupError(f"cannot write the output: {error.strerror}") from None
