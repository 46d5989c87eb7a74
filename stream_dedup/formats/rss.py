"""Reads RSS and Atom, and makes a JSON object of each entry.

feedparser reads the entries. They are cut out for it one by one, since it holds a whole document,
at 15 times its size, and says neither where an entry was nor whether it was complete.
"""

import html
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from stream_dedup.errors import InputError
from stream_dedup.formats.causes import LARGEST_MESSAGE, NOT_UTF8, TOO_LARGE, quoted
from stream_dedup.formats.fields.markup import read_html
from stream_dedup.formats.json.scanning import is_utf8
from stream_dedup.formats.json.splicing import encode

_FEEDS, _ENTRIES = (b"rss", b"feed", b"RDF"), (b"item", b"entry")
_MOST_TAGS = 10_000  # of an entry, as feedparser's time is quadratic in some
_LONGEST_HEAD = 2**14  # bytes in which a feed's title is sought, and too few for that many tags
_HOST = re.compile(r"\w+://([^/?#]+)")
_DECLARATION = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["'](?!utf)([\w-]+)""", re.IGNORECASE)
# A section that is still open runs to the end, so that no tag is found inside it.
_TAG = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|(?P<entity><!ENTITY)"
    rb"|<(?P<end>/?)(?P<name>(?>[\w.-]++:)?+(?P<kind>[\w.-]++))[^<>]*+>",
    re.DOTALL,
)


class Entry(NamedTuple):
    raw: bytes
    line: int
    root: bytes  # its feed's opening tag, which has the namespaces and the base of links
    source: str  # its feed's title

    def to_json(self) -> bytes:
        """Raises InputError."""
        entries = _parsed(self.root, self.raw).entries
        if len(entries) != 1:
            raise InputError("the entry's tags do not match")
        entry = dict(entries[0])  # without the fallbacks of feedparser's own mapping
        links = [each for each in entry.get("links", ()) if each.get("href")]
        # A guid stands in for the link, even if it is no address.
        link = entry.get("link") if links or "://" in entry.get("link", "") else None
        source = entry.get("source", {}).get("title") or self.source
        id = entry.get("id", "")
        if id.isdigit() and (site := _host_of(link) or source):  # each site counts from 1
            id = f"{site}/{id}"
        members = {
            "id": id,
            "title": _as_html(entry.get("title_detail")),
            "summary": _as_html(entry.get("summary_detail")),
            "content": "\n".join(map(_as_html, entry.get("content", ()))),
            "link": link,
            "enclosures": [each["href"] for each in links if each.get("rel") == "enclosure"],
            "time": entry.get("published") or entry.get("updated"),
            "source": source or _host_of(link),
            "author": entry.get("author"),
        }
        return encode({name: value for name, value in members.items() if value})


class Splitter:
    """Takes feeds or bare entries, one after another, in UTF-8. Raises InputError."""

    def __init__(self) -> None:
        self._rest, self._line = b"", 1  # what has yet to be cut, and the line that it starts on
        self._root, self._source = b"", ""
        self._is_in_head = False  # where a feed describes itself, before its first entry

    def feed(self, block: bytes) -> Iterator[Entry]:
        text, done, opened = self._rest + block, 0, None
        for tag in _TAG.finditer(text):
            if tag["entity"]:
                raise InputError("this XML declares entities, which are not expanded")
            if opened and tag["end"] and tag["name"] == opened["name"]:
                line = self._line + text.count(b"\n", done, opened.start())
                yield Entry(text[opened.start() : tag.end()], line, self._root, self._source)
                opened = None
            elif opened or not self._bounds_a_part(tag):
                continue
            elif tag["kind"] in _ENTRIES:
                opened = tag
                if self._is_in_head:
                    self._source, self._is_in_head = self._title(text[done : tag.start()]), False
                continue
            elif tag["end"]:
                if self._is_in_head and not self._title(text[done : tag.start()]):
                    raise InputError(_other_xml(tag))
                self._root, self._source, self._is_in_head = b"", "", False
            else:
                self._root, self._is_in_head = tag[0], True
            self._line, done = self._line + text.count(b"\n", done, tag.end()), tag.end()
        self._rest = text[done:]
        if len(self._rest) > LARGEST_MESSAGE:
            raise InputError(f"line {self._line}: {TOO_LARGE}")

    def finish(self) -> None:
        if self._root or _TAG.sub(lambda tag: tag["name"] or b"", self._rest).strip():
            raise InputError(f"the XML is cut short or damaged, after line {self._line}")

    def _bounds_a_part(self, tag: re.Match[bytes]) -> bool:
        """Whether it opens an entry, or opens or closes a feed."""
        if tag["name"] and not self._root and tag["kind"] not in _FEEDS + _ENTRIES:
            raise InputError(_other_xml(tag))
        if tag["kind"] in _ENTRIES and tag["end"]:
            raise InputError(f"an entry ends that has not begun, after line {self._line}")
        return tag["kind"] in _FEEDS + _ENTRIES and not tag[0].endswith(b"/>")

    def _title(self, head: bytes) -> str:
        start = head[:_LONGEST_HEAD].decode(errors="replace").encode()
        return read_html(_as_html(_parsed(self._root, start).feed.get("title_detail"))).text


def entry_to_json(value: bytes) -> bytes:
    """Of a Kafka value that is one entry, bare or in its feed. Raises InputError."""
    splitter = Splitter()
    if encoding := declared_encoding(value):
        value = value.decode(encoding, "surrogateescape").encode(errors="surrogatepass")
    entries = list(islice(splitter.feed(value), 2))
    if len(entries) < 2:
        splitter.finish()
    if len(entries) != 1:
        raise InputError("a value must be one entry of a feed")
    return entries[0].to_json()


def declared_encoding(start: bytes) -> str | None:
    """None for Unicode, which its bytes show: some writers declare UTF-16 and write UTF-8."""
    name = (found := _DECLARATION.match(start)) and found[1].decode()
    try:
        "<".encode(name or "utf-8")
    except (LookupError, ValueError):
        raise InputError(f"the XML's encoding {quoted(name or '')} is not known") from None
    return name


def _parsed(root: bytes, part: bytes) -> Any:
    import feedparser  # slow to import

    if not is_utf8(part):
        raise InputError(NOT_UTF8)
    if sum(1 for tag in _TAG.finditer(part) if tag["name"]) > _MOST_TAGS:
        raise InputError(f"an entry may have at most {_MOST_TAGS:,} tags")
    end = b"</%s>" % tag["name"] if (tag := _TAG.match(root)) else b""
    # From a stream, as it would take anything else for an address or a file's name.
    stream = io.BytesIO(root + part + end)
    try:
        return feedparser.parse(stream, sanitize_html=False, resolve_relative_uris=False)
    except Exception:  # its lenient parser raises several kinds
        raise InputError("the XML is damaged") from None


def _as_html(detail: dict[str, str] | None) -> str:
    """Plain text is escaped only if it would read otherwise as HTML."""
    text = detail["value"] if detail else ""
    is_html = not detail or "html" in detail["type"]
    return text if is_html or read_html(text).text.split() == text.split() else html.escape(text)


def _host_of(link: str | None) -> str | None:
    return (found := _HOST.match(link or "")) and found[1]


def _other_xml(tag: re.Match[bytes]) -> str:
    return f"this is XML with the root {quoted(tag['name'].decode())}, and no RSS or Atom feed"
