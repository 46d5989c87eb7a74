"""Scores stories against labels by BCubed. Rows with one label are about one event."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from stream_dedup.analysis.evaluate import Pair, judged
from stream_dedup.analysis.originals import Originals, group_of
from stream_dedup.errors import InputError
from stream_dedup.files.judged import InvalidRow, JudgedRow
from stream_dedup.files.rows import Rows
from stream_dedup.formats.causes import quoted
from stream_dedup.settings.config import Config


@dataclass
class StoryScore:
    """The shares are means over the rows that have a label."""

    threshold: float
    rows: int = 0
    events: int = 0
    stories: int = 0
    precision: float = 0  # of the labelled rows in a row's story, those that have its label
    recall: float = 0  # of the rows with its label, those that are in its story
    strayed: float = 0  # its story was opened by a row without a label
    wrong: list[Pair] = field(default_factory=list)  # a story's first row, and one of another label
    missed: list[Pair] = field(default_factory=list)  # the first rows of two stories of one label
    invalid: list[InvalidRow] = field(default_factory=list)

    @property
    def f1(self) -> float:
        return 2 * self.precision * self.recall / (self.precision + self.recall) if self.rows else 0

    @property
    def cards(self) -> float:
        """What is left for a reader who sees one card a story."""
        return self.stories / self.rows if self.rows else 0


def score_stories(batches: Sequence[Rows], config: Config, label_field: str) -> StoryScore:
    """Runs the real engine. A row that gets no story has one to itself."""
    result, scope_of = StoryScore(config.story_threshold), Originals(config).scope_of
    openers: dict[Hashable, JudgedRow] = {}
    firsts: dict[Hashable, JudgedRow] = {}  # of each label
    both = Counter[tuple[Hashable, Hashable]]()
    for number, row in enumerate(judged(batches, config)):
        if isinstance(row, InvalidRow):
            result.invalid.append(row)
            continue
        story = scope_of(row), row.verdict.story or number
        opener, label = openers.setdefault(story, row), group_of(row, label_field)
        if not label:
            continue
        event, opened_as = (scope_of(row), label), group_of(opener, label_field)
        both[story, event] += 1
        result.strayed += not opened_as
        if opened_as != label:
            result.wrong.append((opener, row))
        if firsts.setdefault(event, row) is not row and opener is row:
            result.missed.append((firsts[event], row))
    if openers and not both:
        raise InputError(f"no row has a label in {quoted(label_field)}: set --label-field")
    return _with_shares(result, both)


def _with_shares(result: StoryScore, both: Counter[tuple[Hashable, Hashable]]) -> StoryScore:
    in_story, in_event = Counter[Hashable](), Counter[Hashable]()
    for (story, event), count in both.items():
        in_story[story] += count
        in_event[event] += count
    result.rows, result.events, result.stories = both.total(), len(in_event), len(in_story)
    for (story, event), count in both.items():
        result.precision += count * count / in_story[story] / result.rows
        result.recall += count * count / in_event[event] / result.rows
    result.strayed /= result.rows or 1
    return result
