"""When two spellings are one word."""

from stream_dedup.engine import glossary
from stream_dedup.engine.glossary import Kind
from stream_dedup.engine.reference.reading import CASELESS, Reading, Word
from stream_dedup.sketch.wording import Role

_SHORTEST_SLIP, _SHORTEST_IN_NAME = 4, 7  # letters
_EXACT = (Role.NUMBER, Role.SIGN, Role.EMOJI, Role.LINK, Role.CHARACTER)
_MANY_ACCENTS = 2  # words


class Speller:
    def __init__(self, *texts: Reading) -> None:
        counts = sorted(text.accented for text in texts)
        self._is_typed_bare = counts[0] == 0 and counts[1] >= _MANY_ACCENTS

    def are_equal(self, a: Word, b: Word) -> bool:
        """Accents may be left out of a whole text, or of a word that is no other without them."""
        if a.key != b.key or a.accents == b.accents or self._is_typed_bare:
            return a.key == b.key
        return not (a.accents and b.accents) and not glossary.is_common(a.letters, 0)

    def are_same(self, a: Word, b: Word) -> bool:
        if a.key == b.key or a.letters == b.letters:
            return self.are_equal(a, b)
        return bool(a.letters and b.letters) and (
            _usual(a.letters) == _usual(b.letters) or _is_typo(a, b)
        )

    def is_joined(self, whole: Word, parts: list[Word]) -> bool:
        """Such as "email" and "e-mail", but not "resign" and "re-sign", or "12" and "1-2"."""
        if not all(word.letters for word in [whole, *parts]) or parts[0].letters in ("re", "a"):
            return False
        if sum(_has_digit(part.letters) for part in parts) > 1:
            return False
        if (Kind.HEDGE in whole.kind) != any(Kind.HEDGE in part.kind for part in parts):
            return False
        return _usual(whole.letters) == _usual("".join(part.letters for part in parts))


def _has_digit(letters: str) -> bool:
    return any("0" <= letter <= "9" for letter in letters)


def _usual(letters: str) -> str:
    return glossary.entries().get(letters, (Kind.NONE, letters))[1]


def _is_typo(a: Word, b: Word) -> bool:
    """One slip makes a rare word of a common one. At either end of it, that is grammar instead."""
    if a.role in _EXACT or b.role in _EXACT or a.is_mention or b.is_mention:
        return False
    short, long = sorted([a.letters, b.letters], key=len)
    if len(short) < _SHORTEST_SLIP or len(long) > len(short) + 1:
        return False
    at = next((n for n, (x, y) in enumerate(zip(short, long, strict=False)) if x != y), len(short))
    if at == 0 or short == long or _has_digit(short + long):
        return False
    if len(short) < len(long):
        is_slip, is_plain = short[at:] == long[at + 1 :], long[at] == long[at - 1]
    else:
        is_plain = (
            short[at : at + 2] == long[at : at + 2][::-1] and short[at + 2 :] == long[at + 2 :]
        )
        is_slip = is_plain or short[at + 1 :] == long[at + 1 :]
    # A letter that is doubled, or two that are swapped, seldom make another name. Any other slip
    # makes another word in a script that writes few vowels.
    is_slip &= is_plain or short < CASELESS
    if a.is_capital and b.is_capital:
        is_slip &= is_plain and len(short) >= _SHORTEST_IN_NAME
    if is_slip and at == len(long) - 1:
        return is_plain and len(short) >= _SHORTEST_IN_NAME and long[at] in "lt"  # "fulfill"
    if not is_slip:
        return False
    return glossary.is_known(a.letters, a.accents) != glossary.is_known(b.letters, b.accents)
