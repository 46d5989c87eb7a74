"""Takes off the disguises that spam wears from copy to copy. Hashes depend on this.

It knows ASCII alone, so that no version of Unicode changes it. Normalising does the rest.
"""

import re

from stream_dedup.sketch.pieces import pieces

_SPACE = re.compile("[ \n]")
# Most words are plain, so only those with a digit, a sign or the start of a link are looked at.
_ODD_WORD = re.compile(rb"(?<![!-~])(?=[!-#%-/;-?A-~]*+[0-9@$:]|www\.)[!-~]+")
_LINK_OR_RECIPIENT = re.compile(rb"@[a-z0-9_]{2}|https?://|www\.")
_LEET = bytes.maketrans(b"013457@$", b"oieastas")
_ALTERNATION = re.compile(rb"[a-z][0-9]+[a-z]|[0-9][a-z]+[0-9]")
_UNLIKE_LETTERS = re.compile(rb"[2689]")
_LETTER = re.compile(rb"[a-z]")
_REPEATED_LETTER = re.compile(rb"([a-z])(?=\1)")


def undisguised(text: str) -> str:
    """A text of nothing but links and recipients stays as it is."""
    plain = "".join(map(_plain, pieces(text, _SPACE)))
    return plain if plain.strip() else text


def _plain(text: str) -> str:
    words = _ODD_WORD.sub(_plain_word, text.encode(errors="surrogatepass").lower())
    return _REPEATED_LETTER.sub(b"", words).decode(errors="surrogatepass")


def _plain_word(match: re.Match[bytes]) -> bytes:
    word = match[0]
    if _LINK_OR_RECIPIENT.match(word) or _is_random(word):
        return b""
    return word.translate(_LEET) if _LETTER.search(word) else word


def _is_random(word: bytes) -> bool:
    """Such as "x7f9q2". Leetspeak has only the digits that look like letters."""
    return bool(_UNLIKE_LETTERS.search(word) and _ALTERNATION.search(word))
