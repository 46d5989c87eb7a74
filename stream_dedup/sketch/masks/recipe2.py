"""The preset logs as recipe 2 has it. It reads the originals that format 2 stored without text."""

import re
from collections.abc import Iterator
from functools import lru_cache

from stream_dedup.sketch.pieces import pieces

_MASKED = "0"  # which no word that is left can be
_BOUNDARY = re.compile(r"\W", re.ASCII)
_ZEROS = str.maketrans("123456789", "0" * 9)
_NUMBER = re.compile("[0-9]+")
_LONGEST_CACHED = 500  # characters

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_CALENDAR = {name[:cut] for name in f"{_MONTHS} {_DAYS} sept".split() for cut in (3, None)}
_AFTER_NUMBER = re.compile(  # a unit, or a byte in hexadecimal
    "[kmgt]?i?b(?:ps)?|bytes?|[num]?s|[µμ]|(?:milli|micro|nano)?sec(?:ond)?s?"
    "|(?:min|minute|hour|day|week)s?|h|[ap]m|[a-f]{2}"
)
# The common ones. To take any two letters would hide user.login.ok.
_DOMAINS = (
    "com|net|org|edu|gov|mil|biz|io|local|internal|ar|at|au|br|ca|ch|cn|co|cz|de|dk|es|eu|fi|fr"
    "|hk|il|ir|it|jp|kr|mx|nl|nz|pl|pt|ro|ru|se|sg|tr|tw|ua|uk|us|vn|za"
)
_OPERATORS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}

_ESCAPE = re.compile(
    r"""
      (?P<path> (?: (?<!\w) [A-Za-z]:\\ | (?<![\w\\]) \\\\ ) [^\s"]*+ )  # whose \n is no escape
    | (?: \x1b | \\u001[bB] | \\x1[bB] | \\033 ) \[ [0-9;]*+ [A-Za-z]    # a colour
    | \\u (?P<code> [0-9a-fA-F]{4} )
    | \\[nrt"]
    """,
    re.ASCII | re.VERBOSE,
)
# Each branch looks behind it, so that it is tried once for each run, and time is linear.
_TOKEN = re.compile(
    rf"""
      (?P<variable>
          (?<![\w.+-]) [a-z][\w.+-]*+ :// [^\s"'<>\])|,;]*+                  # a URL
        | (?<![\w.+-]) [\w.+-]++ @ (?>[\w-]++\.)++ (?:{_DOMAINS}) (?!\w)     # an e-mail address
        | (?<![\w:]) (?=[0-9a-f]*+::[0-9a-f]|(?:[0-9a-f]*+:){{3}})           # IPv6 or MAC
          [0-9a-f]{{0,4}} (?> :[0-9a-f]{{0,4}} )++ (?!\w)
        | (?: (?<![\w/\\.~]) (?: [a-z]: | \.\.? | ~ )? [/\\]++ [\w.~%$*]     # a path
            | (?<![\w/\\.-]) [\w.-]++ [/\\] [\w-]*+ [/\\.] \w )              # a relative one
          (?> [\w.+~%$*/\\?&=@\#-]++ | :(?![a-z]) )*+
      )
    | (?P<word> \w++ (?> (?: [.+-] | [-_]- ) \w++ )*+
              | [!<>=]= | (?<=[ ])[<>](?=[ ]) | [^\x00-\x7f]++ )
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_HOST = re.compile(rf".*\.(?:{_DOMAINS})", re.IGNORECASE)
_PARTS = re.compile("[A-Za-z0-9]+")
# A digit, or letters that are hexadecimal or, as in the name of a pod, cannot be spoken.
_VARIES = re.compile("[0-9]|^[a-fA-F]{8,}$|-[b-df-hj-np-tv-xz]{5}$")
# In a name that varies and ends in one of them, as job_17_failed and S3UploadFailed do, these tell.
_TELLS = re.compile(
    r"""(?i: ok | up ) | [A-Z][a-z]* [0-9]{1,3} (?: [A-Z][a-z]{3,} )+
    | (?= .*? [aeiouyAEIOUY] ) (?! [a-fA-F]{8} )
      (?: [A-Z]{3,} | (?> [A-Z]* [a-z]{2,}+ ){2,}+ | [A-Za-z][a-z]{2,} )""",
    re.VERBOSE,
)


def template(line: str) -> str:
    """A line of nothing but such parts loses its numbers alone."""
    if "\\" in line or "\x1b" in line:
        line = "".join(_ESCAPE.sub(_unescaped, piece) for piece in pieces(line, _BOUNDARY))
    plain = _recent(line.translate(_ZEROS)) if len(line) <= _LONGEST_CACHED else _template(line)
    return plain if plain.strip(_MASKED + " ") else _NUMBER.sub(_MASKED, line)


def _unescaped(match: re.Match[str]) -> str:
    return match["path"] or (chr(int(match["code"], 16)) if match["code"] else " ")


def _template(line: str) -> str:
    return " ".join(" ".join(_kept(piece)) for piece in pieces(line, _BOUNDARY))


# No pattern tells one digit from another, and most lines differ from a recent one in no more.
_recent = lru_cache(2048)(_template)


def _kept(text: str) -> Iterator[str]:
    """Masked parts that follow each other are one, so that a list may have any length."""
    words, last = [part for _, word in _TOKEN.findall(text) for part in _parts(word)], ""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        is_date = word in _CALENDAR and (_MASKED in (last, following) or following in _CALENDAR)
        is_unit = last == _MASKED and _AFTER_NUMBER.fullmatch(word)
        is_masked = is_date or is_unit or word == _MASKED
        if not is_masked or last != _MASKED:
            yield (last := _MASKED if is_masked else word)


def _parts(word: str) -> list[str]:
    if not word.isascii():
        return [word]
    if not word or _HOST.fullmatch(word):
        return [_MASKED]
    if not _VARIES.search(word):
        return [_OPERATORS.get(word) or word.lower()]
    parts = _PARTS.findall(word)
    if not _TELLS.fullmatch(parts[-1]):  # an id, such as blk_17
        return [_MASKED]
    return [_NUMBER.sub("", each).lower() if _TELLS.fullmatch(each) else _MASKED for each in parts]
