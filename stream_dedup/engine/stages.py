"""The stages between reading a batch and delivering it, which `run` and `tag` share."""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

from stream_dedup.engine.batch import Batch
from stream_dedup.engine.engine import Decision, Engine
from stream_dedup.engine.index.interface import Lookup
from stream_dedup.engine.packing import Prepared

_PREPARERS = 2


class Stages:
    """Whole batches cross each stage, in threads that work mostly without the GIL.

    The caller reads before them, and delivers and commits after. It bounds the batches under way.
    """

    def __init__(self) -> None:
        self._preparers = ThreadPoolExecutor(_PREPARERS, "prepare")
        self._decider = ThreadPoolExecutor(1, "decide")

    def start(
        self,
        engine: Engine,
        batch: Batch,
        amend: Callable[[Decision], Decision] | None = None,
    ) -> Future[Decision]:
        """Batches are decided in the order of these calls. After an error, commit no later one.

        `amend` has the engine to itself, before the next batch does.
        """

        def prepare() -> tuple[Prepared, Lookup]:
            """Sketches it and reads its sealed candidates, which needs no order."""
            prepared = engine.prepare(batch)
            return prepared, engine.look_up(prepared)

        def decide() -> Decision:
            prepared, lookup = preparing.result()
            decision = engine.decide(prepared, lookup)
            return amend(decision) if amend else decision

        preparing = self._preparers.submit(prepare)
        return self._decider.submit(decide)

    def wait(self) -> None:
        """Until no batch is under way, and so no index is in use."""
        self._decider.submit(lambda: None).result()

    def close(self) -> None:
        """Abandons the batches that have not begun, and waits for the others."""
        self._decider.shutdown(cancel_futures=True)
        self._preparers.shutdown(cancel_futures=True)
