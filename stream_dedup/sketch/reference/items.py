"""Tokens to the items of a wording. sketch/wording.py has their layout."""

from collections.abc import Iterator

from stream_dedup.sketch.lexicon import Use
from stream_dedup.sketch.reference.hashing import MASK, absorb, hash_of
from stream_dedup.sketch.reference.post import Post
from stream_dedup.sketch.reference.tokens import Gap, Token
from stream_dedup.sketch.wording import (
    FACT_BITS,
    FRAME_BITS,
    PRINT_BITS,
    ROLE_SHIFT,
    TAIL_BITS,
    WORD,
    Mark,
    Role,
    Trait,
)

_SOUND_FRAME = 4 * WORD  # a sentence with fewer plain words needs the one before it to be known
_LEAST_NOTICE = 6 * WORD  # of plain words; "Updated on 4 May at noon" is none
_MAIN_CLAUSE = 12  # tokens; further on, "delayed" or "suspended" is seldom the point
_FACTS = (Role.DIRECTION, Role.NUMBER, Role.NEGATION, Role.CORRECTION, Role.SIGN)


def word_item(token: Token) -> int:
    if token.role == Role.LINK:  # as a word that has no other spelling
        return Role.CHARACTER << ROLE_SHIFT | Mark.OPENS | token.hash >> 64 - PRINT_BITS
    bits = token.print & ~31 | (token.print + token.accents) & 31
    marks = Mark.OPENS * bool(token.gap) | Mark.CAPITAL * token.is_capital
    marks |= Mark.ACCENTED * bool(token.accents) | Mark.ASIDE * token.is_aside
    return token.role << ROLE_SHIFT | marks | bits


def listed(role: Role, tokens: list[Token], most: int) -> list[int]:
    """The last item stands for all that have no room."""
    hashes = [token.hash for token in tokens[:most]]
    for token in tokens[most:]:
        hashes[-1] = absorb(hashes[-1], token.hash)
    return [role << ROLE_SHIFT | hashed >> 64 - PRINT_BITS for hashed in hashes]


def traits_of(post: Post) -> Trait:
    words = [token for token in post.words if token.role == Role.WORD]
    return (
        Trait.HAS_WORDS
        | Trait.IS_SHORT * post.is_short
        | Trait.IS_CUT * post.is_cut
        | Trait.IS_TONAL * (2 * sum(token.accents > 0 for token in words) >= max(len(words), 1))
        | Trait.IS_TITLED * (4 * sum(token.is_capital for token in words) > 3 * len(words))
    )


def sentence_items(tokens: list[Token], seed: int) -> Iterator[int]:
    """Each has a hash of its *frame*, the plain words, and one of its facts and names."""
    before, corrections = seed, list[int]()
    for sentence in _sentences(tokens):
        plain = [t for t in sentence if t.role in (Role.WORD, Role.CHARACTER) and not t.is_capital]
        facts = [t for t in sentence if t.role in _FACTS or (t.role == Role.WORD and t.is_capital)]
        said = sum([*corrections, *(t.hash * (2 * at + 1) for at, t in enumerate(facts))]) & MASK
        if not plain:  # a menu, a headline, or "CORRECTED.", which speaks of the next
            corrections += [token.hash for token in facts if token.role == Role.CORRECTION]
            continue
        frame = hash_of((token.hash for token in plain), seed)
        # A copy may leave a name out, so only as many of them make the same sentence.
        frame = absorb(frame, sum(t.role not in (Role.NEGATION, Role.CORRECTION) for t in facts))
        weight = sum(token.weight for token in plain)
        known = frame if weight >= _SOUND_FRAME else frame ^ before
        last = plain[-1].hash
        bits: int = Role.NOTICE if _is_notice(sentence, weight) else Role.SENTENCE
        for hashed, width in (known, FRAME_BITS), (last, TAIL_BITS), (said, FACT_BITS):
            bits = bits << width | hashed >> 64 - width
        yield bits
        before, corrections = absorb(seed, frame), []


def _is_notice(sentence: list[Token], plain_weight: int) -> bool:
    if sentence[0].role == Role.CORRECTION:
        return True
    corrects = any(token.role == Role.CORRECTION for token in sentence[:_MAIN_CLAUSE])
    has_cue = corrects or sentence[0].use == Use.UPDATE
    return has_cue and plain_weight >= _LEAST_NOTICE


def _sentences(tokens: list[Token]) -> Iterator[list[Token]]:
    starts = [at for at, token in enumerate(tokens) if Gap.STOP in token.gap]
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=False):
        yield tokens[start:end]
