"""Warns of originals that are dropped before their time, since their copies will pass as unique."""

import logging
import math
import time

from stream_dedup.engine.expiry.ledger import Ledger

log = logging.getLogger(__name__)

_QUIET_S = 60
_WARNINGS = {
    "evicted_early": "--max-state-size dropped %d original(s) from within the window",
    "expired_early": (
        "up to %d original(s) were dropped before their own window had ended, because their "
        "times are far from those of the other messages. Unless old messages are being replayed, "
        "check the producers' clocks and units"
    ),
}


class LossLog:
    def __init__(self, ledger: Ledger) -> None:
        self._reported = {count: getattr(ledger, count) for count in _WARNINGS}
        self._warned_at = dict.fromkeys(_WARNINGS, -math.inf)

    def skip(self, ledger: Ledger) -> None:
        for count in _WARNINGS:
            self._reported[count] = max(self._reported[count], getattr(ledger, count))

    def note(self, ledger: Ledger) -> None:
        for count, warning in _WARNINGS.items():
            lost = getattr(ledger, count) - self._reported[count]
            if lost > 0 and time.monotonic() - self._warned_at[count] > _QUIET_S:
                log.warning(warning, lost)
                self._reported[count] += lost
                self._warned_at[count] = time.monotonic()
