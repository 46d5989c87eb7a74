"""HTML entities in plain text, as feeds escape them."""

import re
from functools import lru_cache
from html import unescape
from html.entities import html5

# Only complete entities count: "&copy=1" in a link is no copyright sign.
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\u2061\u2062\u2063\ufeff"
_ENTITY = re.compile(rf"&(?:amp;){{0,3}}([#\w{_INVISIBLE}]{{2,32}};)", re.ASCII)
_NUMBER = re.compile(r"#([0-9]+|[xX][0-9a-fA-F]+);")
_WITHOUT_INVISIBLE = dict.fromkeys(map(ord, _INVISIBLE))


def decode_entities(text: str) -> str:
    return _ENTITY.sub(lambda entity: _character(entity[1]), text)


@lru_cache(maxsize=1024)
def _character(name: str) -> str:
    name = name.translate(_WITHOUT_INVISIBLE)
    if _NUMBER.fullmatch(name):
        return unescape("&" + name)
    return html5.get(name) or html5.get(name.lower(), "&" + name)
