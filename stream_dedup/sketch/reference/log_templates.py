"""A log line without what varies from one occurrence of its event to the next.

native/logs/templates.c mirrors this.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from itertools import islice

from stream_dedup.sketch.masks.logs import Cue
from stream_dedup.sketch.reference.log_tokens import Kind, Token, cues_of, tokens_of, unescaped
from stream_dedup.sketch.reference.log_words import MASK, with_names, without_names

MOST_TOKENS = 512  # that are read together
_REACH = 5  # words between a number and its key
_ZERO = b"n0"
_NOTHING = Token(Kind.OPERATOR, b"", b"", b"")
_NUMBERS = (Kind.WHOLE, Kind.DECIMAL, Kind.AMOUNT, Kind.DURATION)
_OPERATORS = {b"==": b"eq", b"!=": b"ne", b"<": b"lt", b"<=": b"le", b">": b"gt", b">=": b"ge"}
_HUMPS = re.compile(rb"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_KLOG = re.compile(rb"[DIWEF]\d{4}(?:\d{4})?")
_PLURAL = re.compile(rb"[a-z]{2,}[^isu]s")
_NOT_ZERO = re.compile(rb"[1-9]|0x.*[a-f]", re.IGNORECASE)
_STATUSES = {*range(100, 104), *range(200, 227), *range(300, 309), *range(400, 600)} - {443}
_NO_STATUS = Cue.QUANTITY | Cue.NAME | Cue.ID | Cue.LEVEL | Cue.UNIT | Cue.DURATION
_FIRST_EPHEMERAL_PORT = 32768


class Sense(Enum):
    """Of a number."""

    TIME = auto()  # or a duration, or an id
    MEASURE = auto()
    FAILURES = auto()
    NAME = auto()
    PRIORITY = auto()  # syslog's
    LEVEL = auto()
    STATUS = auto()
    CODE = auto()


def template(line: bytes, *, keeps_names: bool) -> bytes:
    """Masked parts in a row are one. A line of nothing else loses its numbers alone."""
    line = unescaped(line)
    tokens, kept = tokens_of(line), list[bytes]()
    while some := list(islice(tokens, MOST_TOKENS)):
        for part in _Line(some).kept(keeps_names):
            if part != MASK or kept[-1:] != [MASK]:
                kept.append(part)
    return b" ".join(kept) if set(kept) - {MASK} else re.sub(rb"\d+", MASK, line)


class _Line:
    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = dict(enumerate(tokens))
        self._senses: dict[int, Sense] = {}
        for at in (at for at, token in enumerate(tokens) if token.kind in _NUMBERS):
            self._senses[at] = self._grade(at) or self._sense(at)
        self._place_statuses()
        self._place_code(len(tokens) - 1)

    def __getitem__(self, at: int) -> Token:
        return self._tokens.get(at, _NOTHING)

    def kept(self, keeps_names: bool) -> Iterator[bytes]:
        for at, token in self._tokens.items():
            if at in self._senses:
                yield _number(token, self._senses[at], keeps_names)
            elif token.kind == Kind.OPERATOR:
                yield _OPERATORS[token.text]
            elif token.kind == Kind.TIME or self._is_date(at) or self._is_unit(at):
                yield MASK
            elif token.kind == Kind.FOREIGN:
                yield token.text
            elif _KLOG.fullmatch(token.text) and (
                self[at + 1].kind == Kind.TIME or not keeps_names
            ):
                yield token.text[:1]
            elif not keeps_names:
                is_byte = re.fullmatch(b"[a-f]{2}", token.text) and at - 1 in self._senses
                yield from [MASK] if is_byte else without_names(token, self._key(at))
            else:
                is_subject = not (at or token.gap) or Cue.VERB in self._noun(at).cues
                yield from with_names(token, self._key(at) | Cue.NAME * is_subject)

    def _key(self, at: int) -> Cue:
        """What the words before it say, as far back as the first that is no filler."""
        found = Cue.NONE
        for before in range(at - 1, max(at - 1 - _REACH, -1), -1):
            token, after = self[before], self[before + 1]
            if not set(after.gap).isdisjoint(b",;\n"):
                break
            if token.kind == Kind.OPERATOR:
                found |= Cue.LEAD
            elif token.kind == Kind.WORD:
                for hump in reversed(_HUMPS.findall(token.text[-32:])):
                    found |= cues_of(hump)
                    if Cue.FILLER not in cues_of(hump):
                        return found | Cue.LEAD * (len(hump) > 5 and hump.endswith(b"ed"))
            elif token.kind != Kind.WHOLE or after.text != b"to":  # as in "from 200 to 500"
                break
        return found

    def _noun(self, at: int) -> Token:
        """The word after it, unless that is the next value's key."""
        word = self[at + 1]
        is_key = word.following[:1] == b"=" or word.following == b": "
        return word if not word.gap.strip(b" ") and not is_key else _NOTHING

    def _has_unit(self, at: int) -> bool:
        unit = self._noun(at).cues & (Cue.UNIT | Cue.DURATION)
        return bool(unit) or b"%" in (self[at].following[:1], self[at].following.lstrip(b" "))

    def _is_unit(self, at: int) -> bool:
        is_bare = self._senses.get(at - 1) in (Sense.TIME, Sense.MEASURE)
        has_number = is_bare or self[at - 1].kind == Kind.TIME
        return has_number and bool(self._noun(at - 1).cues & (Cue.UNIT | Cue.DURATION))

    def _is_date(self, at: int) -> bool:
        beside = self[at - 1], self[at + 1]
        is_timed = any(each.kind in (Kind.WHOLE, Kind.TIME) or _is_month(each) for each in beside)
        return _is_month(self[at]) and is_timed

    def _counts(self, at: int) -> bool:
        return self._has_unit(at) or bool(_PLURAL.fullmatch(self._noun(at).text))

    def _grade(self, at: int) -> Sense | None:
        """If its key or its brackets say how bad it is."""
        token, key = self[at], self._key(at)
        if token.kind not in (Kind.WHOLE, Kind.DECIMAL) or token.following[:1] == b"%":
            return None
        if token.gap.endswith(b"<") and token.following[:1] == b">" and len(token.text) <= 3:
            return Sense.PRIORITY if token.text.isdigit() else None
        if Cue.LEVEL in key and len(token.text) <= 4:
            return Sense.LEVEL
        if token.kind == Kind.DECIMAL:
            return None
        is_size = Cue.QUANTITY in key and token.gap != b" "  # as in bytes_sent=500
        is_answer = Cue.ANSWER in key and not (is_size or self._counts(at))
        if _is_status(token) and (Cue.CODE in key or is_answer):
            return Sense.STATUS
        if _is_status(token) and self._noun(at).text.lower() in (b"error", b"response", b"status"):
            return Sense.STATUS
        return Sense.CODE if Cue.CODE in key or (is_answer and Cue.FAILURE not in key) else None

    def _sense(self, at: int) -> Sense:
        """A number that nothing shows to be a time or a measure says which one is meant."""
        token, before, key, noun = self[at], self[at - 1], self._key(at), self._noun(at)
        is_whole, size = token.kind == Kind.WHOLE, len(token.text)
        if token.kind == Kind.DURATION or Cue.DURATION in noun.cues:
            return Sense.TIME
        is_terse = token.kind == Kind.AMOUNT and size <= 3 and token.text[:-1].isdigit()
        if is_terse and not key & (Cue.QUANTITY | Cue.LEAD):
            return Sense.NAME  # such as a room, 3B
        if token.kind == Kind.AMOUNT or self._has_unit(at):
            return Sense.MEASURE
        is_joined = token.gap in (b"/", b":", b",") and before.text[-1:].isdigit()
        if is_joined and before.kind != Kind.TIME:  # 2/3, or a port
            is_port = token.gap == b":" and token.text.isdigit() and size == 5
            is_client = is_port and self[at - 2].text == b"from"
            is_passing = is_client and int(token.text) >= _FIRST_EPHEMERAL_PORT
            is_of_name = self._senses.get(at - 1, Sense.NAME) == Sense.NAME
            return Sense.NAME if is_of_name and not is_passing else Sense.TIME
        is_year = size == 4 and (before.kind == Kind.TIME or _is_month(self[at - 2]))
        if is_year or _is_month(before) or _is_month(noun) or Cue.ID in key:
            return Sense.TIME
        if Cue.NAME in key or token.gap.endswith(b"#") or (is_whole and Cue.VERB in noun.cues):
            return Sense.NAME
        if is_whole and (size >= 10 or (token.gap == b"[" and token.following == b"]:")):
            return Sense.TIME  # since 1970, or a process's id
        is_alone = before.kind != Kind.WORD or bool(token.gap.strip(b" "))
        if Cue.FAILURE in key or (Cue.FAILURE in noun.cues and (is_alone or Cue.LEAD in key)):
            return Sense.FAILURES
        if Cue.QUANTITY in noun.cues and _PLURAL.fullmatch(noun.text):
            return Sense.FAILURES if Cue.FAILURE in noun.cues else Sense.MEASURE
        if Cue.DURATION in key:
            return Sense.TIME
        is_share = (token.following[:1] == b"/" and is_alone) or noun.text == b"of"
        opens = at == 0 or not set(token.gap).isdisjoint(b",;($")
        is_count = is_share or (opens and (noun.kind == Kind.WORD or token.gap.endswith(b"$")))
        is_said = key & (Cue.QUANTITY | Cue.LEAD | Cue.UNIT)
        return Sense.MEASURE if is_said or is_count or not is_whole else Sense.NAME

    def _place_statuses(self) -> None:
        """An access log has it bare: the first that fits after the request, or else before it."""
        early: int | None = None
        is_due = is_found = False
        for at, token in self._tokens.items():
            if b"\n" in token.gap and not is_due:
                early, is_found = None, False
            is_due |= not is_found and _is_request(token)
            key, is_keyed = self._key(at), not set(token.gap).isdisjoint(b"=:")
            follows_path = self[at - 1].kind == Kind.PATH
            counts = self._has_unit(at) if is_due and follows_path else self._counts(at)
            if _is_status(token) and not counts and not key & _NO_STATUS:
                if is_due or (follows_path and not is_found):
                    self._senses[at] = Sense.STATUS
                    if is_keyed and not key & (Cue.CODE | Cue.ANSWER):
                        continue  # its key is unknown, so the status may be yet to come
                elif (early is None or token.gap == b"/") and not is_keyed and token.gap != b"[":
                    early = at
            if self._senses.get(at) == Sense.STATUS:
                is_due, is_found = False, True
        if is_due and early is not None:
            self._senses[early] = Sense.STATUS

    def _place_code(self, last: int) -> None:
        """As in "the exit code of job 7 was 0", whose key is far from its number."""
        is_named = any(Cue.CODE in token.cues for token in self._tokens.values())
        is_open = {Sense.STATUS, Sense.CODE, Sense.LEVEL}.isdisjoint(self._senses.values())
        is_free = self[last].kind == Kind.WHOLE and not self._key(last) & _NO_STATUS
        if is_named and is_open and is_free and not self._has_unit(last):
            self._senses[last] = Sense.STATUS if _is_status(self[last]) else Sense.CODE


def _number(token: Token, sense: Sense, keeps_names: bool) -> bytes:
    text = token.text
    if sense == Sense.LEVEL and token.gap[1:].endswith(b"-"):  # negative
        return b"m" + text
    if sense == Sense.PRIORITY:
        return b"n%d" % (int(text) % 8)
    if sense == Sense.LEVEL or (keeps_names and sense in (Sense.NAME, Sense.STATUS, Sense.CODE)):
        return b"n" + text
    if sense == Sense.STATUS:
        return b"n" + text[:1] + b"xx"
    counts = sense in (Sense.CODE, Sense.FAILURES) or (keeps_names and sense == Sense.MEASURE)
    return _ZERO if counts and not _NOT_ZERO.search(text) else MASK


def _is_month(token: Token) -> bool:
    """Or a day of the week."""
    return token.text[:1].isupper() and Cue.CALENDAR in token.cues


def _is_status(token: Token) -> bool:
    return len(token.text) == 3 and token.text.isdigit() and int(token.text) in _STATUSES


def _is_request(token: Token) -> bool:
    is_method = token.text.isupper() and Cue.METHOD in token.cues
    is_named = token.kind == Kind.URL or token.text.lower() == b"request"
    return is_method or is_named or token.text.startswith(b"HTTP/")
