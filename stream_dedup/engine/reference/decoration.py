"""What may stand around a text and say nothing. It is known by its shape and its place."""

import re
from enum import IntEnum

from stream_dedup.engine import glossary
from stream_dedup.engine.glossary import Kind
from stream_dedup.engine.reference.alignment import Span
from stream_dedup.engine.reference.reading import CASELESS, SENTENCE, Break, Word
from stream_dedup.sketch.wording import WORD, Role

SEPARATORS = SENTENCE | Break.PAUSE | Break.DASH
TURNS = Kind.DENIAL | Kind.HEDGE | Kind.STATUS
_LONGEST_PUBLISHER, _LONGEST_NAME, _LONGEST_COMMENT = 6 * WORD, 4 * WORD, 4 * WORD
_PARTICLE = 5  # letters
_VERSION = re.compile("(?:v|update)?[0-9]")
_LONGEST_CASELESS = 2 * WORD  # of a name that has no capitals to show what it is


class Part(IntEnum):
    """What stands between two separators, from the most harmless on."""

    ORNAMENT = 0  # tags and emoji
    LABEL = 1  # "BREAKING", "UPDATE 2", "(video)"
    PUBLISHER = 2
    COMMENT = 3  # a remark on a quoted post
    NAME = 4  # it has the shape of a publisher's, and may be a place or a speaker instead
    CONTENT = 5


def at_start(span: Span) -> Part:
    """The least harmless of its parts. What comes before "RT @name:" may be a comment."""
    quotes = (at for at in range(span.end, span.start, -1) if Break.QUOTE in span.text.before(at))
    quote = next(quotes, span.start)
    parts = [
        (part, _part(part, part.closing, is_alone=part == span)) for part in span.split(SEPARATORS)
    ]
    return _worst(parts, span.until(quote))


def at_end(span: Span) -> Part:
    """A comment on a quoted post follows a link, an arrow or a closing quotation mark."""
    parts = [
        (part, _part(part, part.opening, is_alone=part == span))
        for part in span.split(SEPARATORS | Break.COMMA)
    ]
    pauses = (
        part.start
        for part, _ in parts
        if Break.PAUSE in part.opening and Break.BRACKET not in part.opening & part.closing
    )
    return _worst(
        parts, span.since(next(pauses, span.end) if span.text.is_attributed else span.end)
    )


def is_aside(span: Span) -> bool:
    """Within a text: emoji, tags between sentences, a label that is set off, or a ticker."""
    words = [word for word in span.words if Kind.FILLER not in word.kind]
    if span.kinds & TURNS:
        return False
    if all(word.role == Role.EMOJI for word in words):
        return True
    if all(word.role in (Role.TAG, Role.EMOJI) for word in words):
        return bool((span.opening | span.closing) & SEPARATORS) or len(words) > 1
    if (
        Break.BRACKET in span.opening & span.closing
        and len(span) <= 2
        and all(w.is_upper for w in words)
    ):
        return True
    is_set_off = span.opening & SEPARATORS and span.closing & SEPARATORS
    return bool(is_set_off) and at_start(span) <= Part.PUBLISHER


def is_brief(*spans: Span) -> bool:
    words = (word for span in spans for word in span.words if word.says_something)
    return sum(word.weight for word in words) <= _LONGEST_COMMENT


def has_fact(span: Span) -> bool:
    has_number = any(word.role == Role.NUMBER for word in span.words)
    return has_number or bool(span.kinds & (TURNS | Kind.PARTICIPLE))


def _worst(parts: list[tuple[Span, Part]], comment: Span) -> Part:
    """Parts in the place of a comment are one, if they are brief and have no fact. Two names are
    more than decoration, unless they are a publisher's sections.
    """
    said = [part for part, sort in parts if sort > Part.COMMENT and part.start in comment]
    if is_brief(*said) and not any(map(has_fact, said)):
        parts = [(part, Part.COMMENT if part in said else sort) for part, sort in parts]
    sorts = [sort for _, sort in parts]
    if sorts.count(Part.NAME) > 1 and Part.PUBLISHER not in sorts:
        return Part.CONTENT
    return max(sorts, default=Part.ORNAMENT)


def _part(part: Span, separator: Break, *, is_alone: bool) -> Part:
    """`separator` stands between the part and the rest of its text."""
    words = [word for word in part.words if word.says_something]
    if part.kinds & TURNS:
        return Part.CONTENT
    if not words:
        return Part.ORNAMENT
    is_bracketed = Break.BRACKET in part.opening & part.closing
    if separator == Break.BRACKET | Break.PAUSE and is_alone and not is_bracketed:
        separator = Break.NONE  # the bracket belongs to the words beside it
    # The number of a version follows a label, or stands in brackets.
    if words[-1].role == Role.NUMBER and _VERSION.fullmatch(words[-1].letters):
        if len(words) == 1 and is_bracketed:
            return Part.NAME
        if Kind.LABEL in words[0].kind:
            words.pop()
    labels = Kind.LABEL | Kind.REMARK | Kind.SOURCE if separator else Kind.LABEL
    if all(word.kind & labels for word in words):
        return Part.LABEL

    weight, is_source = sum(word.weight for word in words), Kind.SOURCE in words[0].kind
    # A publisher's name may have small words within it: "Corriere della Sera".
    is_publisher = Kind.PUBLISHER in part.kinds
    inner = [
        word for word in words[1:-1] if not (is_publisher and 0 < len(word.letters) <= _PARTICLE)
    ]
    named = [words[0], *inner, words[-1]]
    if weight > _LONGEST_PUBLISHER or not (is_source or all(map(_fits_name, named))):
        return Part.CONTENT
    is_set_off = bool(separator & (Break.DASH | Break.BRACKET | Break.QUOTE))
    if is_source:
        is_set_off = bool(separator & SEPARATORS) or part.words[-1].is_mention
    if is_publisher and (is_set_off or is_source or Break.PAUSE in separator):
        return Part.PUBLISHER
    if not (is_set_off and words[0].letters) or has_fact(part):
        return Part.CONTENT
    if not (is_source or _is_name(words, is_in_title=part.is_in_title)):
        return Part.CONTENT
    is_title = part.words[0].letters == "the" and part.words[0].is_capital  # as in "- The Verge"
    return Part.PUBLISHER if is_title and Break.DASH in part.opening else Part.NAME


def _is_name(words: list[Word], *, is_in_title: bool) -> bool:
    """In a title a subtitle has capitals too, so it takes one word alone, or a rare one."""
    weight = sum(word.weight for word in words)
    if not any(word.is_capital for word in words):
        return weight <= _LONGEST_CASELESS
    if (
        is_in_title
        and len(words) > 1
        and all(glossary.is_known(w.letters, w.accents) for w in words)
    ):
        return False
    return weight <= _LONGEST_NAME


def _fits_name(word: Word) -> bool:
    if word.is_capital or word.role == Role.NUMBER or word.kind & (Kind.PUBLISHER | Kind.REMARK):
        return True
    if word.letters >= CASELESS:
        return True
    return bool(word.letters) and not glossary.is_known(word.letters, word.accents)
