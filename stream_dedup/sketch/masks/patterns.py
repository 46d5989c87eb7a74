"""The user's own masks, as RE2 patterns."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import re2

from stream_dedup.errors import SettingsError

# One search is linear, but may read to the end of the text, as `a*b|a` does for each "a". So the
# searches in a large text are bounded. This affects hashes.
_MOST_READ = 2**28  # bytes; a text of 16 KiB has all the searches that it can need
_FEWEST_SEARCHES = 1000


class Patterns:
    """Puts a space for each match, one pattern after another. Raises SettingsError."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = list(map(_compiled, patterns))

    def __call__(self, text: str) -> str:
        rest = text.encode(errors="replace")
        searches = max(_MOST_READ // (len(rest) or 1) + 1, _FEWEST_SEARCHES)
        for pattern in self._patterns:
            kept, done = [], 0
            for start, end in (match.span() for match in islice(pattern.finditer(rest), searches)):
                if start < end:
                    kept.append(rest[done:start])
                    done = end
            rest = b" ".join([*kept, rest[done:]])
        return rest.decode(errors="replace")


def _compiled(pattern: str) -> Any:
    options = re2.Options()
    options.log_errors, options.never_capture = False, True
    try:
        return re2.compile(pattern.encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
    problem, _, part = cause.partition(": ")
    place = f" in '{part}', at character {pattern.find(part) + 1}" if part else ""
    raise SettingsError(f"the mask '{pattern}' is no RE2 pattern: {problem}{place}")
