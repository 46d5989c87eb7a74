"""The few words, hosts and parameters that the normaliser knows, from lexicon.txt."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

from stream_dedup.sketch.wording import Role

PATH = Path(__file__).with_name("lexicon.txt")


class Use(IntEnum):
    """Of the entries that give no word its role. native/text/lexicon.h mirrors them."""

    UPDATE = 16  # a small word too
    MASTHEAD = 17
    SCALE = 18
    STUB = 19
    SHORTENER = 20
    HOST = 21
    TRACKING = 22
    NONE = 23
    REFERRAL = 24
    SERVER = 25
    PREFIX = 26
    SUFFIX = 27


class Entry(NamedTuple):
    use: Role | Use
    canonical: str


def groups_in(path: Path) -> Iterator[tuple[str, list[str]]]:
    """Each group of spellings, with the heading of its section."""
    sections = re.split(r"\[([\w ]+)\]", re.sub("#.*", "", path.read_text("utf-8")))[1:]
    for heading, section in zip(sections[::2], sections[1::2], strict=True):
        yield from ((heading, group.split("=")) for group in section.split())


@cache
def entries(version: int) -> dict[str, Entry]:
    uses: dict[str, Role | Use] = {**Role.__members__, **Use.__members__}
    found: dict[str, Entry] = {}
    for heading, group in groups_in(PATH):
        name, _, recipe = heading.partition(" ")
        for spelling in group if recipe in ("", str(version)) else ():
            found.setdefault(spelling, Entry(uses[name.upper()], group[0]))
    return found


def use_of(spelling: str, version: int) -> Role | Use | None:
    entry = entries(version).get(spelling)
    return entry and entry.use


def role_of(use: Role | Use | None) -> Role | None:
    return use if isinstance(use, Role) else Role.SMALL if use == Use.UPDATE else None
