"""Cuts a log line into times, addresses, numbers and words. native/logs/tokens.c mirrors this.

It knows ASCII alone, so that no version of Unicode changes it.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from stream_dedup.sketch.masks.logs import Cue, cues

_ESCAPE = re.compile(
    rb"""
      (?P<path> (?: (?<!\w) [A-Za-z]:\\ | (?<![\w\\]) \\\\ ) [^\s"]*+ )  # whose \n is no escape
    | (?: \x1b | \\u001[bB] | \\x1[bB] | \\033 ) \[ [0-9;]*+ [A-Za-z]    # a colour
    | \\u (?P<code> [0-9a-fA-F]{4} )
    | \\[nrt"]
    """,
    re.VERBOSE,
)
_CLOCK = rb"\d\d?:\d\d(?!\d) (?> :\d\d(?!\d) (?>[.,]\d++)?+ )?+ (?> z | [+-]\d\d:?\d\d )?+"
_DOMAINS = b"|".join(word for word, cue in cues().items() if Cue.DOMAIN in cue)
# Each branch looks behind it, so that it is tried once for each run, and time is linear.
_TOKEN = re.compile(
    rb"""
      (?P<URL> (?<![\w.+-]) [a-z][\w.+-]*+ :// [^\s"'<>\])|,;]*+ )
    | (?P<ADDRESS> (?<![\w.+-]) [\w.+-]++ @ (?>[\w-]++\.(?=\w))++ (?:%b) (?!\w)       # of e-mail
        | (?<![\w:]) (?=[0-9a-f]{0,4}::[0-9a-f]|(?:[0-9a-f]{0,4}:){3})                # IPv6 or MAC
          [0-9a-f]{0,4} (?> :[0-9a-f]{0,4}+ )++ (?!\w) )
    | (?P<TIME> (?> \d{4}[-/.]\d\d?[-/.]\d\d? | \d\d?[-/.](?:\d\d?|[a-z]{3})[-/.]\d{4}
                  | \d\d/\d\d/\d\d ) (?![\d/]) (?> [T_:] %b )?+ | %b )
    | (?P<PATH> (?: (?<![\w/\\.~]) (?: [a-z]: | \.\.? | ~ )? [/\\]++ [\w.~%%$*]
                  | (?<![\w/\\.-]) [\w.-]++ [/\\] [\w-]*+ [/\\.] \w )
                (?> [\w.+~%%$*/\\?&=@\#-]++ | :(?![a-z]) )*+ )
    | (?P<WORD> \w++ (?> (?: [.+-] | --(?=\d) ) \w++ )*+ )
    | (?P<OPERATOR> [!<>=]= | (?<=[ ])[<>](?=[ ]) )
    | (?P<FOREIGN> (?: \xc2\xb5 | \xce\xbc ) s | [\x80-\xff]++ )  # the micro sign
    """
    % (_DOMAINS, _CLOCK, _CLOCK),
    re.IGNORECASE | re.VERBOSE,
)
_KEY_WITH_NUMBER = re.compile(rb"((?:.*[^A-Za-z])?([A-Za-z]++))([-_.]?)(\d{1,4})")
_AMOUNTS = re.compile(rb"(?>\d++(?>\.\d++)?+[A-Za-z]*+[+-]?+)++")
_LETTERS = re.compile(rb"[A-Za-z]+")
_HEXADECIMAL = re.compile(rb"0[xX][0-9a-fA-F]+")


class Kind(Enum):
    URL = auto()
    ADDRESS = auto()
    TIME = auto()
    PATH = auto()
    WORD = auto()
    OPERATOR = auto()
    FOREIGN = auto()  # what is not ASCII
    WHOLE = auto()  # a number
    DECIMAL = auto()
    AMOUNT = auto()  # a number with its unit, or a range
    DURATION = auto()


class Token(NamedTuple):
    kind: Kind
    text: bytes
    gap: bytes  # since the last one
    following: bytes  # the next two characters

    @property
    def cues(self) -> Cue:
        return cues_of(self.text)


def cues_of(word: bytes) -> Cue:
    return cues().get(word.lower(), Cue.NONE)


def unescaped(line: bytes) -> bytes:
    """Without colours, and with the escapes of a raw line of JSON read."""

    def plain(match: re.Match[bytes]) -> bytes:
        if match["code"]:
            return chr(int(match["code"], 16)).encode(errors="surrogatepass")
        return match["path"] or b" "

    return _ESCAPE.sub(plain, line)


def tokens_of(line: bytes) -> Iterator[Token]:
    end = 0
    for match in _TOKEN.finditer(line):
        kind, text, gap = Kind[match.lastgroup or ""], match[0], line[end : match.start()]
        end = match.end()
        joined = kind == Kind.WORD and _KEY_WITH_NUMBER.fullmatch(text)
        if joined and cues_of(joined[2]) & (Cue.LEVEL | Cue.CODE | Cue.ANSWER):  # such as SEV1
            yield Token(kind, joined[1], gap, line[match.start() + joined.end(1) :][:2])
            gap, text = joined[3], joined[4]
        yield Token(_kind_of(text) if kind == Kind.WORD else kind, text, gap, line[end : end + 2])


def _kind_of(word: bytes) -> Kind:
    if word.isdigit() or _HEXADECIMAL.fullmatch(word):
        return Kind.WHOLE
    if not _AMOUNTS.fullmatch(word):
        return Kind.WORD
    units = list(map(cues_of, _LETTERS.findall(word)))
    if not units:
        return Kind.DECIMAL if word.replace(b".", b"").isdigit() else Kind.WORD
    if not all(each & (Cue.UNIT | Cue.DURATION) for each in units):
        return Kind.WORD
    return Kind.DURATION if Cue.DURATION in units[-1] else Kind.AMOUNT
