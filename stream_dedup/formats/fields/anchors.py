"""Where the links and the pictures of some HTML lead."""

import re
from collections.abc import Iterator

from stream_dedup.formats.fields.links import Links, bounded
from stream_dedup.formats.fields.markup import MARKUP, without_cdata

_ANCHOR_START = re.compile(r"<a[\s/]", re.IGNORECASE)
_PICTURE = re.compile(r"<img[\s/]", re.IGNORECASE)
_ANCHOR_EDGE = re.compile(r"</?a[\s/>]", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([^\s/>=]++)(?:\s*+=\s*+(?:"([^"]*+)"?|'([^']*+)'?|([^\s>]*+)))?""")
_ABSOLUTE = re.compile(r"https?://[^/]", re.IGNORECASE)
# How Mastodon and its kin mark mentions, hashtags and emoji, by attribute. A pixel only tracks.
_MARKS = {
    "class": re.compile(
        r"(?<!\S)(?:mention|hashtag|emoji|emojione|custom-emoji|wp-smiley)(?!\S)", re.IGNORECASE
    ),
    "rel": re.compile(r"(?<!\S)tag(?!\S)", re.IGNORECASE),
    **dict.fromkeys(["width", "height"], re.compile(r"\A[01](?:px)?\Z")),
}
_VISIBLE = re.compile(r"\S")
_SIGILS = ("@", "#", "\uff20", "\uff03")  # and their full-width forms
# With its semicolon only: in an address, `&copy=1` is a parameter.
_REFERENCE = re.compile(r"&(#[0-9]{1,10}|#[xX][0-9a-fA-F]{1,8}|[A-Za-z0-9]{1,32});")
_LONGEST_REFERENCE = 34


def html_links(markup: str) -> Links:
    """For `Batch.links`: absolute addresses in `<a>` and `<img>`, less mentions and hashtags."""
    return bounded(hrefs_in(markup))


def hrefs_in(markup: str) -> Iterator[str]:
    """Takes time linear in the length."""
    if not (_ANCHOR_START.search(markup) or _PICTURE.search(markup)):
        return
    markup = without_cdata(markup)
    href, start = None, 0  # an anchor's address waits for its first visible character
    for tag in MARKUP.finditer(markup):
        if href and (visible := _VISIBLE.search(markup, start, tag.start())):
            if not _has_sigil(markup, visible.start()):
                yield href
            href = None
        if _ANCHOR_EDGE.match(markup, tag.start()):
            if href:  # it has no text, as around a picture
                yield href
            href = _address_of(tag[0], "href") if _ANCHOR_START.match(tag[0]) else None
        elif _PICTURE.match(tag[0]) and (source := _address_of(tag[0], "src")):
            yield source
        start = tag.end()
    if href and not ((last := _VISIBLE.search(markup, start)) and _has_sigil(markup, last.start())):
        yield href


def _address_of(tag: str, wanted: str) -> str | None:
    href = None
    for attribute in _ATTRIBUTE.finditer(tag):
        name, value = attribute[1].lower(), attribute[2] or attribute[3] or attribute[4] or ""
        if name in _MARKS and _MARKS[name].search(value):
            return None
        if name == wanted and href is None:
            href = _unescaped(value).strip()
    return href if href and _ABSOLUTE.match(href) else None


def _has_sigil(markup: str, at: int) -> bool:
    return _unescaped(markup[at : at + _LONGEST_REFERENCE]).startswith(_SIGILS)


def _unescaped(text: str) -> str:
    return _REFERENCE.sub(_character, text)


def _character(reference: re.Match[str]) -> str:
    from html import entities, unescape  # only for those who need it

    if reference[1].startswith("#"):
        return unescape(reference[0])
    return entities.html5.get(f"{reference[1]};", reference[0])
