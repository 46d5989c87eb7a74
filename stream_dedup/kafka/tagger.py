"""Decides a batch of input records: which are sound, their verdicts, and what to send."""

import logging
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.batch import Batch
from stream_dedup.engine.engine import Decision, Engine
from stream_dedup.formats.values import ValueDecoder
from stream_dedup.kafka.breaker import Breaker
from stream_dedup.kafka.incoming import Incoming, pick
from stream_dedup.kafka.outgoing import Router
from stream_dedup.kafka.publisher import Outgoing
from stream_dedup.kafka.topics import Topics
from stream_dedup.settings.kafka import KafkaSettings

log = logging.getLogger(__name__)


@dataclass
class Tagged:
    batch: Batch
    decision: Decision
    outputs: Iterable[Outgoing]


class Tagger:
    def __init__(
        self, settings: KafkaSettings, topics: Topics, decoder: ValueDecoder, *, drops: bool
    ) -> None:
        self._decoder = decoder
        self._is_keyed = topics.is_keyed
        self._transactional = settings.transactional
        self._forgets = settings.forget_tombstones
        self._router = Router(topics, decoder if settings.emit == "json" else None, drops=drops)
        self._breaker = Breaker(settings.max_invalid_share)
        self._thread = ThreadPoolExecutor(1, "decide")  # the engine works mostly without the GIL

    def start(self, incoming: Incoming, engine: Engine) -> Callable[[], Tagged]:
        """Decides in another thread, and returns a function that waits for it.

        Both add to `incoming.faults`. Raises InputError if nearly all recent records are bad.
        """
        decoded = self._decoder.decode(incoming.values, incoming.keys, incoming.headers)
        causes = list(decoded.errors.values())
        self._breaker.check(len(incoming.values), causes, has_passed_any=engine.ledger.messages > 0)
        incoming.faults |= {row: ("decode", cause) for row, cause in decoded.errors.items()}
        self._router.screen(incoming)

        rows = incoming.sound_rows()
        batch = incoming.batch(decoded, rows, is_keyed=self._is_keyed)
        values = pick(incoming.values, rows) if self._forgets else []
        tombstones = frozenset(place for place, value in enumerate(values) if value is None)
        # Without a transaction, an earlier try may have stored what the output then refused.
        refused = [row for row, (stage, _) in incoming.faults.items() if stage == "produce"]
        withdrawn = [decoded.ids[row] or incoming.position(row) for row in refused]
        withdrawn = [] if self._transactional else withdrawn
        deciding = self._thread.submit(
            lambda: engine.decide(engine.prepare(batch), tombstones, withdrawn)
        )
        return lambda: self._finish(incoming, rows, batch, deciding.result())

    def wait(self) -> None:
        """Until no batch is being decided."""
        self._thread.submit(lambda: None).result()

    def _finish(
        self, incoming: Incoming, rows: NDArray[np.intp], batch: Batch, decision: Decision
    ) -> Tagged:
        outputs = self._router.outputs(incoming, rows, decision.verdicts)
        if incoming.faults:
            row, (_, cause) = next(iter(incoming.faults.items()))
            count, position = len(incoming.faults), incoming.position(row)
            log.warning("%d dead letter(s), such as %s: %s", count, position, cause)
        return Tagged(batch, decision, chain(outputs, self._router.dead_letters(incoming)))
