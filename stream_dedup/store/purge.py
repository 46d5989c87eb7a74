"""Takes the bytes of forgotten and expired originals off the disk.

Each record keeps its size, its header and its sample, so no verdict depends on when this is done.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stream_dedup.engine.index.forgotten import Forgotten
from stream_dedup.engine.index.records import HEADER, IS_APART, IS_UNSHOWN, PLACE, Parts, items_at
from stream_dedup.engine.index.table import Table
from stream_dedup.sketch.ragged import ranges
from stream_dedup.store.rocks.database import Database
from stream_dedup.store.segments.layout import Run
from stream_dedup.store.segments.reading import read_run
from stream_dedup.store.text_files import Stretch


@dataclass
class Purge:
    database: Database
    forgotten: Forgotten
    floor: int

    def survey(self, run: Run) -> tuple[bool, list[Stretch]]:
        """Whether the run must be written again, and what must then go from its text files.

        The stretches come again in each purge, since a crash may have come in between.
        """
        is_due, stretches = False, list[Stretch]()
        kept_from: dict[int, int | None] = dict.fromkeys(run.text_files)
        for table in read_run(self.database, run):
            records, parts, is_gone = gone_in(table, self.forgotten, self.floor)
            is_due |= bool((parts.headers["flags"][is_gone] & IS_UNSHOWN == 0).any())
            is_apart = parts.headers["flags"] & IS_APART > 0
            places = items_at(records, parts.texts[is_apart], PLACE)[["file", "offset"]].tolist()
            columns = places, _text_sizes(parts)[is_apart].tolist(), is_gone[is_apart].tolist()
            for (file, offset), size, goes in zip(*columns, strict=True):
                if goes and kept_from[file] is not None:
                    stretches.append(Stretch(file, offset, offset + size))
                elif not goes and kept_from[file] is None:
                    kept_from[file] = offset
        # A file may start with the texts of originals that expired before they were sealed.
        return is_due, [*stretches, *(Stretch(file, 0, end) for file, end in kept_from.items())]

    def blanked(self, run: Run) -> Iterator[Table]:
        for table in read_run(self.database, run):
            records, parts, is_gone = gone_in(table, self.forgotten, self.floor)
            data = np.frombuffer(records, np.uint8).copy()
            data[parts.starts[is_gone] + HEADER.itemsize - 1] |= IS_UNSHOWN
            facts = parts.ids - 4 * parts.headers["fact_count"].astype(np.int64)  # any wording
            data[ranges(facts[is_gone], (parts.trailers - facts)[is_gone])] = 0
            is_within = is_gone & (parts.headers["flags"] & IS_APART == 0)
            data[ranges(parts.texts[is_within], _text_sizes(parts)[is_within])] = 0
            blank = Table(table.first_number)
            blank.extend(data.tobytes(), table.rows, np.empty(0, np.uint64))
            yield blank


def gone_in(
    table: Table, forgotten: Forgotten, floor: int
) -> tuple[bytes, Parts, NDArray[np.bool_]]:
    """Its records, their parts, and which of them are forgotten or have expired."""
    parts = Parts.of(records := table.records(0, table.rows), table.rows)
    numbers = np.arange(table.first_number, table.end_number)
    is_forgotten = forgotten.covers_each(parts.headers["id_hash"], parts.authors, numbers)
    return records, parts, is_forgotten | (numbers < floor)


def _text_sizes(parts: Parts) -> NDArray[np.int64]:
    lengths = parts.lengths
    sizes: NDArray[np.int64] = lengths["text"].astype(np.int64) + lengths["details"]
    return sizes + lengths["reading"].astype(np.int64)
