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
from stream_dedup.formats.json.splicing import encode

_FEEDS, _ENTRIES = (b"rss", b"feed", b"RDF"), (b"item", b"entry")
_MOST_TAGS = 10_000  # of an entry, as feedparser's time is quadratic in some
_LONGEST_HEAD = 2**14  # bytes in which a feed's title is sought
_HOST = re.compile(r"\w+://([^/?#]+)")
_OWN = re.compile(
    rb"title|link|guid|id|description|summary|content|content:encoded|enclosure|source|author"
    rb"|pubDate|published|updated|dc:date|dc:creator"
)
_USUAL = {"title"}, {"summary"}, {"link"}, {"published", "updated"}
# As browsers read these names. Some writers declare UTF-16 and write UTF-8.
_ENCODINGS = {"gb2312": "gb18030", "shift_jis": "cp932", "euc-kr": "cp949", "utf-16": "utf-8"}
# A section that is still open runs to the end, so that no tag is found inside it.
_TAG = re.compile(
    rb"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|(?P<entity><!ENTITY)"
    rb"""|<\?xml\s(?:[^<>]*encoding\s*=\s*["'](?P<encoding>[\w-]++))?[^<>]*+>"""
    rb"|<(?P<end>/?)(?P<name>(?P<prefix>(?>[\w.-]++:)?+)(?P<kind>[\w.-]++))[^<>]*+>",
    re.DOTALL,
)


class Entry(NamedTuple):
    raw: bytes
    line: int
    root: bytes  # its feed's opening tag, which has the namespaces and the base of links
    source: str  # its feed's title
    encoding: str

    def to_json(self) -> bytes:
        """Raises InputError."""
        # feedparser lets an extension, such as a picture's caption, displace the entry's own
        # members. So extensions are read only if one of those is missing.
        entry = self._read(own := _without_extensions(self.raw))
        if own != self.raw and any(names.isdisjoint(entry) for names in _USUAL):
            entry = self._read(self.raw) | entry
        links = [each for each in entry.get("links", ()) if each.get("href")]
        # A guid stands in for the link, even if it is no address.
        link = entry.get("link", "") if links or "://" in entry.get("link", "") else ""
        source = entry.get("source", {}).get("title") or self.source
        id, anchor = entry.get("id", ""), link.partition("#")[2]
        host = found[1] if (found := _HOST.match(link)) else ""
        if id.isdigit() and (host or source):  # each site counts from 1
            id = f"{host or source}/{id}"
        members = {
            "id": id,
            "title": _as_html(entry.get("title_detail")),
            "summary": _as_html(entry.get("summary_detail")),
            "content": "\n".join(map(_as_html, entry.get("content", ()))),
            "link": link,
            "anchor": "" if "=" in anchor else anchor,  # such a one only tracks
            "enclosures": [each["href"] for each in links if each.get("rel") == "enclosure"],
            "time": entry.get("published") or entry.get("updated"),
            "source": source or host,
            "author": entry.get("author"),
        }
        kept = {"title"} if link or links else set()  # a post of pictures alone has no words
        return encode({name: value for name, value in members.items() if value or name in kept})

    def _read(self, part: bytes) -> dict[str, Any]:
        entries = _parsed(self.root, part, self.encoding).entries
        if len(entries) != 1:
            raise InputError("the entry's tags do not match")
        return dict(entries[0])  # without the fallbacks of feedparser's own mapping


class Splitter:
    """Takes feeds or bare entries, one after another. Raises InputError."""

    def __init__(self, *, is_transcoded: bool = False) -> None:
        self._is_transcoded, self._encoding = is_transcoded, "utf-8"
        self._rest, self._line = b"", 1  # what has yet to be cut, and the line that it starts on
        self._root, self._source = b"", ""
        self._is_in_head = False  # where a feed describes itself, before its first entry

    def feed(self, block: bytes) -> Iterator[Entry]:
        text, done, opened = self._rest + block, 0, None
        for tag in _TAG.finditer(text):
            if tag["entity"]:
                raise InputError("this XML declares entities, which are not expanded")
            if tag[0].startswith(b"<?xml") and not (self._root or self._is_transcoded):
                name = (tag["encoding"] or b"utf-8").decode().lower()
                self._encoding = _ENCODINGS.get(name, name)
            if opened and tag["end"] and tag["name"] == opened["name"]:
                line = self._line + text.count(b"\n", done, opened.start())
                raw = text[opened.start() : tag.end()]
                yield Entry(raw, line, self._root, self._source, self._encoding)
                opened = None
            elif opened or not self._bounds_a_part(tag):
                continue
            elif tag["kind"] in _ENTRIES:
                opened = tag
                if self._is_in_head:
                    self._source, self._is_in_head = self._title(text[done : tag.start()]), False
                continue
            elif tag["end"]:
                is_known = tag["kind"] == b"rss" or b"/Atom" in self._root
                if self._is_in_head and not (is_known or self._title(text[done : tag.start()])):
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
        feed = _parsed(self._root, head[:_LONGEST_HEAD], self._encoding, "replace").feed
        return read_html(_as_html(feed.get("title_detail"))).text


def entry_to_json(value: bytes) -> bytes:
    """Of a Kafka value that is one entry, bare or in its feed. Raises InputError."""
    entries = list(islice((splitter := Splitter()).feed(value), 2))
    if len(entries) < 2:
        splitter.finish()
    if len(entries) != 1:
        raise InputError("a value must be one entry of a feed")
    return entries[0].to_json()


def _without_extensions(entry: bytes) -> bytes:
    tags = list(islice((tag for tag in _TAG.finditer(entry) if tag["name"]), _MOST_TAGS + 1))
    if len(tags) > _MOST_TAGS:
        raise InputError(f"an entry may have at most {_MOST_TAGS:,} tags")
    first, *inner, last = tags
    kept, child, has_extensions = [], None, False
    for tag in inner:
        child = child or tag
        if child[0].endswith(b"/>") or (tag["end"] and tag["name"] == child["name"]):
            if _OWN.fullmatch(child["name"].removeprefix(first["prefix"])):
                kept.append(entry[child.start() : tag.end()])
            else:
                has_extensions = True
            child = None
    return b"".join([first[0], *kept, last[0]]) if has_extensions and not child else entry


def _parsed(root: bytes, part: bytes, encoding: str, errors: str = "strict") -> Any:
    import feedparser  # slow to import

    end = b"</%s>" % tag["name"] if (tag := _TAG.match(root)) else b""
    try:
        # From a stream, as it would take anything else for an address or a file's name.
        stream = io.BytesIO((root + part + end).decode(encoding, errors).encode())
    except UnicodeError:
        raise InputError(NOT_UTF8 if encoding == "utf-8" else f"not valid {encoding}") from None
    except LookupError:
        raise InputError(f"the XML's encoding {quoted(encoding)} is not known") from None
    try:
        return feedparser.parse(stream, sanitize_html=False, resolve_relative_uris=False)
    except Exception:  # its lenient parser raises several kinds
        raise InputError("the XML is damaged") from None


def _as_html(detail: dict[str, str] | None) -> str:
    """Plain text is escaped only if it would read otherwise as HTML."""
    text = detail["value"] if detail else ""
    is_html = not detail or "html" in detail["type"]
    return text if is_html or read_html(text).text.split() == text.split() else html.escape(text)


def _other_xml(tag: re.Match[bytes]) -> str:
    root = quoted(tag["name"].decode())
    return f"XML with the root {root} is no RSS or Atom; a file of texts needs --input-format lines"
