"""A log line without the parts that vary from one occurrence of its event to the next.

Its patterns know ASCII alone, so that no version of Unicode changes them.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from stream_dedup.sketch.pieces import pieces

_MASKED = "0"  # which no word that is left can be
_BOUNDARY = re.compile(r"\W", re.ASCII)

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_CALENDAR = {name[:cut] for name in f"{_MONTHS} {_DAYS} sept".split() for cut in (3, None)}
_UNIT = re.compile("[kmgt]?i?b|bytes?|[num]?s|(?:sec|second|min|minute|hour|day)s?|h|[ap]m")

# Each branch looks behind it, so that it is tried once for each run, and time is linear.
_TOKEN = re.compile(
    r"""
      (?P<variable>
          (?<![\w.+-]) [a-z][\w.+-]*+ :// [^\s"'<>\])]*+                           # a URL
        | (?<![\w.+-]) [\w.+-]++ @ [\w-]++ \. [\w.-]++                             # an e-mail
        | (?<![\w:]) [0-9a-f]{0,4} (?: :[0-9a-f]{0,4} ){3,}+ (?!\w)                # IPv6 or MAC
        | (?: (?<![\w/\\.~]) (?: [a-z]: | \.\.? | ~ )? [/\\]++ [\w.~%$*]           # a path
            | (?<![\w/\\.-]) [\w.-]++ [/\\] [\w-]*+ [/\\.] \w )                    # a relative one
          [\w.+~%$*/\\:?&=@\#-]*+
      )
    | (?P<word> \w++ (?: (?: [.+-] | [-_]- ) \w++ )*+
              | [!<>]= | (?<=[ ])[<>](?=[ ]) | [^\x00-\x7f]++ )
    """,
    re.ASCII | re.IGNORECASE | re.VERBOSE,
)
_HOST_OR_HEX = re.compile(
    r".*\.[a-z0-9-]++\.[a-z]{2}|.*\.(?:com|net|org|edu|gov|io|local|internal)|[a-fA-F]{8,}"
)
# As in S3UploadFailed, oauth2_expired or api.v2.Timeout, where the rest says what happened.
_NUMBER_IN_NAME = re.compile("(?<=[A-Za-z])[0-9]{1,3}(?=[._][A-Za-z]{2}|[A-Z][a-z]{2})")
_DIGIT = re.compile("[0-9]")
_ZEROS = str.maketrans("123456789", "0" * 9)
_LONGEST_CACHED = 500  # characters


def template(line: str) -> str:
    """A line of nothing but such parts stays as it is."""
    plain = _recent(line.translate(_ZEROS)) if len(line) <= _LONGEST_CACHED else _template(line)
    return plain if plain.strip(_MASKED + " ") else line


def _template(line: str) -> str:
    return " ".join(" ".join(_kept(piece)) for piece in pieces(line, _BOUNDARY))


# No pattern tells one digit from another, and most lines differ from a recent one in no more.
_recent = lru_cache(2048)(_template)


def _kept(text: str) -> Iterator[str]:
    """Masked parts that follow each other are one, so that a list may have any length."""
    words, last = [_plain(word) if word else _MASKED for _, word in _TOKEN.findall(text)], ""
    for word, following in zip(words, [*words[1:], ""], strict=False):
        is_date = word in _CALENDAR and (_MASKED in (last, following) or following in _CALENDAR)
        is_masked = is_date or word == _MASKED or (last == _MASKED and _UNIT.fullmatch(word))
        if not is_masked or last != _MASKED:
            yield (last := _MASKED if is_masked else word)


def _plain(word: str) -> str:
    if not word.isascii():
        return word
    if _HOST_OR_HEX.fullmatch(word):
        return _MASKED
    name = word if word.isalpha() else _NUMBER_IN_NAME.sub("", word)
    return _MASKED if _DIGIT.search(name) else name.lower()
