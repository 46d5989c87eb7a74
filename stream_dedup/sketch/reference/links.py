"""A link to the one spelling that all links to its target share."""

import re
from typing import NamedTuple, cast

from stream_dedup.sketch import lexicon
from stream_dedup.sketch.lexicon import Use
from stream_dedup.sketch.reference.grammar import SCHEME
from stream_dedup.sketch.reference.hashing import MASK, hash_of, hash_text

_PARTS = re.compile(r"([^/?#]*)([^?#]*)\??([^#]*)(.*)")
_MOBILE = re.compile(r"\A(?:www\.)?(?:(?:m|mobile|amp)\.(?=.*\.))?")
_NUMBERED = re.compile(r"([a-z]+)-?[0-9]+(?=\..*\.)")
_AMP_CACHE = re.compile(r"\A(?:(?:www\.)?google\.com/amp|[^/]*\.cdn\.ampproject\.org/[cv])/s/")
_AMP = re.compile(r"[/.]amp(?=[/.]|\Z)")
_VIDEO_PATH = re.compile("/(?:shorts|embed|live)/")


class Link(NamedTuple):
    host: str
    path: str  # with a fragment that is a path too
    parameters: list[str]
    is_weak: bool  # shortened, or no more than the start of a link

    def __str__(self) -> str:
        return "?".join(filter(None, [self.host + self.path, "&".join(self.parameters)]))

    def hashed(self, seed: int) -> int:
        in_any_order = sum(hash_text(each, seed) for each in self.parameters) & MASK
        return hash_of([hash_text(self.path, seed), in_any_order], hash_text(self.host, seed))


def read_link(written: str, version: int) -> Link:
    """All but the host keeps its case."""
    written = re.sub(rf"(?a)\A{SCHEME}", "", written).rstrip(".,;:!?)]}'")
    written = _AMP_CACHE.sub("", written) if version > 2 else written
    name, path, query, fragment = cast(re.Match[str], _PARTS.match(written)).groups()
    host, path = _host(_MOBILE.sub("", _lower(name)), version), path.rstrip("/")
    is_weak = lexicon.use_of(host, version) == Use.SHORTENER or not (path or "." in name)
    parameters = [p for p in query.split("&") if p and not _is_tracking(host, p, version)]
    if lexicon.use_of(host, version) == Use.HOST:
        host = lexicon.entries(version)[host].canonical
    if host == "youtube.com" and (video := _video(path, parameters)):
        host, path = "youtu.be", f"/{video}"
    elif version > 2:
        path = _AMP.sub("", path, 1) or path
    route = fragment if fragment.startswith(("#/", "#!")) else ""
    return Link(host, path + route, [] if host == "youtu.be" else parameters, is_weak)


def _host(name: str, version: int) -> str:
    numbered = _NUMBERED.match(name)
    if ".m." not in name and numbered and lexicon.use_of(numbered[1], version) == Use.SERVER:
        return numbered[1] + name[numbered.end() :]
    return name.replace(".m.", ".", 1)


def _video(path: str, parameters: list[str]) -> str:
    if path == "/watch":
        return next((each[2:] for each in parameters if each.startswith("v=")), "")
    return path[folder.end() :] if (folder := _VIDEO_PATH.match(path)) else ""


def _is_tracking(host: str, parameter: str, version: int) -> bool:
    name, _, value = _lower(parameter).partition("=")
    if lexicon.use_of(f"?{name}", version) == Use.REFERRAL:
        return not re.search("[0-9]", value)
    spellings = f"?{name}", f"{host}?{name}", f"?{name[: name.find('_') + 1]}", f"?{name}:{value}"
    return any(lexicon.use_of(each, version) == Use.TRACKING for each in spellings)


def _lower(text: str) -> str:
    return re.sub("[A-Z]+", lambda letters: letters[0].lower(), text)
