"""Finds the parts of a text that is short enough to be stored word by word."""

from dataclasses import dataclass

from stream_dedup.sketch.lexicon import Use
from stream_dedup.sketch.reference.tokens import Gap, Scan, Token
from stream_dedup.sketch.wording import WORD, Role

SHORT_POST = 4 * WORD  # with less prose than this, each word and link is the content
_LEAST_BODY = 3 * WORD
_PERSONAL = 8 * WORD  # a post with less prose says something else with other tags or emoji
_LONGEST_MASTHEAD = 5
# People also end short posts with dots, so only a longer one counts as cut off.
_CUT_WITH_MARKER = 4 * WORD
_CUT_WITHOUT_MARKER = 9 * WORD  # the 8 shingles that any other excerpt needs


@dataclass
class Post:
    words: list[Token]
    body: list[Token]  # what is shingled: the words without the asides and the fragment
    is_short: bool
    is_cut: bool


def with_fragment(scan: Scan) -> tuple[list[Token], bool]:
    """Copies of the tokens, and whether the text is cut off. Its last word is then a fragment."""
    tokens = [Token(**vars(token)) for token in scan.tokens]
    before = tokens[: scan.ellipsis or 0]
    least = _CUT_WITH_MARKER if scan.is_attributed else _CUT_WITHOUT_MARKER
    is_cut = sum(token.weight for token in before[:-1] if token.role != Role.LINK) >= least
    if is_cut and before[-1].role != Role.LINK:
        last = before[-1]
        last.is_aside = last.role == Role.TAG or last.use == Use.STUB
        last.role, last.is_figure = Role.FRAGMENT, False
    return tokens, is_cut


def read_post(scan: Scan, *, keeps_links: bool, finds_asides: bool) -> Post:
    tokens, is_cut = with_fragment(scan)
    is_short = _prose(tokens) < SHORT_POST and not is_cut
    body = words = [token for token in tokens if token.role != Role.LINK or is_short or keeps_links]
    if finds_asides and _prose(words) >= SHORT_POST:
        body = _without_asides(words, is_personal=_prose(words) < _PERSONAL and not is_cut)
    return Post(words, [token for token in body if token.role != Role.FRAGMENT], is_short, is_cut)


def _without_asides(words: list[Token], *, is_personal: bool) -> list[Token]:
    """Marks them, too."""
    first, end = 0, len(words)
    while True:
        body = words[first:end]
        if length := _decoration(body[-1]) or _masthead_at_end(body):
            end -= length
        elif length := _decoration(body[0]) or _masthead_at_start(body):
            first += length
        else:
            break
    for at in [*range(first), *range(end, len(words))]:
        token = words[at]
        if token.prose:
            token.is_aside, token.role = True, Role.SMALL  # the 4 of "Channel 4 News" is no fact
        elif not is_personal:
            # A tag that has nothing between it and the words belongs to their sentence.
            opens = at == first - 1 and not words[first].gap and not token.is_mention
            token.is_aside |= not (opens or (at == end and not token.gap))
    quotes = [at for at in range(first, end) if Gap.QUOTE in words[at].gap]
    if quotes and _prose(words[quotes[-1] : end]) >= SHORT_POST:
        for token in words[: quotes[-1]]:
            token.is_aside = True
    return [words[at] for at in range(first, end) if not _is_ornament(words, at)]


def _decoration(token: Token) -> int:
    return int(token.role in (Role.TAG, Role.EMOJI) or token.is_aside)


def _is_ornament(words: list[Token], at: int) -> bool:
    """Among the words, a hashtag by itself is one of them. Other tags and emoji are not."""
    token = words[at]
    if token.role != Role.TAG:
        return token.role == Role.EMOJI
    return token.is_mention or Role.TAG in (words[at - 1].role, words[at + 1].role)


def _masthead_at_end(body: list[Token]) -> int:
    start = max((at for at, token in enumerate(body) if Gap.DASH in token.gap), default=0)
    return len(body) - start if _is_masthead(body[start:], body[:start]) else 0


def _masthead_at_start(body: list[Token]) -> int:
    end = next((at for at, token in enumerate(body) if at and Gap.DASH in token.gap), 0)
    return end if end and _is_masthead(body[:end], body[end:]) else 0


def _is_masthead(name: list[Token], rest: list[Token]) -> bool:
    return (
        len(name) <= _LONGEST_MASTHEAD
        and Use.MASTHEAD in (name[0].use, name[-1].use)
        and all(_fits_name(t) for t in name)
        and not any(token.role in (Role.CORRECTION, Role.NEGATION, Role.FRAGMENT) for token in name)
        and _prose(rest) >= _LEAST_BODY
    )


def _fits_name(token: Token) -> bool:
    return token.is_capital or token.use == Use.MASTHEAD or token.role in (Role.SMALL, Role.NUMBER)


def _prose(tokens: list[Token]) -> int:
    return sum(token.prose for token in tokens)
