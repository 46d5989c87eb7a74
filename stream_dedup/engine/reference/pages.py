"""The rule for a long text: a site puts its own lines around a story and into it, and may leave
sentences out. It changes none, and adds none that reads like the story's own."""

from stream_dedup.engine.glossary import Kind
from stream_dedup.engine.reference import decoration
from stream_dedup.engine.reference.alignment import POST_RUN, Difference, Span, differences
from stream_dedup.engine.reference.decoration import SEPARATORS, Part
from stream_dedup.engine.reference.reading import SENTENCE, Break, Reading, Word
from stream_dedup.engine.reference.spelling import Speller
from stream_dedup.sketch.wording import ROLE_SHIFT, WORD, Role

# A title or a teaser repeats some words of its story, so long runs are lined up first.
LONG_RUN, RUN = 32, 6
_NEARBY = 256  # words
_PHRASE = 3 * WORD
_BUTTON, _CREDIT, _APPEAL = 4 * WORD, 10 * WORD, 20 * WORD
_LEAD_IN = 8 * WORD  # a longer one is followed by a comma

_FEW_SENTENCES, _FEW_WORDS = 2, 3


def compare(message: Reading, original: Reading) -> tuple[list[Difference], list[Difference]]:
    """The changes, and the other differences."""
    speller = Speller(message, original)
    changes, others, floor = list[Difference](), list[Difference](), 0
    for rough in differences(Span.of(original), Span.of(message), LONG_RUN, speller):
        for each in differences(*rough, RUN, speller):
            if each.old or each.new:
                whole = _rewound(each, floor)
                is_change = _is_change(whole) and not _are_trifles(each, speller)
                (changes if is_change else others).append(whole)
                floor = each.old.end
    return changes, others


def changes_prints(new: list[int], old: list[int]) -> bool:
    """By the prints of their sentences, where one of the two has no text.

    Either end may be cut, or gain what is too long to be an addition to the story.
    """
    known = set(old)
    shared = [at for at, each in enumerate(new) if each in known]
    if not shared or len(shared) <= shared[-1] - shared[0]:
        return True
    first, last = shared[0], shared[-1]
    ends = (new[:first], old.index(new[first])), (new[last + 1 :], old[::-1].index(new[last]))
    return any(added and _changes_end(added, lost) for added, lost in ends)


def _changes_end(added: list[int], lost: int) -> bool:
    if any(each >> ROLE_SHIFT == Role.NOTICE for each in added):
        return True
    is_cut = len(added) == 1 and lost > 1
    return not is_cut and (lost > 0 or len(added) <= _FEW_SENTENCES)


def _are_trifles(difference: Difference, speller: Speller) -> bool:
    """Two harmless differences may lie so close that no run parts them."""
    if max(map(len, difference)) > LONG_RUN:
        return False
    finer = differences(*difference, POST_RUN, speller)
    return all(
        decoration.is_aside(old)
        and decoration.is_aside(new)
        and (old.says_nothing or new.says_nothing)
        for old, new in finer
    )


def _rewound(difference: Difference, floor: int) -> Difference:
    """To the start of its sentence, if the added words only begin as that sentence does."""
    old, new = difference
    floor = max(floor, old.start - _NEARBY, old.start - new.start)
    back = len(Span(old.text, floor, old.start).last(SENTENCE)) * (not old.opening & SENTENCE)
    olds, news = (side.text.words[side.end - back : side.end] for side in difference)
    if [word.key for word in olds] != [word.key for word in news]:
        return difference
    return Difference(*(Span(each.text, each.start - back, each.end - back) for each in difference))


def _is_change(difference: Difference) -> bool:
    old, new = difference
    if decoration.is_aside(old) and decoration.is_aside(new):
        return False
    is_first, is_last = new.start == 0, new.end == len(new.text.words)
    opens = is_first or bool((old.opening | new.opening) & SENTENCE)
    closes = is_last or bool((old.closing | new.closing) & SENTENCE)
    if is_last and len(new) == 1 and (new.text.is_cut or _breaks_off(new, old)):
        return False
    # The message may start or end anywhere. Within it, only whole sentences may go.
    is_torn = bool(old) and not (is_first or is_last) and _runs_in(old)
    if not new:
        return is_torn or not (opens and closes) or _cuts_turn(difference, is_first=is_first)
    if is_torn or not (opens and closes) or _runs_in(new):
        return not _is_label(difference, is_first=is_first, is_last=is_last)
    return _replaces_line(difference) or _is_story(new, old.text, is_first=is_first)


def _cuts_turn(difference: Difference, *, is_first: bool) -> bool:
    """An excerpt that stops short shows it. One that ends in a full stop claims to be whole."""
    old, new = difference
    if is_first:
        cut = old.last(SENTENCE)
        return Kind.DENIAL in cut.kinds and (not old.closing & SENTENCE or cut.weight <= _PHRASE)
    is_closed = new.opening & (Break.PERIOD | Break.PAUSE) == Break.PERIOD
    turns = Kind.DENIAL | Kind.HEDGE if is_closed else Kind.DENIAL
    return not old.opening & SENTENCE and bool(old.first(SENTENCE).kinds & turns)


