"""The rule for a post: a body of shared words, with decoration or a cut at either end."""

from stream_dedup.engine import glossary
from stream_dedup.engine.glossary import Kind
from stream_dedup.engine.reference import decoration
from stream_dedup.engine.reference.alignment import (
    POST_RUN,
    Difference,
    Span,
    differences,
    narrowed,
)
from stream_dedup.engine.reference.decoration import SEPARATORS, TURNS, Part
from stream_dedup.engine.reference.reading import CASELESS, SENTENCE, Break, Reading
from stream_dedup.engine.reference.spelling import Speller
from stream_dedup.sketch.wording import WORD, Print, Role

_PERSONAL = 8 * WORD  # a post with less prose says something else with other tags
_PHRASE = 3 * WORD
_MOST_ORNAMENTS = 32  # words of a difference, among which they are looked for
_LONGEST_ENDING = 3  # letters
_BEFORE_ECHO = 8  # words, at most


def compare(message: Reading, original: Reading) -> tuple[list[Difference], list[Difference], bool]:
    """The changes, the other differences, and whether the message holds all of the original."""
    old, new = Span.of(original), Span.of(message)
    found = differences(old, new, POST_RUN, speller := Speller(message, original))
    if len(found) == 1:
        return found, [], False

    # The longest shared run is surely no decoration. The body reaches from there to the first
    # change on either side, and all that lies beyond must be decoration or a cut.
    runs = range(len(found) - 1)
    longest = max(runs, key=lambda n: found[n + 1].new.start - found[n].new.end)
    inner = [n for n in runs[1:] if _changes_body(found[n])]
    first = max((n for n in inner if n <= longest), default=0)
    last = min((n for n in inner if n > longest), default=len(found) - 1)
    head = Difference(old.until(found[first].old.end), new.until(found[first].new.end))
    tail = Difference(old.since(found[last].old.start), new.since(found[last].new.start))
    head = narrowed(head, speller, from_left=False, from_right=True)
    tail = narrowed(tail, speller, from_left=True, from_right=False)
    body = found[first + 1 : last]

    old_ends = decoration.at_start(head.old), decoration.at_end(tail.old)
    has_name = Part.NAME in old_ends
    crossed = Difference(head.old, tail.new), Difference(tail.old, head.new)
    changes = [each for each in crossed if _differ(each, Role.SIGN)]
    if _changes_start(head, has_name):
        is_own = not first or _changes_start(found[0], has_name)
        changes += [found[0]] * is_own + [found[n] for n in inner if n <= longest]
        head = found[0]
    if _changes_end(tail, has_name, head.new.end):
        is_own = last == len(found) - 1 or _changes_end(found[-1], has_name, head.new.end)
        changes += [found[n] for n in inner if n > longest] + [found[-1]] * is_own
        tail = found[-1]
    is_whole = Part.CONTENT not in old_ends and all(decoration.is_aside(each.old) for each in body)
    return changes, [each for each in (head, *body, tail) if each not in changes], is_whole


def _changes_body(difference: Difference) -> bool:
    old, new = difference
    if old.says_nothing and new.says_nothing:
        return False
    is_attached = not (new.opening | new.closing) & SEPARATORS
    if new.text.is_short or _swaps_ornaments(difference, is_attached=is_attached):
        return True
    if decoration.is_aside(old) and decoration.is_aside(new):
        return not (old.is_ornament or new.is_ornament)
    if old.opening & SENTENCE and old.closing & SENTENCE:
        return not decoration.is_aside(new) or _takes_back(old)
    # Whoever passes a post on may shorten it.
    is_shortened = new.text.is_attributed and not new
    return not is_shortened or _takes_back(old) or _splits(old, old.start) or _splits(old, old.end)


def _changes_start(head: Difference, has_name: bool) -> bool:
    old, new = head
    is_attached = not (old.closing | new.closing) & SEPARATORS
    if _adds(head, decoration.at_start(old), decoration.at_start(new), has_name, is_attached):
        return True
    clause = old.last(SEPARATORS | Break.COMMA)
    if _cuts_turn(old.last(SENTENCE), clause, old.closing):
        return True
    # The first words of a clause qualify the rest: "former", "union calls for". Only an excerpt
    # may lose many, and it shows that by its small first letter.
    first = new.text.words[new.end]
    is_excerpt = clause.weight > _PHRASE and not first.is_capital and first.letters < CASELESS
    is_qualifier = not (old.closing or is_excerpt or new.text.is_attributed)
    return (is_qualifier or _splits(old, old.end)) and decoration.at_start(clause) == Part.CONTENT


def _changes_end(tail: Difference, has_name: bool, body_start: int) -> bool:
    old, new = tail
    is_attached = not (old.opening | new.opening) & SEPARATORS
    if old and new and (_breaks_off(new, old) or _breaks_off(old, new)):
        old, new, is_attached = old.since(old.start + 1), new.since(new.start + 1), False
    elif is_attached and not old.is_ornament:
        return True
    new = _without_echo(new, body_start)
    old_part = decoration.at_end(old)
    if old.text.is_cut and old_part == Part.ORNAMENT and _goes_on(new):
        return False
    if _adds(Difference(old, new), old_part, decoration.at_end(new), has_name, is_attached):
        return True
    if new.text.is_cut and new.text.is_attributed:
        return False  # a client cut it to fit, and says so
    is_bare_cut = old == tail.old and old_part == Part.CONTENT and not new.text.is_cut
    if is_bare_cut and _splits(old, old.start):
        return True
    return _cuts_turn(old.first(SENTENCE), old.first(SEPARATORS), old.opening)


