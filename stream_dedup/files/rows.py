"""Reads any supported file as batches for the engine."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import xxhash
from msgspec.structs import replace

from stream_dedup.engine.batch import LONGEST_ID, Batch, Content
from stream_dedup.errors import InputError, SettingsError
from stream_dedup.files.beside import in_files
from stream_dedup.files.binary import read_binary
from stream_dedup.files.chunk import MOST_ROWS, OVERSIZE, Chunk, ObjectLines
from stream_dedup.files.compression import plain_name
from stream_dedup.files.hints import SAMPLE_SIZE, hint
from stream_dedup.files.json.reader import read_json, read_pages
from stream_dedup.files.json.splitter import routes_of
from stream_dedup.files.lines import read_json_lines, read_plain_lines
from stream_dedup.files.rss import read_rss
from stream_dedup.files.server_events import read_server_events
from stream_dedup.files.sniff import sniff, table_kind
from stream_dedup.files.source import Source
from stream_dedup.formats.causes import NOT_UTF8, printable, quoted
from stream_dedup.formats.fields.extract import NO_TEXT, Extractor
from stream_dedup.formats.fields.paths import PARENT, VALUE, FieldPath, has_any
from stream_dedup.formats.json.documents import Columns, DocumentDecoder, blanked, parse_object
from stream_dedup.formats.json.large import parsed
from stream_dedup.formats.json.members import MISSING
from stream_dedup.formats.json.splicing import MEMBER
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import under_feed
from stream_dedup.settings.matching import resolve
from stream_dedup.settings.tagging import Tagging
from stream_dedup.sketch.columns import are_filled
from stream_dedup.sketch.sketcher import sketch_width

STDIN = "-"
NO_ROW_HAS = "no row has the field"
_LONGEST_FILE_NAME = LONGEST_ID - 64  # leaves room for the line and the hash
_MOST_SAMPLES = 2**19  # and keys, of a batch


@dataclass
class Rows:
    """Consecutive rows of one file. `batch` holds those that are not in `chunk.errors`."""

    file: str
    chunk: Chunk
    batch: Batch
    valid: Sequence[int]  # the row in `chunk` of each in `batch`
    extras: dict[str, list[Any]]  # by path, for the rows in `batch`; None where missing
    tagged: list[int]  # the rows in `chunk` that have a verdict from an earlier run
    bytes_read: int  # of all files so far, as they are on disk

    def problem(self, row: int) -> str:
        """Of a row in `chunk.errors`, with its place."""
        return f"{self.file}: line {self.chunk.lines[row]}: {self.chunk.errors[row]}"


class RowReader:
    """Raises SettingsError if the settings make no sense for files. `notify` gets warnings."""

    def __init__(
        self,
        config: Config,
        fields: Fields,
        tagging: Tagging,
        extra: Sequence[str] = (),
        notify: Callable[[str], object] = lambda note: None,
        guesses_tables: bool = True,
    ) -> None:
        self._tagging, self._notify, self._guesses_tables = tagging, notify, guesses_tables
        self._config = config
        # A file of settings for `run` may take the author from a key or a header.
        self._extractor = Extractor(
            replace(fields, author_field=in_files(fields.author_field)), config
        )
        self._extras = [FieldPath(path) for path in extra]
        self._fields, self._routes = fields, routes_of(fields.rows)
        paths = [*self._extractor.paths, *self._extras]
        self._keys = sorted({MEMBER, *(key for path in paths for key in path.keys)})
        self._wanted = [choice for path in self._extractor.content for choice in path.choices]
        self._texts = () if config.features else self._wanted
        self._expects_fields = bool(fields.feed) or not {"text", VALUE} & set(self._wanted)
        self._bytes_read, self._memory_bytes = 0, config.memory_bytes
        self._most_rows = min(MOST_ROWS, _MOST_SAMPLES // sketch_width(resolve(config)[0]))
        if config.is_keyed:
            raise SettingsError("files have no Kafka keys: use --scope field:NAME, not --scope key")
        for path in paths:
            if path.needs_kafka:
                raise SettingsError(f"{path.written} is part of a Kafka record; files have none")
        if tagging.input_format == "lines" and self._expects_fields:
            flag = "--feed" if fields.feed else "--text-field"
            raise SettingsError(f"plain lines have no fields: drop {flag} or --input-format")

    def read(self, paths: Iterable[str]) -> Iterator[Rows]:
        """Blocks on a pipe. An unreadable file raises InputError, after the rows before it."""
        for path in paths:
            name = "stdin" if path == STDIN else printable(os.path.normpath(path))
            try:
                with _opened(path) as descriptor:
                    source = Source(descriptor, self._tagging.encoding, self._memory_bytes)
                    yield from self._read(source, name)
                    self._bytes_read += source.bytes_read
            except InputError as error:
                raise InputError(f"{name}: {error}") from None

    def _read(self, source: Source, name: str) -> Iterator[Rows]:
        kind: str = self._tagging.input_format
        if binary := read_binary(source, name, kind, self._memory_bytes, self._texts):
            return self._decoded(source, name, binary, {})
        if kind == "auto":
            kind = sniff(source, name, self._wanted, self._expects_fields)
            if kind == "csv" and not (self._guesses_tables or table_kind(name)):
                raise InputError("this may be a table or lines: name it .csv, or write JSON Lines")
            if kind == "lines" and not plain_name(name).endswith(".txt"):
                self._notify(f"{name}: taking each line as a text; --input-format can change that")
        reader = self
        if kind == "xml" and self._fields.feed != "rss":
            if self._fields.feed:
                raise InputError(f"--feed {self._fields.feed} reads no XML; for RSS, drop the flag")
            fields = under_feed(self._fields, self._config, "rss")
            extra = [path.written for path in self._extras]
            reader = RowReader(self._config, fields, self._tagging, extra, self._notify)
            reader._bytes_read = self._bytes_read
        return reader._decoded(source, name, *self._chunks(source, name, kind))

    def _decoded(
        self, source: Source, name: str, chunks: Iterable[Chunk], names: dict[str, str]
    ) -> Iterator[Rows]:
        decoder = DocumentDecoder(self._keys, names)
        named = [*self._extractor.field_paths, *self._extras]
        unseen = [path for path in named if not path.optional and path.written != "id"]
        any_valid, opening = False, None

        def pieces(chunk: Chunk) -> Iterator[Chunk]:
            nonlocal opening
            if opening is None and chunk.raws:
                opening = chunk.raws[0][:SAMPLE_SIZE]  # before a large one is cut
            return chunk.pieces(self._most_rows)

        def decoded(chunk: Chunk) -> Rows:
            nonlocal unseen, any_valid, opening
            columns = self._columns(chunk, decoder)
            rows = self._rows(name, chunk, columns, self._bytes_read + source.bytes_read)
            unseen = [path for path in unseen if self._lacks(path.pick(columns))]
            any_valid |= bool(rows.valid)
            if opening and chunk.errors.get(0, "").startswith((NO_TEXT, OVERSIZE)):
                chunk.errors[0] += hint(opening, self._fields)
            opening = b""
            return rows

        # Not a loop, whose variables would hold a large row while the next one is read.
        yield from map(decoded, chain.from_iterable(map(pieces, chunks)))
        for path in unseen if any_valid else ():
            self._notify(f"{name}: {NO_ROW_HAS} {quoted(path.written)}")

    def _chunks(
        self, source: Source, name: str, kind: str
    ) -> tuple[Iterable[Chunk], dict[str, str]]:
        """The rows, and how their header spells each key."""
        if kind == "json" or (kind == "jsonl" and self._routes):
            return (read_json if kind == "json" else read_pages)(source, self._routes), {}
        readers: dict[str, Callable[[Source], Iterator[Chunk]]] = {
            "jsonl": read_json_lines,
            "lines": read_plain_lines,
            "events": read_server_events,
            "xml": partial(read_rss, is_transcoded=source.has_encoding),
        }
        if kind in readers:
            return readers[kind](source), {}

        from stream_dedup.files.csv.header import DELIMITERS, fold
        from stream_dedup.files.csv.table import Table

        table = Table(source, self._wanted, "\t" + DELIMITERS if kind == "tsv" else DELIMITERS)
        if table.title_lines:
            self._notify(f"{name}: skipped {table.title_lines} line(s) above the header")
        spelled = {fold(column): column for column in table.names if column.isprintable()}
        return table, {k: spelled.get(fold(k), k) for k in self._keys if k not in table.names}

    def _lacks(self, column: Sequence[Any]) -> bool:
        """A feed tries several names, so its null may be that of a member that is not in use."""
        absent = (MISSING, None) if self._fields.feed else (MISSING,)
        return all(value in absent for value in column)

    def _columns(self, chunk: Chunk, decoder: DocumentDecoder) -> Columns:
        tombstones = []
        # In a stream of events, Kafka's console consumer and kcat print a tombstone so.
        if self._fields.event and not isinstance(chunk.documents, ObjectLines):
            tombstones = [row for row, each in enumerate(chunk.documents) if each == b"null"]
            chunk.documents = [b"{}" if each == b"null" else each for each in chunk.documents]
        columns = decoder.decode(chunk.documents, chunk.errors)
        if tombstones:
            columns = blanked(columns, tombstones) | {MEMBER: columns[MEMBER]}
        if VALUE in columns:
            columns[VALUE] = list(chunk.raws)
        if PARENT in columns and chunk.parents:
            parents = {each: _parent(each) for each in set(chunk.parents)}
            columns[PARENT] = list(map(parents.get, chunk.parents))
        return columns

    def _rows(self, name: str, chunk: Chunk, columns: Columns, bytes_read: int) -> Rows:
        batch = self._extractor.extract(columns, chunk.documents, chunk.errors)
        extras = {
            path.written: [
                None if value is MISSING else parsed(value) for value in path.pick_one(columns)
            ]
            for path in self._extras
        }
        batch.ids = _ids(name, chunk, batch)
        batch.deletions = [each for each in batch.deletions if not each.is_unnamed]
        valid: Sequence[int] = range(len(batch))
        if chunk.errors:
            valid = [row for row in valid if row not in chunk.errors]
            extras = {path: [values[row] for row in valid] for path, values in extras.items()}
        for row in (row for row, cause in chunk.errors.items() if cause == NOT_UTF8):
            chunk.errors[row] = self._encoding_cause()
        earlier, tagged = columns[MEMBER], []
        if has_any(earlier):
            tagged = [row for row in valid if earlier[row] is not MISSING]
        return Rows(name, chunk, batch.only(valid), valid, extras, tagged, bytes_read)

    def _encoding_cause(self) -> str:
        if self._tagging.encoding:
            return f"not valid {self._tagging.encoding}"
        return f"{NOT_UTF8}; if the file has another encoding, name it, as in --encoding cp1252"


@contextmanager
def _opened(path: str) -> Iterator[int]:
    # Not sys.stdin: a thread that waits on it holds a lock, which aborts the interpreter's exit.
    try:
        descriptor = os.dup(0) if path == STDIN else os.open(path, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"cannot read: {error.strerror}") from None
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _parent(start: bytes) -> Any:
    with suppress(InputError, RecursionError):
        return parse_object(start)
    return MISSING


def _ids(name: str, chunk: Chunk, decoded: Batch) -> Sequence[str]:
    if are_filled(decoded.ids):
        return decoded.ids
    name = name[-_LONGEST_FILE_NAME:]
    links = decoded.links or [()] * len(decoded.ids)
    rows = zip(decoded.ids, chunk.items or chunk.lines, decoded.contents, links, strict=True)
    return [given or f"{name}:{line}:{_digest(text, own)}" for given, line, text, own in rows]


def _digest(content: Content, links: Sequence[str]) -> str:
    """Keeps another text on the same line, in a later run, from passing as an edit of this one."""
    text = content if isinstance(content, str) else repr(content)
    if links:
        text = "\n".join((text, *links))
    return xxhash.xxh3_64_hexdigest(text.encode(errors="surrogatepass"))[:8]
