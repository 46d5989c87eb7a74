"""What a take-over makes of an old changelog, in the cases that a real group seldom leaves."""

import random
from contextlib import closing, suppress
from types import SimpleNamespace

import numpy as np
import pytest

from stream_dedup.engine.expiry.ledger import Ledger
from stream_dedup.engine.groups.tally import Tally, encoded
from stream_dedup.engine.index.interface import Changes
from stream_dedup.engine.index.records import HEADER
from stream_dedup.kafka.changelog import records
from stream_dedup.kafka.changelog.commit import Commit
from stream_dedup.kafka.failures import Aborted
from stream_dedup.kafka.takeover import old_changelog, scratch
from stream_dedup.kafka.takeover.legacy import Legacy
from stream_dedup.kafka.takeover.old_changelog import Extent
from stream_dedup.settings.config import Config
from stream_dedup.settings.matching import resolve

RECIPE, SOURCE = resolve(Config())[0], 2**32 - 1


def commit(number, *, floor=0, forgets=(), id=None, copied=()):
    """Of one original, whose offset is its number, and so is its id's hash unless one is given."""
    header = np.zeros(1, HEADER)
    header[["id_hash", "offset", "source", "size"]] = id or number, number, SOURCE, 1
    ledger = Ledger(messages=number + 1, next_number=number + 1, floor=floor)
    tallies = encoded({each: Tally(name=f"post {each}") for each in copied})
    return Commit(
        RECIPE, Changes(number, header.tobytes(), b"", list(forgets), ledger, tallies), {}
    )


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Returns the offsets that were shown, and the summaries."""
    monkeypatch.setattr(scratch, "_CHUNK_BYTES", 50)

    def read(commits, order=None, fails_at=None):
        writer, failures = records.Writer(0), [fails_at]
        values = [writer.write(each, records.FORMAT)[1][0] for each in commits]

        def written(*_):
            assembler = records.Assembler("old", 0)
            for offset in order or range(len(values)):
                if offset in failures:
                    raise Aborted(failures.pop())
                yield assembler.add(offset, values[offset])

        monkeypatch.setattr(old_changelog, "_written", written)
        clients = SimpleNamespace(follower=lambda: SimpleNamespace(close=lambda: None))
        extent, offsets = Extent("old", (0,), (len(values),)), np.arange(len(values))
        with closing(Legacy(clients, extent, tmp_path, keeps_names=True)) as legacy:
            while not legacy.is_read:
                with suppress(Aborted):
                    legacy.read_slice()
            sources = np.full(len(values), SOURCE, np.uint32)
            batch = SimpleNamespace(sources=sources, records=SimpleNamespace(offsets=offsets))
            names = [name for some in legacy.names(lambda source: True) for name in some]
            legacy.mark(batch)
            return offsets[~batch.is_unshown].tolist(), names

    return read


@pytest.mark.parametrize("how", [{}, {"order": [0, 1, 2, 3, 2, 3, 4, 5, 6]}, {"fails_at": 5}])
def test_what_has_expired_or_was_forgotten_is_left_out_and_a_later_use_of_its_id_is_not(read, how):
    commits = [
        commit(0),
        commit(1, copied=[0, 1]),
        commit(2, id=9, copied=[1]),
        commit(3, forgets=[(9, 3)], copied=[2]),
        commit(4, id=9, forgets=[(9, 5)]),
        commit(5, id=9),
        commit(6, floor=1, copied=[1]),
    ]
    assert read(commits, **how) == ([1, 3, 5, 6], ["post 1", "post 2"])


@pytest.mark.parametrize("order", [[2, 3, 4], [0, 1, 3, 4]], ids=["start", "middle"])
def test_nothing_from_before_lost_records_counts_as_shown(read, caplog, order):
    commits = [commit(0), commit(1), commit(2), commit(3, floor=1), commit(4, floor=1)]
    assert read(commits, order)[0] == [3, 4]
    assert "has lost its start" in caplog.text


def test_places_hold_exactly_what_was_added(tmp_path):
    rng = random.Random(1)
    starts = 0, 2**15 - 20, 2**40
    every = [(source, at + n) for source in (1, SOURCE) for at in starts for n in range(40)]
    added = rng.sample(every, 100)

    def columns(places):
        pairs = np.array(places, np.int64).reshape(-1, 2)
        return pairs[:, 0].astype(np.uint32), pairs[:, 1]

    with closing(scratch.Places(tmp_path)) as places:
        for some in added[:50], [], added[40:]:
            places.add(*columns(some))
        assert places.has(*columns(every)).tolist() == [each in added for each in every]
    assert not list(tmp_path.iterdir())
