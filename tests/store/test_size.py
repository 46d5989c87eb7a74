"""What the index takes on disk, and what it never holds."""

import pytest

from stream_dedup import Config
from stream_dedup.engine.index.records import id_hash
from stream_dedup.store.disk.reserve import Reserve
from tests.engine.streams import ChosenBudget, Driver, Message, new_posts
from tests.store.helpers import bytes_on_disk, watching


@pytest.mark.parametrize(
    ("settings", "limit", "words", "count", "batch_size"),
    [
        ({}, 8 * 10**6, 14, 42_000, 1000),
        ({"preset": "article", "store": "hashes"}, 8 * 10**6, 60, 24_000, 500),
        ({"preset": "article"}, 16 * 10**6, 120, 16_000, 350),  # whose texts lie apart
    ],
    ids=str,
)
def test_the_directory_never_outgrows_max_state_size(
    tmp_path, settings, limit, words, count, batch_size
):
    path, posts = tmp_path / "index", new_posts(count, words=words)
    config = Config(max_state_size=limit, **settings)
    with Driver(path, config) as driver, watching(path) as sizes:
        driver.check(posts, batch_size)
        driver.index.settle()
        ledger = driver.engine.ledger
        oldest, newest = driver.query([posts[0], posts[-1]])
    assert 0 < Reserve(tmp_path).size <= limit // 10
    assert limit * 0.4 < max(sizes) <= limit - Reserve(tmp_path).size
    assert ledger.evicted_early == ledger.floor > 2 * ledger.originals
    assert (oldest.is_duplicate, newest.is_duplicate) == (False, True)


def test_a_lower_limit_shrinks_an_index_that_is_there(tmp_path):
    path, posts = tmp_path / "index", new_posts(22_000)
    with Driver(path, Config()) as driver:
        driver.check(posts[:18_000], 1000)
    assert bytes_on_disk(path) > 4 * 10**6
    with Driver(path, Config(max_state_size="3MB")) as driver:
        driver.check(posts[18_000:], 400)
        driver.index.settle()
        assert bytes_on_disk(path) < 3 * 10**6


def test_disk_and_filters_level_off_with_the_window(tmp_path):
    window, path = 3000, tmp_path / "index"
    posts, disk, filters = new_posts(12 * window), [], []
    with Driver(path, Config(window=f"{window}s")) as driver:
        for first in range(0, len(posts), window):
            driver.check(posts[first : first + window])
            driver.index.settle()
            disk.append(bytes_on_disk(path))
            filters.append(driver.index.sealed.filters.needed_bytes)
    assert max(disk[8:]) < 1.25 * max(disk[2:6])
    assert max(filters[8:]) < 1.25 * max(filters[2:6])


def test_forgotten_ids_leave_the_disk_with_their_originals(tmp_path):
    posts = new_posts(9000)
    tombstones = [post._replace(text="", forgets=True) for post in posts[:100]]
    with Driver(tmp_path / "index", Config(window="100s")) as driver:
        driver.check(posts[:100] + tombstones)
        assert len(driver.index.forgets()) == 100
        driver.check(posts[100:])
        driver.index.settle()
        assert driver.index.forgets() == []


@pytest.mark.parametrize("scope", [b"", b"room"])
def test_an_id_that_has_no_original_left_is_forgotten_without_a_trace(tmp_path, scope):
    posts = [post._replace(scope=scope) for post in new_posts(1500)]
    tombstones = [Message("", id, forgets=True) for id in ("never", posts[0].id, posts[-1].id)]
    with Driver(tmp_path / "index", Config(), ChosenBudget(table_bytes=2**16)) as driver:
        driver.check(posts, 100)
        driver.index.settle()  # so that the first is sealed
        driver.check([*tombstones, Message("one more post", "more"), *tombstones], 4)
        assert [
            each for each, _ in driver.engine.forget(["never", posts[0].id, "more"]).changes.forgets
        ] == [id_hash("more")]
        assert len(driver.index.forgets()) == 2
        assert [each.is_duplicate for each in driver.query(posts[:2] + posts[-1:])] == [0, 1, 0]


def test_under_hashes_no_word_or_scope_of_a_message_is_on_disk(tmp_path):
    posts = [post._replace(scope=b"private") for post in new_posts(2000)]
    posts.append(Message("Look https://example.org/secret", "the-last-id"))
    with Driver(
        tmp_path / "index", Config(store="hashes"), ChosenBudget(table_bytes=2**16)
    ) as driver:
        driver.check(posts, 100)
        driver.index.settle()
        assert driver.index.sealed.layout.runs
        files = [file for file in (tmp_path / "index").iterdir() if file.suffix in (".sst", ".log")]
        stored = b"".join(file.read_bytes() for file in files)
    assert b"the-last-id" in stored
    assert b"0-17" in stored
    for word in *posts[0].text.split(), "private", "example", "secret":
        assert not any(word.encode(code) in stored for code in ("utf-8", "utf-16-le", "utf-32-le"))
