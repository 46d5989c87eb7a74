"""Reads RSS and Atom files: a row for each entry."""

from collections.abc import Iterable, Iterator

from stream_dedup.errors import InputError
from stream_dedup.files.chunk import Chunk
from stream_dedup.formats.rss import Entry, Splitter


def read_rss(blocks: Iterable[bytes], *, is_transcoded: bool = False) -> Iterator[Chunk]:
    """Raises InputError for other XML, and after its entries for a feed that is cut short."""
    splitter = Splitter(is_transcoded=is_transcoded)
    for block in blocks:
        entries: list[Entry] = []
        try:
            entries.extend(splitter.feed(block))
        finally:
            yield _chunk(entries)
    splitter.finish()


def _chunk(entries: list[Entry]) -> Chunk:
    documents, errors = [b""] * len(entries), {}
    for row, entry in enumerate(entries):
        try:
            documents[row] = entry.to_json()
        except InputError as error:
            errors[row] = str(error)
    return Chunk(documents, [each.raw for each in entries], [each.line for each in entries], errors)
