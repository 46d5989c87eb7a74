"""HTML entities in plain text, as feeds escape them."""

import re
from functools import lru_cache
from html import unescape
from html.entities import html5

from stream_dedup.sketch.pieces import PIECE, pieces

# Only complete entities count: "&copy=1" in a link is no copyright sign.
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\u2061\u2062\u2063\ufeff"
_ENTITY = re.compile(rf"&(?:amp;){{0,3}}([#\w{_INVISIBLE}]{{2,32}};)", re.ASCII)
_LONGEST_ENTITY = 120  # bytes, with room for invisible characters
_AMPERSAND = re.compile(b"&")
_NUMBER = re.compile(r"#([0-9]+|[xX][0-9a-fA-F]+);")
_WITHOUT_INVISIBLE = dict.fromkeys(map(ord, _INVISIBLE))


def utf8(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode(errors="surrogatepass")


def decode_entities(text: str) -> str:
    return _ENTITY.sub(lambda entity: _character(entity[1]), text)


def without_entities(text: str | bytes) -> bytes:
    """`decode_entities` in UTF-8, which is far quicker to search and is what the C core takes."""
    data = utf8(text)
    if len(data) <= PIECE:
        return _without_entities(data)
    return b"".join(map(_without_entities, pieces(data, _AMPERSAND)))


def _without_entities(data: bytes) -> bytes:
    first, *rest = data.split(b"&")
    parts = [first]
    for piece in rest:
        end = piece.rfind(b";", 0, _LONGEST_ENTITY) + 1
        parts += _decoded(b"&" + piece[:end]), piece[end:]
    return b"".join(parts)


@lru_cache(maxsize=1024)
def _decoded(piece: bytes) -> bytes:
    return decode_entities(piece.decode(errors="surrogatepass")).encode(errors="surrogatepass")


def _character(name: str) -> str:
    name = name.translate(_WITHOUT_INVISIBLE)
    if _NUMBER.fullmatch(name):
        return unescape("&" + name)
    return html5.get(name) or html5.get(name.lower(), "&" + name)
