"""Scores verdicts against labels. Rows with one label are copies of each other.

A row is a *repeat* if an earlier row within its scope and window has its label. A flag is *right*
if the original that it names has the row's label.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, field

from stream_dedup.analysis.originals import Originals, group_of
from stream_dedup.analysis.overlap import resemblances
from stream_dedup.errors import InputError
from stream_dedup.files.judged import InvalidRow, JudgedRow, each_row
from stream_dedup.files.rows import Rows
from stream_dedup.formats.causes import quoted
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve
from stream_dedup.sketch.sketcher import Sketcher
from stream_dedup.store.open import open_engine

Pair = tuple[JudgedRow, JudgedRow]  # an earlier row and a later one


@dataclass
class Score:
    threshold: float
    rows: int = 0
    repeats: int = 0
    flagged: int = 0
    right: int = 0
    exact: int = 0  # of the right ones; a plain hash would have found these
    changed: int = 0
    changed_repeats: int = 0  # the misses that the look at what differs has caused
    wrong: list[Pair] = field(default_factory=list)  # with the original that was named
    missed: list[Pair] = field(default_factory=list)  # with the label's latest unique row
    invalid: list[InvalidRow] = field(default_factory=list)

    @property
    def precision(self) -> float | None:
        return self.right / self.flagged if self.flagged else None

    @property
    def recall(self) -> float | None:
        return self.right / self.repeats if self.repeats else None

    @property
    def near_recall(self) -> float | None:
        hard = self.repeats - self.exact
        return (self.right - self.exact) / hard if hard else None

    @property
    def f1(self) -> float | None:
        return 2 * self.right / (self.flagged + self.repeats) if self.repeats else None


def score(batches: Sequence[Rows], config: Config, label_field: str) -> Score:
    """Runs the real engine. A row without a label is taken to have no copies."""
    result = Score(resolve(config)[1].threshold)
    originals, window_ms = Originals(config), config.window_ms
    latest: dict[Hashable, JudgedRow] = {}
    latest_unique: dict[Hashable, JudgedRow] = {}
    for row in judged(batches, config):
        if isinstance(row, InvalidRow):
            result.invalid.append(row)
            continue
        label = group_of(row, label_field)
        key, original = (originals.scope_of(row), label), originals.add(row)
        is_right = bool(label and original and group_of(original, label_field) == label)
        earlier = latest.get(key)
        is_repeat = is_right or (earlier is not None and _is_within(earlier, row, window_ms))
        result.rows += 1
        result.repeats += is_repeat
        result.flagged += original is not None
        result.right += is_right
        result.exact += is_right and row.verdict.reason == "exact"
        if row.verdict.reason == "changed":
            result.changed += 1
            result.changed_repeats += is_repeat
        if original and not is_right:
            result.wrong.append((original, row))
        elif earlier and is_repeat and not original:
            kept = latest_unique.get(key, earlier)
            result.missed.append((kept if _is_within(kept, row, window_ms) else earlier, row))
        if label:
            latest[key] = row
            if not original:
                latest_unique[key] = row
    if result.rows and not latest:
        raise InputError(f"no row has a label in {quoted(label_field)}: set --label-field")
    return result


def worst(
    pairs: list[Pair], config: Config, label_field: str, most: int, *, closest_first: bool
) -> list[tuple[float, Pair]]:
    """With their exact resemblances. An error that is made again and again is listed once."""
    sketcher = Sketcher(resolve(config)[0])
    measured = resemblances(sketcher, [(a.content, b.content) for a, b in pairs] if most else [])
    order = sorted(range(len(measured)), key=measured.__getitem__, reverse=closest_first)
    distinct: dict[Hashable, tuple[float, Pair]] = {}
    for n in order:
        earlier, later = pairs[n]
        distinct.setdefault(
            (id(earlier), group_of(later, label_field) or n), (measured[n], pairs[n])
        )
    return list(distinct.values())[:most]


def judged(batches: Sequence[Rows], config: Config) -> Iterator[JudgedRow | InvalidRow]:
    with open_engine(config, None) as engine:
        for rows in batches:
            decision = engine.decide(engine.prepare(rows.batch))
            engine.commit(decision.changes)
            yield from each_row(rows, decision.verdicts)


def _is_within(a: JudgedRow, b: JudgedRow, window_ms: int) -> bool:
    return a.time_ms is None or b.time_ms is None or abs(a.time_ms - b.time_ms) <= window_ms
