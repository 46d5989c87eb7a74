"""The log: one line an event on standard error, plain or JSON, and never a flood."""

import json
import logging
import re
import threading
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime

from stream_dedup.formats.causes import printable

log = logging.getLogger(__name__)

_PERIOD_S = 60
_MOST_ALIKE = 5  # in a period, of warnings that differ only in their numbers
_MOST_OF_A_KIND = 20  # and of those with one template, whatever fills it
_LONGEST_MESSAGE = 4000


class RateLimit(logging.Filter):
    """Limits warnings and errors, which can come with every batch. Other lines are rare."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._lock = threading.Lock()
        self._started_at = clock()
        self._passed = Counter[tuple[str, ...]]()
        self._held: dict[str, tuple[int, str]] = {}  # by template: how many, and the last

    def filter(self, record: logging.LogRecord) -> bool:
        if record.levelno < logging.WARNING or record.name == log.name:
            return True
        template, message = str(record.msg), record.getMessage()[:_LONGEST_MESSAGE]
        kind, alike = (template,), (template, re.sub(r"\d+", "", message))
        with self._lock:
            if self._clock() - self._started_at >= _PERIOD_S:
                self._started_at, self._passed = self._clock(), Counter()
            if self._passed[kind] < _MOST_OF_A_KIND and self._passed[alike] < _MOST_ALIKE:
                self._passed.update((kind, alike))
                return True
            self._held[template] = self._held.get(template, (0, ""))[0] + 1, message
            return False

    def report(self) -> None:
        """Says what was held back since the last call."""
        with self._lock:
            held, self._held = self._held, {}
        for count, last in held.values():
            log.warning("%d similar line(s) left out, the last: %s", count, last)


class PlainFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        lines = [f"{_time(record)} {record.levelname} {_message(record)}"]
        if record.exc_info:
            # Indented, so that nothing in an exception's text can pass for a line of the log.
            lines += ["  " + line for line in self.formatException(record.exc_info).splitlines()]
        return "\n".join(map(printable, lines))


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": _time(record), "level": record.levelname.lower()}
        line |= {"message": _message(record), **getattr(record, "members", {})}
        if record.exc_info:
            line["traceback"] = self.formatException(record.exc_info)
        return json.dumps(line)


def start_logging(log_format: str, level: int = logging.INFO) -> RateLimit:
    """Libraries log only their warnings: their other lines may hold addresses with passwords."""
    handler, limit = logging.StreamHandler(), RateLimit()
    handler.setFormatter(JsonFormatter() if log_format == "json" else PlainFormatter())
    handler.addFilter(limit)
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("stream_dedup").setLevel(level)
    logging.captureWarnings(True)
    return limit


def _time(record: logging.LogRecord) -> str:
    moment = datetime.fromtimestamp(record.created, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _message(record: logging.LogRecord) -> str:
    message = record.getMessage()
    return message if len(message) <= _LONGEST_MESSAGE else message[:_LONGEST_MESSAGE] + "…"
