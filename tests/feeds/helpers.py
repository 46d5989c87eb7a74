import json

from stream_dedup.files.judged import InvalidRow, judge_files
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.load import Sources
from stream_dedup.settings.tagging import Tagging

MARKET = "Market day moves to Thursday from next week onward, says the town hall"
FERRY = "The evening ferry will not sail while the storm warning stands"
# Two posts that a cut at 140 characters makes the same.
OPENING = "Notice from the harbour office to all owners of boats and to everyone else " * 2
LONG = OPENING + "who moors here: the north quay closes for repairs until further notice"
OTHER_LONG = OPENING + "who fishes here: permits for the coming season go on sale tomorrow"


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def judged(folder, content, name="input", notes=None, **flags):
    (folder / name).write_text(content)
    sources = Sources(flags, {})
    sections = map(sources.section, (Config, Fields, Tagging))
    notify = ([] if notes is None else notes).append
    return list(judge_files([str(folder / name)], *sections, notify=notify))


def reasons_under(feed, folder):
    """Gives each row's reason, or its cause if it is invalid."""

    def reasons(*rows, name="input", **flags):
        notes = []
        content = rows[0] if isinstance(rows[0], str) else lines(*rows)
        found = judged(folder, content, name, notes, feed=feed, **flags)
        assert notes == []
        return " ".join(r.cause if isinstance(r, InvalidRow) else r.verdict.reason for r in found)

    return reasons
