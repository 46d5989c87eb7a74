"""The rule of the default preset, one message at a time, on lists that never expire.

It shares the sketch with the engine, and none of the judging or storing.
"""

from collections import defaultdict
from dataclasses import dataclass

from stream_dedup import Verdict
from stream_dedup.engine.batch import NO_TIME
from stream_dedup.engine.records import KEY_CAP
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.sketcher import Sketcher
from tests.engine.streams import Message


@dataclass(eq=False)
class Post:
    place: int
    message: Message
    shingles: set
    fingerprint: int
    is_cut: bool
    facts: str
    keys: list
    is_forgotten: bool = False


def posts_of(messages, config):
    sketches = Sketcher(resolve(config)[0])([message.text for message in messages])
    sets = sketches.sets
    return [
        Post(
            row,
            message,
            set(sets.hashes.row(row).tolist()),
            int(sets.fingerprints[row]),
            bool(sets.is_cut[row]),
            "".join(f"<{fact}>" for fact in sets.facts.row(row).tolist()),
            [key for key in sketches.keys[row].tolist() if key],
        )
        for row, message in enumerate(messages)
    ]


def likeness(post, original):
    """The reason and similarity by which `post` copies `original`, or None."""
    if post.fingerprint == original.fingerprint:
        return "exact", 1.0
    if post.facts not in original.facts:
        return None
    shared = len(post.shingles & original.shingles)
    if (resemblance := shared / len(post.shingles | original.shingles)) >= 0.6:
        return "near", resemblance
    if (share := shared / len(post.shingles)) >= 0.9 and (post.is_cut or len(post.shingles) >= 8):
        return "contained", share
    return None


def is_in_reach(post, original, window_ms):
    new, old = post.message, original.message
    return (
        new.scope == old.scope
        and (None in (new.offset, old.offset) or old.offset < new.offset)
        and (NO_TIME in (new.time_ms, old.time_ms) or abs(new.time_ms - old.time_ms) <= window_ms)
    )


def verdicts_of(messages, config):
    index, by_id, verdicts = defaultdict(list), defaultdict(list), []
    for post in posts_of(messages, config):
        identity = [("text", post.fingerprint), ("id", post.message.id)]
        lists = [index[post.message.scope, key] for key in identity + post.keys]
        newest = [originals[-KEY_CAP:] for originals in lists]
        verdicts.append(_judge(post, newest[:2], newest[2:], config.window_ms))
        if verdicts[-1].reason in ("new", "edit"):
            for originals in [*lists, by_id[post.message.id]]:
                originals.append(post)
        if post.message.forgets:
            for original in by_id[post.message.id]:
                original.is_forgotten = True
    return verdicts


def _judge(post, by_identity, by_bands, window_ms):
    def usable(lists):
        found = {original for originals in lists for original in originals}
        return [o for o in found if not o.is_forgotten and is_in_reach(post, o, window_ms)]

    message = post.message
    if not post.shingles:
        return Verdict("unique", "empty")
    is_replay = message.offset is not None and any(
        (o.message.offset, o.fingerprint) == (message.offset, post.fingerprint)
        for originals in by_identity
        for o in originals
    )
    known = usable(by_identity)
    versions = [o.message.text for o in known if o.message.id == message.id]
    if message.text in versions and not is_replay:
        return Verdict("duplicate", "exact", message.id, 1.0)
    if set(versions) - {message.text}:
        return Verdict("unique", "edit")
    others = [o for o in known or usable(by_bands) if o.message.id != message.id]
    matches = [(*match, o) for o in others if (match := likeness(post, o))]
    if is_replay or not matches:
        return Verdict("unique", "new")
    strength = ["exact", "near", "contained"].index
    reason, similarity, best = min(matches, key=lambda m: (strength(m[0]), -m[1], m[2].place))
    return Verdict("duplicate", reason, best.message.id, round(similarity, 4))
