"""What is left of a word or an address in a log line. native/logs/words.c mirrors this."""

import re
from collections.abc import Iterator

from stream_dedup.sketch.masks.logs import Cue
from stream_dedup.sketch.reference.log_tokens import Kind, Token, cues_of

MASK = b"0"  # a number that is kept has a letter before it

_PARTS = re.compile(rb"[A-Za-z0-9]+")
_DIGIT = re.compile(rb"\d")
_HEXADECIMAL = re.compile(rb"[0-9a-fA-F]+")
_GRADE = re.compile(rb"(?:p|s|sev)[0-5]|[1-5]xx", re.IGNORECASE)
_NUMBERED_NAME = re.compile(rb"[A-Z][a-z]*\d{1,3}(?:[A-Z][a-z]{3,})+")  # S3UploadFailed
_VOWEL = re.compile(rb"[aeiouy]", re.IGNORECASE)
_POD = re.compile(rb"[b-df-hj-np-tv-xz0-9]{5}")  # the ending of its name cannot be spoken
_UUID = re.compile(rb"[0-9a-f]{8}-[0-9a-f]{4}-", re.IGNORECASE)
_KIND = re.compile(rb"([A-Za-z]{1,7})-")  # of a resource, as in i-0a1b2c3d or api-7d9f8b6c5d-xk2qz
_SWITCH = re.compile(rb"(?=\d[A-Za-z]|[A-Za-z]\d)")
_BUNDLE = re.compile(rb"(.+)[-.](?=[^.]*[A-Z0-9])[\w-]{8}\.([a-z]+)")
# How much each says that letters are drawn at random, and not words.
_SIGNS = [
    (re.compile(rb"[a-z][A-Z]"), 3),
    (re.compile(rb"[jqxz]", re.IGNORECASE), 2),
    (re.compile(rb"[bfhkvw]", re.IGNORECASE), 1),
    (re.compile(rb"[aeinorst]", re.IGNORECASE), -1),
    (re.compile(rb"[A-Z][a-z]*[aeiou][a-z]"), -3),
]
_RANDOM, _RANDOM_WHERE_DUE = 7, 2  # one in 600 names in code reaches the first


def without_names(token: Token, key: Cue) -> Iterator[bytes]:
    """For logs. A word that varies is masked, but for its severity and what tells its event."""
    text, parts = token.text, _PARTS.findall(token.text)
    if token.kind == Kind.PATH and text[:1].isalpha() and _is_grade(parts[0], is_first=True):
        yield parts[0]  # as in E/app.Main
    if token.kind != Kind.WORD or not parts or _is_host(text, parts) or _bundle_of(text):
        yield MASK
        return
    is_pod = len(parts) > 1 and text[-6:-5] == b"-" and _POD.fullmatch(parts[-1])
    if not (is_pod or any(_DIGIT.search(each) or _is_scrambled(each, key) for each in parts)):
        yield from parts
        return
    ends_in_word = not is_pod and _tells(parts[-1], key)  # blk_17 is an id, and job_17_failed none
    for part in parts:
        if _is_grade(part):
            yield part
        elif token.gap.endswith(b"%") and len(part) == 1 and part.isdigit():
            yield b"n" + part  # as in %LINK-3-UPDOWN
        else:
            yield _DIGIT.sub(b"", part) if ends_in_word and _tells(part, key) else MASK


def with_names(token: Token, key: Cue) -> Iterator[bytes]:
    """For alerts. Only what is random is masked, unless it is said to be a name."""
    text = _bundle_of(token.text) or token.text
    if (kind := _KIND.match(text)) and not _UUID.match(text, kind.end()):
        key |= cues_of(kind[1]) & Cue.ID or Cue.NAME
    is_name, follows_id = key & (Cue.NAME | Cue.PLACE) and Cue.ID not in key, False
    for match in _PARTS.finditer(text):
        part = match[0]
        goes_on = follows_id and (_HEXADECIMAL.fullmatch(part) or _POD.fullmatch(part))
        follows_id = bool(goes_on or _UUID.match(text, match.start()) or _is_random(part, key))
        if follows_id and not is_name:
            yield MASK
        else:
            yield b"n" + part if part[:1].isdigit() else part


def _is_grade(part: bytes, *, is_first: bool = False) -> bool:
    is_letter = is_first and len(part) == 1 and part in b"VDIWEF"
    return is_letter or Cue.SEVERITY in cues_of(part) or bool(_GRADE.fullmatch(part))


def _is_host(word: bytes, parts: list[bytes]) -> bool:
    return Cue.DOMAIN in cues_of(parts[-1]) and word.endswith(b"." + parts[-1])


def _bundle_of(word: bytes) -> bytes | None:
    """Its name without the hash."""
    match = _BUNDLE.fullmatch(word[-16:])
    return word[: -len(match[2]) - 10] if match and Cue.BUNDLE in cues_of(match[2]) else None


def _tells(part: bytes, key: Cue) -> bool:
    if part.lower() in (b"ok", b"up") or _NUMBERED_NAME.fullmatch(part):
        return True
    is_spoken = len(part) > 2 and part.isalpha() and _VOWEL.search(part)
    is_word = is_spoken and (part.isupper() or part[-2:].islower())
    return bool(is_word) and not _is_scrambled(part, key)


def _is_scrambled(letters: bytes, key: Cue) -> bool:
    if len(letters) < 8:
        return False
    least = _RANDOM_WHERE_DUE if Cue.ID in key else _RANDOM
    return _randomness(letters) >= least or bool(_HEXADECIMAL.fullmatch(letters))


def _randomness(part: bytes) -> int:
    return sum(weight * len(sign.findall(part)) for sign, weight in _SIGNS)


def _is_random(part: bytes, key: Cue) -> bool:
    """Hosts and devices have such names as dc01db02, nvme0n1p2 and web01Prod."""
    if part.isalpha():
        return _is_scrambled(part, key)
    switches, is_like_name = len(_SWITCH.findall(part)), part[:2].isalpha()
    if Cue.ID in key and len(part) >= 5 and (switches > 1 or _HEXADECIMAL.fullmatch(part)):
        return True
    if part.isdigit():
        return len(part) >= 10
    if _HEXADECIMAL.fullmatch(part):
        return len(part) >= 12 or (len(part) >= 7 and switches > (3 if is_like_name else 1))
    has_both_cases = not (part.islower() or part.isupper() or _NUMBERED_NAME.fullmatch(part))
    is_mixed = len(part) >= 8 and switches >= 2 and (has_both_cases or len(part) >= 15)
    return is_mixed and _randomness(part) + 2 * switches >= _RANDOM
