"""Before Python 3.11.5, as on Debian 12, `(?:ab)*+` keeps a stray `a`. `(?>ab)*+` does not."""

import importlib
import pkgutil
import re
from re import _parser

import stream_dedup
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.words import Shortness

WHOLE = {"ATOMIC_GROUP", "ANY", "IN", "LITERAL", "NOT_LITERAL"}


def is_unsafe(node):
    if not isinstance(node, _parser.SubPattern | list | tuple) or not node:
        return False
    if node[0] is _parser.POSSESSIVE_REPEAT:
        *_, body = node[1]
        if len(body) > 1 or str(body[0][0]) not in WHOLE:
            return True
    return any(map(is_unsafe, node))


def unsafe_in(holder):
    values = (getattr(each, "__self__", each) for each in vars(holder).values())
    patterns = [each for each in values if isinstance(each, re.Pattern)]
    return [each.pattern for each in patterns if is_unsafe(_parser.parse(each.pattern, each.flags))]


def test_each_group_that_is_repeated_possessively_is_atomic():
    names = [each.name for each in pkgutil.walk_packages(stream_dedup.__path__, "stream_dedup.")]
    modules = [importlib.import_module(name) for name in names if "__main__" not in name]
    holders = [*modules, Shortness(2, resolve(Config())[0])]
    assert [pattern for each in holders for pattern in unsafe_in(each)] == []
    assert is_unsafe(_parser.parse("x|(y(?:ab)*+)"))
