"""The few words, hosts and parameters that recipe 2 knows, from lexicon.txt."""

import re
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


class Entry(NamedTuple):
    use: Role | Use
    canonical: str


@cache
def entries() -> dict[str, Entry]:
    uses: dict[str, Role | Use] = {**Role.__members__, **Use.__members__}
    sections = re.split(r"\[(\w+)\]", re.sub("#.*", "", PATH.read_text("utf-8")))[1:]
    found: dict[str, Entry] = {}
    for name, section in zip(sections[::2], sections[1::2], strict=True):
        for group in (group.split("=") for group in section.split()):
            for spelling in group:
                found.setdefault(spelling, Entry(uses[name.upper()], group[0]))
    return found


def use_of(spelling: str) -> Role | Use | None:
    entry = entries().get(spelling)
    return entry and entry.use


def role_of(use: Role | Use | None) -> Role | None:
    return use if isinstance(use, Role) else Role.SMALL if use == Use.UPDATE else None