def _runs_in(span: Span) -> bool:
    """Whether the words join a sentence. A caption or a button may have lost the break that
    parted it from one. Then a word that is no name has a capital there."""
    words = span.text.words
    joins_last = span.start > 0 and not span.opening & SENTENCE
    joins_next = span.end < len(words) and not span.closing & (SENTENCE | Break.DASH)
    if not (joins_last or joins_next):
        return False
    at = span.start if joins_last else span.end
    is_plain = any(w.key == words[at].key and not w.is_capital for w in words[at : at + _NEARBY])
    is_long = not joins_last and span.weight > _LEAD_IN and Break.COMMA not in span.closing
    return not (words[at].is_capital and (is_plain or is_long or _is_boilerplate(span)))


def _breaks_off(new: Span, old: Span) -> bool:
    part = new.words[0]
    return (
        len(old) > 2
        and part.role != Role.NUMBER
        and old.words[0].letters.startswith(part.letters or " ")
    )


def _is_label(difference: Difference, *, is_first: bool, is_last: bool) -> bool:
    """Within the first or the last sentence, it may have what a post has there."""
    old, new = difference
    if is_first:
        return max(map(decoration.at_start, difference)) < (Part.NAME if old else Part.CONTENT)
    return is_last and decoration.at_end(new) < Part.NAME and bool(new.opening & SEPARATORS)


def _replaces_line(difference: Difference) -> bool:
    """Such as a title, or an item of a list. The two start alike, or are of a size."""
    old, new = difference
    if not all(side and side.first(Break.LINE) == side for side in difference):
        return False
    if (
        len(old) > 1
        and old.words[0].key == new.words[0].key
        and Kind.FILLER not in old.words[0].kind
    ):
        return True
    return max(len(old), len(new)) <= 2 * min(len(old), len(new)) and all(
        not _has_hint(side) and decoration.at_start(side) > Part.COMMENT for side in difference
    )


def _is_story(block: Span, original: Reading, *, is_first: bool) -> bool:
    lines = list(block.split(Break.LINE))
    if _is_notice(lines[0]) or _is_notice(lines[-1]):
        return True
    # A story goes on where it left off. What comes after the site's first line is the site's too.
    sequel = lines[0] if block.text.has_lines else block.first(Break.PERIOD)
    if not is_first and _is_prose(sequel) and not _has_hint(sequel):
        return True
    prose = [line for line in lines if _is_prose(line)]
    # With so much more to say it is another story, which quotes the original or shares its frame.
    if sum(line.weight for line in prose if not _has_hint(line)) > original.prose:
        return True
    is_mostly_prose = 2 * sum(line.weight for line in prose) > block.weight
    return is_mostly_prose and not any(map(_is_boilerplate, lines))


def _is_notice(line: Span) -> bool:
    """Such as "CORRECTED -", or "Update:" before a sentence."""
    label = line.first(SEPARATORS)
    if label.weight > _PHRASE or not label.closing & (Break.DASH | Break.PERIOD):
        return False
    plain = sum(word.role == Role.WORD and not word.is_capital for word in line.words)
    has_sentence = plain >= _FEW_WORDS or _is_prose(line)
    return bool(label.kinds & (Kind.DENIAL | Kind.STATUS)) or (
        Kind.LABEL in label.kinds and has_sentence
    )


def _is_prose(line: Span) -> bool:
    """A title or a menu has no full stop, and a list of names has only capitals."""
    capitals = sum(word.is_capital and not word.is_upper for word in line.words)
    has_stop = Break.PERIOD in line.closing or not (line.start == 0 or line.text.has_lines)
    is_question = line.words[-1].weight == 0
    return has_stop and not is_question and line.weight > WORD and 4 * capitals <= 3 * len(line)


def _is_boilerplate(line: Span) -> bool:
    """Whether it speaks of the page, as a credit, a button or an appeal to the reader does."""
    credit = line.last(Break.PERIOD | Break.BRACKET)
    is_apart = Break.BRACKET in credit.opening or Break.PERIOD not in line.closing
    if is_apart and credit.weight <= _CREDIT and Kind.HINT in credit.kinds:
        return True
    if Kind.REPORT in line.kinds:
        return False
    longest = _APPEAL if Kind.READER in line.kinds else _BUTTON
    return (Kind.HINT in line.kinds and line.weight <= longest) or any(
        Kind.BOILERPLATE in word.kind
        or (Kind.HINT in word.kind and Break.DASH in line.text.before(at + 1))
        or (Kind.APPEAL in word.kind and word.before & SENTENCE and not _is_quoted(word))
        for at, word in enumerate(line.words, line.start)
    )


def _has_hint(line: Span) -> bool:
    return Kind.HINT in line.kinds or _is_boilerplate(line)


def _is_quoted(word: Word) -> bool:
    return word.before & (Break.PAUSE | Break.BRACKET) == Break.PAUSE