def _goes_on(rest: Span) -> bool:
    """Past the original's cut. Two reposts of one post are cut a few words apart."""
    if rest.text.is_cut and rest.text.is_attributed:
        return decoration.is_brief(rest) and Kind.DENIAL not in rest.kinds
    return decoration.is_brief(rest) and not decoration.has_fact(rest)


def _adds(edge: Difference, old: Part, new: Part, has_name: bool, is_attached: bool) -> bool:
    """Whether the message says something at one end, or puts a thing in the place of another."""
    if edge.new.says_nothing:
        return False
    # A label may not take the place of a name, and a publisher not that of a few other words.
    displaced = {Part.LABEL: Part.NAME, Part.PUBLISHER: Part.CONTENT}.get(new)
    return (
        new == Part.CONTENT
        or (new == Part.NAME and (has_name or old == Part.CONTENT))
        or (displaced is not None and old >= displaced and decoration.is_brief(edge.old))
        or (is_attached and old == Part.CONTENT)
        or (edge.new.text.is_short and not edge.new.is_ornament)
        or _swaps_ornaments(edge, is_attached=is_attached)
    )


def _swaps_ornaments(difference: Difference, *, is_attached: bool) -> bool:
    """Other emoji count anywhere. Other tags do as a part of the sentence, or on a short post."""
    new = difference.new
    if _differ(difference, Role.EMOJI, Role.SIGN):
        return True
    is_personal = new.text.prose < _PERSONAL and not new.text.is_cut
    is_addressed = new.start == 0 and all(word.is_mention for word in new.words)
    return (is_personal or (is_attached and not is_addressed)) and _differ(difference, Role.TAG)


def _differ(difference: Difference, *roles: int) -> bool:
    olds, news = (
        {word.key for word in side.words[:_MOST_ORNAMENTS] if word.role in roles}
        for side in difference
    )
    return bool(olds - news and news - olds)


def _splits(dropped: Span, at: int) -> bool:
    """Whether a cut at this place runs through a number or a name."""
    words = dropped.text.words
    if not (dropped and 0 < at < len(words)) or words[at].before:
        return False
    if words[at - 1].role == words[at].role == Role.NUMBER:
        return True
    return words[at - 1].is_capital and words[at].is_capital and not dropped.is_in_title


def _takes_back(dropped: Span) -> bool:
    return bool(dropped.kinds & (TURNS if dropped.weight <= _PHRASE else Kind.DENIAL | Kind.HEDGE))


def _cuts_turn(sentence: Span, clause: Span, separator: Break) -> bool:
    """Of the nearest sentence and the nearest clause that were cut."""
    if Break.QUOTE in separator:
        return False
    if clause.weight <= _PHRASE and clause.kinds & TURNS:
        return True
    return bool(
        sentence.kinds & (Kind.DENIAL if separator & SENTENCE else Kind.DENIAL | Kind.HEDGE)
    )


def _breaks_off(cut: Span, other: Span) -> bool:
    """Whether one text ends in the first letters of the other's next word."""
    part, whole = cut.words[0], other.words[0]
    if part.role == Role.FRAGMENT and not part.letters:
        return Print.of(part.key).initial == Print.of(whole.key).initial
    if not (part.letters and whole.letters.startswith(part.letters)):
        return False
    if part.role == Role.FRAGMENT:
        return whole.role != Role.NUMBER or cut.text.is_attributed or other.text.is_attributed
    # Without dots it may be a word of its own, as "car" is beside "cargo".
    rest = cut.since(cut.start + 1)
    has_stop = rest.opening & (Break.PERIOD | Break.PAUSE) == Break.PERIOD
    if (
        has_stop
        or Role.NUMBER in (part.role, whole.role)
        or decoration.at_end(rest) > Part.PUBLISHER
    ):
        return False
    if part.is_capital:
        return len(other) > 2 and not glossary.is_known(part.letters, part.accents)
    lost = whole.letters[len(part.letters) :]
    is_torn = len(lost) > _LONGEST_ENDING and not glossary.is_common(lost, 0)
    return len(other) > 2 or is_torn or not glossary.is_common(part.letters, part.accents)


def _without_echo(tail: Span, body_start: int) -> Span:
    """Feeds follow a headline with its story's start, which is often the headline again."""
    words = tail.text.words
    for start in range(tail.start, min(tail.start + _BEFORE_ECHO, tail.end)):
        end = start
        while end < tail.end and words[end].key == words[body_start + end - start].key:
            end += 1
        if end - start >= 2 and decoration.at_end(tail.since(end)) == Part.ORNAMENT:
            return tail.until(start)
    return tail
