"""Tells a repost from a changed message, once the two resemble each other.

A repost cuts, decorates and respells. News replaces a word, or adds a fact. native/judge/changes.c
mirrors this.
"""

from typing import Literal, NamedTuple

from stream_dedup.engine.reference.alignment import Difference, Word, differences
from stream_dedup.engine.rule import Checks
from stream_dedup.sketch.wording import (
    FACT_BITS,
    FRAME_BITS,
    LONGEST,
    TAIL_BITS,
    Item,
    Role,
    Trait,
    Wording,
)

_FACTS = (Role.NUMBER, Role.NEGATION, Role.CORRECTION)
_STORY = 40  # words; under `REWORDING`, a text of this many may have plain ones replaced
_PASSAGE = 4  # new words on both sides that are no rewording any more
_EDGE = 2  # sentences
_EXCERPT, _EXTENDED = 0.5, 1.5  # of the original's size
_PHRASE = 3  # words, at most
_ROOMY = 10  # words; a text of this many may gain a plain one, such as an adjective
_PARTICLE = 3  # letters; so short a word may be a negation in any language
# The most that a clause of its own may add, in half words: to a quoted text, and to any other.
_COMMENT, _LABEL = 8, 2


class Change(NamedTuple):
    kind: Literal["replaced", "added", "dropped", "extended"]
    old: list[Item]  # of the original
    new: list[Item]  # of the message


def change(message: Wording, original: Wording, checks: Checks, growth: float) -> Change | None:
    """The first that it finds. `growth` is the message's size over the original's."""
    if Checks.NUMBERS in checks and (found := _changed_figures(message, original)):
        return found
    if Checks.WORDS not in checks:
        return None
    old, new = _lacking(original.links, message.links), _lacking(message.links, original.links)
    if old and new:
        return Change("replaced", old, new)
    if Trait.HAS_WORDS in message.traits & original.traits:
        return _changed_words(message, original, checks)
    if Trait.HAS_WORDS in original.traits and growth > _EXTENDED:
        return Change("extended", [], [])
    return _changed_sentences(message, original, growth)


def is_excerpt(part: list[int], whole: list[int]) -> bool:
    """A copy may leave facts out at either end, but adds none and changes none."""
    return any(whole[at : at + len(part)] == part for at in range(len(whole) - len(part) + 1))


def _changed_figures(message: Wording, original: Wording) -> Change | None:
    old, new = ([item.bits for item in text.figures] for text in (original, message))
    if is_excerpt(new, old):
        return None
    return Change("replaced" if old else "added", original.figures, message.figures)


def _changed_sentences(message: Wording, original: Wording, growth: float) -> Change | None:
    gone = _lacking(original.sentences, message.sentences)
    fresh = _lacking(message.sentences, original.sentences)
    for old, new in ((old, new) for new in fresh for old in gone):
        if _frame(old) == _frame(new):  # the same plain words, with other facts
            return Change("replaced", [old], [new])

    # A notice stands at either end. One that ends as a lost one did is only that one, reworded.
    tails = {_tail(old) for old in gone if old.role == Role.NOTICE}
    for new in message.sentences[:_EDGE] + message.sentences[-_EDGE:]:
        if new.role == Role.NOTICE and new in fresh and _tail(new) not in tails:
            return Change("added", [], [new])

    if growth < _EXCERPT and fresh == message.sentences:
        return None  # it has no whole sentence to compare, as in a transcript without stops

    # Two stories over one footer differ in their openings alone. So do two copies with a menu or a
    # byline run into their first sentence, but there that sentence ends alike.
    if gone != original.sentences[: len(gone)] or fresh != message.sentences[: len(fresh)]:
        return None
    while gone and fresh and _tail(gone[-1]) == _tail(fresh[-1]):
        del gone[-1], fresh[-1]
    return Change("replaced", gone, fresh) if gone and fresh else None


def _frame(sentence: Item) -> int:
    return (sentence.bits >> FACT_BITS) % (1 << FRAME_BITS + TAIL_BITS)


def _tail(sentence: Item) -> int:
    return _frame(sentence) % (1 << TAIL_BITS)


