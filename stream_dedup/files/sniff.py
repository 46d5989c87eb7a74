"""Tells a file's format from its name and, where that is not enough, its first lines."""

import re
from collections.abc import Collection
from contextlib import suppress
from pathlib import PurePath

from stream_dedup.files.compression import plain_name
from stream_dedup.files.json.splitter import ASSIGNMENT
from stream_dedup.files.source import Source
from stream_dedup.formats.json.lenient import LENIENT
from stream_dedup.formats.json.scanning import closed

_LINES_SEEN = 25
# How long a pipe gets to send more, when its first line leaves the format open.
_PATIENCE_SECONDS = 0.25

_TABLES = {".csv": "csv", ".tsv": "tsv", ".tab": "tsv"}
_JSON_LINES = (".jsonl", ".ndjson")
_XML_SUFFIXES = (".xml", ".rss", ".atom", ".rdf", ".opml")
_XML = re.compile(
    rb"(?s)(?><!--.*?-->\s*+|<!DOCTYPE[^>]*+>\s*+)*+"
    rb"<(?:\?xml|(?:rss|feed|rdf:RDF|item|entry)(?:>\s*+<|\s++\S+=))"
)
# Lines of HTML and of chat start with a tag too, but they go on with text or close it.
_OPEN_TAGS = re.compile(rb"(?s)(?><[!A-Za-z][^<>]*+(?<!/)>[ \t\r]*+)++\n\s*+<.*(</|/>)")
# A lone bracket says too little: it may start indented JSON, or be a damaged row.
_FIRST_LINE = re.compile(rb"\s*+[\[{]?+\s*+.++\n")
_ARRAY_OF_OBJECTS = re.compile(rb"\[\s*\{")
_ARRAY = re.compile(rb'\[\s*("|\]\s*$|$)')
_INDENTED_OBJECT = re.compile(rb'\{[ \r]*\n\s*"')
_OBJECT = re.compile(rb'\{\s*"')
# The first line breaks off, and the next is no row of its own: it may only be an array's sole item.
_OPEN_LINE = rb'\{\s*+"[^\n]*[\[{,][ \r]*+\n'
_BREAKS_OFF = re.compile(rb"\s*+" + _OPEN_LINE)
_GOES_ON = re.compile(_OPEN_LINE + rb"\s*+(?:(?!\{.*\}[ \r]*(?:\n|$))\S|.*+\n\s*+[\],])")
_SCRIPT = re.compile(rb"\s*+" + ASSIGNMENT)
_JSON_VALUE = re.compile(rb'(?:\[\s*+)?\{\s*+"|\[\s*+(?:\]|"[^"\n]*+"\s*+[,\]])')
_SERVER_EVENT = re.compile(rb"(?>(?::|id:|retry:).*+\s++)*+event: ?\S++\s++(?:id:.*+\s++)?data:")


def sniff(source: Source, name: str, wanted: Collection[str], expects_fields: bool) -> str:
    """An --input-format, `events` or `xml`. `wanted` are the names that the text may have."""
    suffix = _suffix(name)
    if kind := table_kind(name):
        return kind
    head = source.peek(lambda head: bool(_FIRST_LINE.match(head)) or _opens_array(head)).lstrip()
    if _opens_array(head) or _INDENTED_OBJECT.match(head):
        return "json"
    if _BREAKS_OFF.match(head) or _SCRIPT.match(head):
        head = source.peek(lambda head: head.count(b"\n") > 3, _PATIENCE_SECONDS).lstrip()
        if (_GOES_ON.match(head) and _after_value(head) is not None) or _is_script(head, suffix):
            return "json"
    if head.startswith(b"{") or suffix in _JSON_LINES or not head:
        return "jsonl"
    head = source.peek(lambda head: head.count(b"\n") >= _LINES_SEEN, _PATIENCE_SECONDS).lstrip()
    lines = [line for line in head.split(b"\n", _LINES_SEEN)[:_LINES_SEEN] if line.strip()]
    # A quiet stream sends only comments at first.
    if _SERVER_EVENT.match(head) or (expects_fields and head.startswith(b":)")):
        return "events"
    if suffix in _XML_SUFFIXES or _XML.match(head) or (suffix != ".txt" and _OPEN_TAGS.match(head)):
        return "xml"
    if any(map(_OBJECT.match, lines)):
        return "jsonl"  # whose first row is bad
    if _ARRAY.match(head) or (suffix == ".json" and head.startswith(b"[")):
        return "json"
    if suffix == ".json":
        return "jsonl"

    from stream_dedup.files.csv.header import looks_like_table  # spares JSON the csv module

    if looks_like_table([line.decode(errors="replace") for line in lines], wanted):
        return "csv"
    return "jsonl" if expects_fields else "lines"


def table_kind(name: str) -> str | None:
    return _TABLES.get(_suffix(name))


def _suffix(name: str) -> str:
    return PurePath(plain_name(name)).suffix


def _is_script(head: bytes, suffix: str) -> bool:
    if not (assignment := _SCRIPT.match(head)):
        return False
    if suffix in (".js", ".mjs", ".json"):
        return True
    value = head[assignment.end() :]
    if not _JSON_VALUE.match(value) or (rest := _after_value(value)) is None:
        return False
    # In a log or a file of settings, the value ends within its line and more follows.
    following = rest.strip("; \r\n").encode()
    spans_lines = value.count(b"\n") > rest.count("\n")
    return not following or (spans_lines and bool(_SCRIPT.match(following)))


def _after_value(head: bytes) -> str | None:
    """What follows the JSON value that it starts with, if that is sound as far as it goes."""
    for text in (each.decode(errors="replace") for each in (head, closed(head))):
        with suppress(ValueError, RecursionError):
            return text[LENIENT.raw_decode(text)[1] :]
    return None


def _opens_array(head: bytes) -> bool:
    return bool(_ARRAY_OF_OBJECTS.match(head.lstrip()))
