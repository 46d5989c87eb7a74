"""The masks of the presets logs and alerts, on the compiled path. Hashes depend on this.

sketch/reference/log_templates.py is the definition. The words here tell it what a number or an id
beside them is.
"""

from collections.abc import Sequence
from enum import IntFlag, auto
from functools import cache

import numpy as np
from numpy.typing import NDArray

from stream_dedup import _native
from stream_dedup.sketch.columns import TextColumn


class Cue(IntFlag):
    """Mirrored in native/logs/cues.h."""

    NONE = 0
    SEVERITY = auto()
    LEVEL = auto()  # a number after it is a severity
    CODE = auto()  # a status or an exit code
    ANSWER = auto()  # the same, unless it counts something
    FAILURE = auto()  # a count of failures, on either side of it
    METHOD = auto()  # of HTTP
    QUANTITY = auto()
    LEAD = auto()  # a number after it measures something
    NAME = auto()  # a number or an id after it says which one
    PLACE = auto()  # an id after it says where
    ID = auto()  # what follows is new each time
    FILLER = auto()  # may stand between any of these and the number
    DURATION = auto()
    UNIT = auto()
    CALENDAR = auto()
    DOMAIN = auto()
    BUNDLE = auto()  # ends a file whose name has a hash of its content
    VERB = auto()  # what stands before it is a name


_CALENDAR = """january february march april may june july august september sept october november
    december monday tuesday wednesday thursday friday saturday sunday"""
_WORDS = {
    Cue.SEVERITY: """trace debug info notice warn warning err error severe crit critical alert emerg
        emergency fatal panic minor major""",
    Cue.LEVEL: "level lvl loglevel levelno severity sev priority prio pri urgency",
    Cue.CODE: """status code statuscode httpstatus httpcode responsecode exit exited exitcode
        exitstatus returncode retcode retval rc errno errcode errorcode hresult sqlstate signal
        http""",
    Cue.ANSWER: """error err result ret return returned returns returning response resp responded
        responding answered replied reply gave got received sent failed completed exiting
        terminated""",
    Cue.FAILURE: "failed failing failure failures errors down unreachable unhealthy",
    Cue.METHOD: "get post put patch delete head options connect http",
    Cue.QUANTITY: """age amount attempt attempts average avg backlog bytes connections count current
        delay depth duration elapsed entries errors events failures files firing free instances
        items jobs lag latency len length limit load max mean messages min nodes hosts pending pods
        processes queries rate received records remaining replicas requests restarts retries retry
        rows rt score sent sessions size tasks temp temperature tests threads threshold time timeout
        timeouts times took total uptime usage used users utilization value warnings""",
    Cue.LEAD: """are were at by above below over under than exceeds has have had holds about only
        high low currently after got found last rose fell grew""",
    Cue.NAME: """account broker channel cluster container device disk host hostname instance leader
        line machine mode node partition pod port rack replica server shard slot state tenant user
        version vlan vm volume worker zone""",
    Cue.PLACE: "on",
    Cue.ID: """request req trace span session txn transaction correlation pid tid uuid nonce hash
        fingerprint token""",
    Cue.FILLER: """is was of with a an to from changed raised set now non zero number num no id
        value""",
    Cue.DURATION: """ns us µs μs ms s m h d w sec secs second seconds msec usec nsec millis
        millisecond milliseconds microsecond microseconds nanosecond nanoseconds min mins minute
        minutes hr hrs hour hours day days week weeks am pm""",
    Cue.UNIT: """b c k g t kb mb gb tb ki mi gi ti kib mib gib tib byte bytes bps kbps mbps gbps
        percent pct rps qps tps iops rpm x e °""",
    Cue.CALENDAR: " ".join(name[:cut] for name in _CALENDAR.split() for cut in (3, None)),
    # The common ones. To take any two letters would hide user.login.ok.
    Cue.DOMAIN: """com net org edu gov mil biz io local internal ar at au br ca ch cn co cz de dk es
        eu fi fr hk il ir it jp kr mx nl nz pl pt ro ru se sg tr tw ua uk us vn za""",
    Cue.BUNDLE: "js mjs css",
    Cue.VERB: "is was has",
}
_SLOTS = 2048
_ENTRY = np.dtype([("word", "S12"), ("cues", "<u4")])


@cache
def cues() -> dict[bytes, Cue]:
    found: dict[bytes, Cue] = {}
    for cue, words in _WORDS.items():
        for word in words.encode().split():
            found[word] = found.get(word, Cue.NONE) | cue
    return found


@cache
def cue_table() -> NDArray[np.void]:
    """As native/logs/tokens.c searches it."""
    slots = [(b"", 0)] * _SLOTS
    for word, cue in cues().items():
        assert len(word) <= _ENTRY["word"].itemsize
        at = 0
        for letter in word:
            at = (31 * at + letter) % _SLOTS
        while slots[at][0]:
            at = (at + 1) % _SLOTS
        slots[at] = word, cue
    return np.array(slots, _ENTRY)


def templates(lines: Sequence[str], *, keeps_names: bool) -> TextColumn:
    ends = np.empty(len(lines), np.intp)
    data = _native.templates(TextColumn.of(lines).native, cue_table(), keeps_names, ends)
    return TextColumn.of_lengths(data, np.diff(ends, prepend=0))
