"""What is done with a copy once it is found, and which messages are never judged."""

from typing import NamedTuple

from stream_dedup.engine.rule import Rule


class Policy(NamedTuple):
    numbers_copies: bool = False
    allow: int = 1  # of an original and its copies, this many pass
    summarises: bool = False
    min_words: int = 0

    def keeps_times(self, rule: Rule) -> bool:
        return self.summarises or rule.renewal_ms > 0

    def counts(self, rule: Rule) -> bool:
        """Whether originals have tallies."""
        return self.keeps_times(rule) or self.numbers_copies or self.allow > 1
