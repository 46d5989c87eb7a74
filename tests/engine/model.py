"""What the reference judge says of a stream. It shares only the sketch with the engine."""

from stream_dedup.engine import records
from stream_dedup.engine.reference import record
from stream_dedup.engine.reference.judge import Judge
from stream_dedup.engine.verifier import Verifier
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.sketcher import Sketcher
from tests.engine.streams import batch_of


class Model:
    def __init__(self, config):
        recipe, rule = resolve(config)
        self._sketcher = Sketcher(recipe)
        self.verifier = Verifier.of(recipe, rule, self._sketcher)
        self.judge = Judge(self.verifier)

    def records_of(self, messages):
        return record.records_of(records.pack(batch_of(messages), self._sketcher))

    def check(self, messages):
        verdicts = []
        for message, each in zip(messages, self.records_of(messages), strict=True):
            verdicts.append(self.judge.check(each))
            if message.forgets:
                self.judge.forget(message.id)
        return verdicts


def verdicts_of(messages, config):
    """If nothing ever expired."""
    return Model(config).check(messages)