def _changed_words(message: Wording, original: Wording, checks: Checks) -> Change | None:
    is_story = Checks.REWORDING in checks and min(len(message.words), len(original.words)) >= _STORY
    added: list[Item] = []
    for difference in differences(message, original):
        old, new = difference.old, difference.new
        gone, fresh = [word.item for word in old], [word.item for word in new]
        if difference.is_last and Trait.IS_CUT in message.traits | original.traits:
            if _ends_otherwise(old, new):
                return Change("replaced", gone, fresh)
            if any(word.role == Role.CORRECTION for word in new):
                return Change("added", [], fresh)
            if Trait.IS_CUT in original.traits or not any(word.is_content for word in new):
                continue  # nobody knows how a cut text went on
        if (_is_swapped if is_story else _is_replaced)(old, new):
            return Change("replaced", gone, fresh)
        if _turns(old):
            return Change("dropped", gone, [])
        if _turns(new) or (not is_story and _adds(difference, message)):
            return Change("added", [], fresh)
        added += [word.item for word in new if word.is_new]
    is_extended = is_story and 4 * len(added) > len(original.words)
    return Change("added", [], added) if is_extended else None


def _ends_otherwise(old: list[Word], new: list[Word]) -> bool:
    """Where a text is cut, the other must go on as its fragment began."""
    if not (old and new and old[0].is_attached and new[0].is_attached):
        return False
    if Role.FRAGMENT not in (old[0].role, new[0].role):
        return _is_replaced(old, new)
    return not any(
        part.role == Role.FRAGMENT
        and part.print.initial == whole.print.initial
        and (part.print.length < whole.print.length or whole.print.length == LONGEST)
        for part, whole in ((old[0].item, new[0].item), (new[0].item, old[0].item))
    )


def _is_replaced(old: list[Word], new: list[Word]) -> bool:
    def says_something(word: Word) -> bool:
        is_symbol = word.role in (Role.SIGN, Role.TAG, Role.EMOJI)
        return (word.is_new or is_symbol) and not word.item.is_aside

    if all(any(word.is_attached for word in side) for side in (old, new)) and any(
        word.is_attached and (word.is_content or word.role != Role.SMALL) for word in old + new
    ):
        return True
    return any(map(says_something, old)) and any(map(says_something, new))


def _is_swapped(old: list[Word], new: list[Word]) -> bool:
    """A story that is sent again is also reworded, so only some replacements count."""
    roles = {word.role for word in old} & {word.role for word in new}
    return (
        bool(roles & {Role.NUMBER, Role.SIGN})
        or (Role.DIRECTION in roles and max(len(old), len(new)) <= _PHRASE)
        or all(any(word.is_name and word.is_new for word in side) for side in (old, new))
        or all(sum(word.is_new for word in side) >= _PASSAGE for side in (old, new))
    )


def _turns(words: list[Word]) -> bool:
    """Whether the rest says the opposite with these words as without them."""
    is_label = sum(word.is_content for word in words) <= _PHRASE
    return any(
        (word.role == Role.NEGATION and word.is_attached)
        or (word.role == Role.CORRECTION and (word.is_attached or is_label))
        for word in words
    )


def _adds(difference: Difference, message: Wording) -> bool:
    content = [word for word in difference.new if word.is_content]
    attached = [word for word in content if word.is_attached]
    if Trait.IS_SHORT in message.traits:
        return bool(content)
    if any(word.role != Role.WORD for word in attached):
        return True
    if difference.is_last and Trait.IS_CUT in message.traits:
        return False  # a teaser: the headline, and then the story's first words
    if any(w.is_name for w in attached) or any(w.is_new and w.role in _FACTS for w in content):
        return True
    is_quoted = Trait.IS_ATTRIBUTED in message.traits
    if difference.is_edge:
        most_attached = 1 + is_quoted
    else:
        has_particle = any(word.item.print.length <= _PARTICLE for word in attached)
        most_attached = len(message.words) >= _ROOMY and not has_particle
    # Labels are mostly names, so a word with a capital counts half, as a character does.
    halves = sum(
        1 if word.role == Role.CHARACTER or (word.role == Role.WORD and word.item.is_capital) else 2
        for word in content
        if word.is_new
    )
    return len(attached) > most_attached or halves > (_COMMENT if is_quoted else _LABEL)


def _lacking(items: list[Item], others: list[Item]) -> list[Item]:
    known = {item.bits for item in others}
    return [item for item in items if item.bits not in known]
