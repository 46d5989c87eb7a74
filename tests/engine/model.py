"""What the reference judge says of a stream. It shares only the sketch with the engine."""

from collections import defaultdict

import numpy as np
from msgspec.structs import replace

from stream_dedup import Verdict
from stream_dedup.engine.index.records import id_hash
from stream_dedup.engine.packing import pack
from stream_dedup.engine.reference import record
from stream_dedup.engine.reference.judge import Judge
from stream_dedup.engine.rule import Verifier
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.recipe import RECIPE_VERSION
from stream_dedup.sketch.sketcher import Sketcher
from tests.engine.streams import batch_of


class Model:
    def __init__(self, config, version=RECIPE_VERSION):
        recipe, rule = resolve(config, version)
        self._config, self._sketcher = config, Sketcher(recipe)
        self.verifier = Verifier.of(recipe, rule, self._sketcher)
        self.keeps_text = config.store == "text"
        self.judge = Judge(self.verifier)
        self._messages = []  # that each stored record stands for, by its number
        self.copies = defaultdict(list)  # of each original message, as it first came

    def records_of(self, messages, *, is_released=False):
        packed = pack(
            batch_of(messages), self._sketcher, self.verifier.rule, keeps_text=self.keeps_text
        )
        packed.messages.is_released = np.full(len(messages), is_released)
        return record.records_of(packed)

    def check(self, messages, **how):
        verdicts = []
        for message, each in zip(messages, self.records_of(messages, **how), strict=True):
            verdict = self.judge.check(each)
            first = self._messages[self.judge.named] if verdict.is_duplicate else None
            if self.judge.originals > len(self._messages):
                self._messages.append(first or (len(self._messages), message))
            verdicts.append(
                self._counted(verdict, self.copies[first], message) if first else verdict
            )
            if message.forgets == "all":
                self.judge.floor = self.judge.originals
            elif message.forgets:
                self.judge.forget(
                    message.id if message.forgets is True else id_hash(str(message.author))
                )
        return verdicts

    def _counted(self, verdict, copies, message):
        copies.append(message)
        if len(copies) < self._config.allow:
            return Verdict(
                "unique", "allowed", similar_to=verdict.duplicate_of, story=verdict.story
            )
        return replace(verdict, copy=len(copies)) if self._config.count else verdict


def verdicts_of(messages, config):
    """If nothing ever expired."""
    return Model(config).check(messages)
