"""A disk that fails or is full is no damage, and a lower limit gets an index off a full one."""

import errno
import os
import re
import shutil
from contextlib import suppress
from types import SimpleNamespace

import pytest

from stream_dedup import Config, Deduplicator
from stream_dedup.errors import DamagedStateError, FullDiskError, StateError
from stream_dedup.store.audit import audit
from stream_dedup.store.disk.failures import explained
from stream_dedup.store.disk.reserve import Reserve
from tests.engine.streams import ChosenBudget, Driver, new_posts
from tests.store.helpers import bytes_on_disk, watching


def failing(number):
    def fail(*_):
        raise OSError(number, os.strerror(number))

    return fail


def free_room(monkeypatch, size):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=size))


@pytest.mark.parametrize("number", [errno.EINVAL, errno.EIO])
def test_a_failing_disk_is_named_and_loses_nothing(tmp_path, monkeypatch, number):
    posts = new_posts(200)
    with Driver(tmp_path / "index", Config(), ChosenBudget(table_bytes=2**13)) as driver:
        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", failing(number))
            driver.check(posts, len(posts))
            with pytest.raises(StateError, match=os.strerror(number)) as failure:
                driver.index.settle()
        assert type(failure.value) is StateError
        driver.restart()
        audit(driver.index)
        assert driver.query(posts[:1])[0].is_duplicate


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("IO error: While fdatasync: {}/000004.log: Invalid argument", StateError),
        ("Corruption: IO error: While pread offset 0: {}/9.sst: Input/output error", StateError),
        ("IO error: While open a file for random read: {}/9.sst: Too many open files", StateError),
        ("IO error: While appending to file: {}/4.log: Disk quota exceeded", FullDiskError),
        ("IO error: No space left on device: While appending to file: {}/4.log", FullDiskError),
        ("Corruption: block checksum mismatch in {}/9.sst", DamagedStateError),
        ("Invalid argument: {}/CURRENT: does not exist", DamagedStateError),
    ],
)
def test_rocksdbs_errors_are_told_apart_whatever_the_folder_is_called(tmp_path, message, kind):
    path = tmp_path / "No such file, No space left"
    with pytest.raises(StateError) as failure, explained(path):
        raise Exception(message.format(path))
    assert type(failure.value) is kind


def test_the_advised_size_fits_in_the_room_that_the_directory_had(tmp_path, monkeypatch):
    texts, path = [post.text for post in new_posts(45_000)], tmp_path / "task-0"
    with Deduplicator(Config(memory="256MB"), tmp_path) as dedup:
        dedup.check_many(texts[:30_000])
        dedup.check_state()
        with monkeypatch.context() as patch:
            free_room(patch, 0)
            patch.setattr(os, "pwrite", failing(errno.ENOSPC))
            with pytest.raises(FullDiskError) as failure:
                dedup.check("one more")
    size = re.search(r"or set --max-state-size (\d+MB)", str(failure.value))[1]
    room = bytes_on_disk(path) + Reserve(tmp_path).size
    config = Config(memory="256MB", max_state_size=size)
    with watching(path) as sizes, Deduplicator(config, tmp_path) as dedup:
        dedup.check_many(texts[30_000:])
        dedup.check_state()
    assert max(sizes) + Reserve(tmp_path).size <= room
    assert bytes_on_disk(path) + Reserve(tmp_path).size <= config.max_state_bytes


def test_the_first_commit_frees_the_journal_below_the_floor_before_it_returns(tmp_path):
    path, posts = tmp_path / "index", new_posts(11_264)
    with Driver(path, Config(), ChosenBudget()) as driver:
        driver.check(posts[:10_240], 512)
    assert bytes_on_disk(path) > 2_500_000
    with Driver(path, Config(max_state_size="2MB"), ChosenBudget()) as driver:
        decision = driver.decide(posts[10_240:])
        driver.index.settle()
        assert not driver.index.sealed.layout.runs  # sealing would have taken room
        driver.engine.commit(decision.changes)
        assert bytes_on_disk(path) < 2_200_000
        driver.index.settle()
        assert driver.index.sealed.layout.runs[0].first_number == driver.index.ledger.floor
        driver.restart()
        audit(driver.index)
        floor = driver.index.ledger.floor
        found = [verdict.duplicate_of for verdict in driver.query(posts)]
    assert found == [None] * floor + [post.id for post in posts[floor:]]


def test_the_reserve_is_taken_back_after_use_as_far_as_there_is_room(tmp_path, monkeypatch):
    reserve = Reserve(tmp_path)
    free_room(monkeypatch, 600_000)
    reserve.grow(10**6)
    assert reserve.size == 300_000
    for free, size in (10**6, 300_000), (200_000, 200_000):
        with suppress(KeyError), reserve.released():
            assert reserve.size < 100
            free_room(monkeypatch, free)
            raise KeyError
        assert reserve.size == size
    assert (tmp_path / "stream-dedup.reserve").stat().st_blocks * 512 >= 200_000
