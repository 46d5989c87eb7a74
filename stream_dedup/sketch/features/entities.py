"""HTML entities in plain text, as feeds escape them. native/text/entities.c mirrors this."""

import re
import struct
from functools import cache
from html import unescape
from html.entities import html5

# Only complete entities count: "&copy=1" in a link is no copyright sign.
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\u2061\u2062\u2063\ufeff"
_ENTITY = re.compile(rf"&(?:amp;){{0,3}}([#\w{_INVISIBLE}]{{2,32}};)", re.ASCII)
_NUMBER = re.compile(r"#([0-9]+|[xX][0-9a-fA-F]+);")
_WITHOUT_INVISIBLE = dict.fromkeys(map(ord, _INVISIBLE))
_LISTED_NUMBERS = 160  # HTML gives some of these another meaning than Unicode does


def decode_entities(text: str) -> str:
    return _ENTITY.sub(lambda entity: _character(entity[1]), text)


@cache
def entity_table() -> bytes:
    numbers = [("", unescape(f"&#{number};")) for number in range(_LISTED_NUMBERS)]
    names = sorted((name[:-1], text) for name, text in html5.items() if name.endswith(";"))
    pack = struct.Struct("32s8p").pack
    return b"".join(pack(name.encode(), text.encode()) for name, text in numbers + names)


def _character(name: str) -> str:
    name = name.translate(_WITHOUT_INVISIBLE)
    if _NUMBER.fullmatch(name):
        return unescape("&" + name)
    return html5.get(name) or html5.get(name.lower(), "&" + name)
