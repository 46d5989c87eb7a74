"""The text that a reader of some HTML sees."""

import re

# Building an HTML tree takes time quadratic in its depth, and in one tag's attributes. Within
# these bounds that is a few milliseconds; past them the tags are cut out with no tree.
_MOST_TAGS = 500
_LONGEST_PARSED = 20_000  # characters

_UNSEEN = ("script", "style", "template", "title")
# These part words. Others must not: Mastodon splits links and hashtags over several spans.
_BLOCK_START = re.compile(
    r"<(?=/?(?:p|br|hr|div|li|[uod]l|d[dt]|h[1-6]|t[rdh]|table|pre|blockquote|figcaption"
    r"|section|article|aside|header|footer|nav|main|option|summary)[\s/>])",
    re.IGNORECASE,
)
# Every branch matches to the end of the text if it must, so no part is scanned twice.
_MARKUP = re.compile(
    rf"<!--.*?(?:-->|\Z)|<({'|'.join(_UNSEEN)})[\s/>].*?(?:</\1[^>]*>?|\Z)"
    r"""|<[a-z/!?](?:=\s*+"[^"]*+"?|=\s*+'[^']*+'?|[^>])*+>?""",
    re.IGNORECASE | re.DOTALL,
)
_OVERLONG_REFERENCE = re.compile(r"&#[0-9]{100,};?")  # int() refuses thousands of digits


def html_to_text(markup: str) -> str:
    """Takes time linear in the length. Runs of white space become one space."""
    if "<" not in markup and "&" not in markup:
        return " ".join(markup.split())
    markup = _BLOCK_START.sub(" <", markup.encode(errors="replace").decode())
    small = len(markup) <= _LONGEST_PARSED and markup.count("<") <= _MOST_TAGS
    return " ".join((_parsed(markup) if small else _stripped(markup)).split())


def _parsed(markup: str) -> str:
    from selectolax.lexbor import LexborHTMLParser  # only for those who need it

    tree = LexborHTMLParser(markup)
    tree.strip_tags(list(_UNSEEN))
    return tree.body.text() if tree.body else ""


def _stripped(markup: str) -> str:
    from html import unescape

    return unescape(_OVERLONG_REFERENCE.sub("\ufffd", _MARKUP.sub("", markup)))
