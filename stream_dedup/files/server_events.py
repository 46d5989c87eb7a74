"""Reads server-sent events, as Mastodon streams them. Each becomes {"event": …, "data": …}."""

from collections.abc import Iterable, Iterator

from stream_dedup.files.chunk import Chunk
from stream_dedup.files.lines import read_raw_lines
from stream_dedup.formats.causes import NOT_UTF8
from stream_dedup.formats.json.splicing import encode


def read_server_events(blocks: Iterable[bytes]) -> Iterator[Chunk]:
    """Each `data` line is a row. Its value stays a string, as on Mastodon's WebSocket."""
    event = b"message"
    for chunk in read_raw_lines(blocks):
        documents, raws, lines, errors = [], list[bytes](), [], {}
        for raw, line in zip(chunk.raws, chunk.lines, strict=True):
            field, colon, value = raw.partition(b":")
            if field == b"event":
                event = value.strip()
            elif not colon or field not in (b"", b"id", b"retry"):  # the first is a comment
                try:
                    row = {"event": event.decode(), "data": value.removeprefix(b" ").decode()}
                except UnicodeDecodeError:
                    row, errors[len(raws)] = {}, NOT_UTF8
                if field != b"data":
                    errors[len(raws)] = "not a line of a server-sent event"
                documents.append(encode(row))
                raws.append(raw)
                lines.append(line)
                event = b"message"
        yield Chunk(documents, raws, lines, errors)
