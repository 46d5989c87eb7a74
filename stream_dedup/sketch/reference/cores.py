"""Keys of a post without what may be its decoration.

In a flood from one template every other key is crowded, and yields only the newest originals. A
core is hashed as a fingerprint is, so it also finds an original that has no decoration.
"""

from stream_dedup.sketch.lexicon import Use
from stream_dedup.sketch.reference.hashing import MASK, hash_of
from stream_dedup.sketch.reference.tokens import Gap, Token
from stream_dedup.sketch.wording import Role

_LONGEST_PART = 5  # tokens
_LEAST_CORE = 3
_ORNAMENTS = (Role.SIGN, Role.TAG, Role.EMOJI, Role.LINK)


def cores(tokens: list[Token], seed: int) -> list[int]:
    """First without what is plainly decoration, and then without any short part at either end.

    A key is 0 if it leaves out nothing more than the one before.
    """
    first, end, keys, before = 0, len(tokens), [], _hashed(tokens, range(len(tokens)), 0, seed)
    for by_shape in (False, True):
        while end - first > _LEAST_CORE:
            if length := _at_end(tokens[first:end], by_shape=by_shape):
                end -= length
            elif length := _at_start(tokens[first:end], by_shape=by_shape):
                first += length
            else:
                break
        key = _hashed(tokens, range(first, end), first if by_shape else 0, seed)
        keys.append(0 if key == before else key)
        before = key
    return keys


def _hashed(tokens: list[Token], core: range, first_link: int, seed: int) -> int:
    """A full link after the core stays, as it may be all that tells the posts of a flood apart."""
    kept = (
        t for at, t in enumerate(tokens) if at in core or (t.role == Role.LINK and at >= first_link)
    )
    return hash_of((token.hash + token.accents & MASK for token in kept if not token.is_weak), seed)


def _at_start(body: list[Token], *, by_shape: bool) -> int:
    if _is_ornament(body[0]):
        return 1
    if body[0].use == Use.UPDATE:
        return 1 + _is_digit(body[1])
    for length in range(1, min(_LONGEST_PART, len(body) - _LEAST_CORE) + 1):
        if (gap := body[length].gap & ~Gap.STOP) or body[length - 1].is_mention:
            return length * _is_loose(body[:length], by_shape or Gap.QUOTE in gap)
    return 0


def _at_end(body: list[Token], *, by_shape: bool) -> int:
    if _is_ornament(body[-1]):
        return 1
    for length in range(1, min(_LONGEST_PART, len(body) - _LEAST_CORE) + 1):
        if body[-length].gap & ~Gap.STOP:
            return length * _is_loose(body[-length:], by_shape)
    return 0


def _is_loose(part: list[Token], may_be_any: bool) -> bool:
    if any(token.is_figure and not _is_digit(token) for token in part):
        return False
    is_label = all(token.role == Role.SMALL or _is_digit(token) for token in part)
    return may_be_any or is_label or Use.MASTHEAD in (part[0].use, part[-1].use)


def _is_ornament(token: Token) -> bool:
    return token.role in _ORNAMENTS and not token.is_figure


def _is_digit(token: Token) -> bool:
    """Such as the number of a version."""
    return token.is_figure and token.end - token.start == 1
