"""Long texts lie apart from their records, which changes no verdict."""

import random

import pytest

from stream_dedup import Config
from stream_dedup.errors import DamagedStateError
from stream_dedup.store import text_files
from stream_dedup.store.audit import audit
from tests.engine import model
from tests.engine.streams import ChosenBudget, Driver, new_posts, reworded


@pytest.fixture(autouse=True)
def apart_in_any_batch(monkeypatch):
    monkeypatch.setattr(text_files, "LEAST_APART", 1)


def texts_in(path):
    return b"".join(file.read_bytes() for file in sorted(path.glob("*.texts")))


def with_copies(posts):
    rng, feed = random.Random(1), []
    for number, post in enumerate(posts):
        earlier = posts[int(number * rng.random())]
        feed += post, post._replace(text=reworded(earlier.text, rng), id=f"copy {number}")
    return feed


@pytest.mark.parametrize("settings", [{}, {"window": "200s", "window_from": "last"}], ids=str)
def test_verdicts_are_the_models_across_seals_and_restarts(tmp_path, settings):
    feed, config = with_copies(new_posts(400, words=90)), Config(**settings)
    with Driver(tmp_path / "index", config, ChosenBudget(2**15)) as driver:
        verdicts = driver.check(feed[:500], 20)
        driver.restart()
        verdicts += driver.check(feed[500:], 20)
        audit(driver.index)
        assert len(driver.index.sealed.layout.text_files) > 3
    assert verdicts == model.verdicts_of(feed, config)
    assert {"changed", "contained"} <= {each.reason for each in verdicts}


def test_a_text_is_written_once_and_leaves_the_disk_with_its_original(tmp_path):
    posts, path = new_posts(8500, words=80), tmp_path / "index"
    with Driver(path, Config(window="100s")) as driver:
        driver.check(posts[:500])
        assert texts_in(path) == "".join(post.text for post in posts[:500]).encode()
        assert driver.engine.ledger.size > len(texts_in(path)) + 500 * 80 * 4
        driver.check(posts[500:])
        driver.index.settle()
    held = b"".join(file.read_bytes() for file in path.iterdir())
    assert [held.count(posts[at].text.encode()) for at in (0, -1)] == [0, 1]


def test_what_was_never_committed_is_gone_after_a_restart(tmp_path):
    posts, path = new_posts(3, words=90), tmp_path / "index"
    with Driver(path, Config()) as driver:
        driver.check(posts[:1])
        for post in posts[1:]:  # to the same file, and then to a new one
            driver.decide([post])
            assert post.text.encode() in texts_in(path)
            driver.restart()
            assert texts_in(path) == posts[0].text.encode()


@pytest.mark.parametrize("harm", ["flip", "cut", "delete"])
def test_a_harmed_file_is_damage_and_never_a_verdict(tmp_path, harm):
    [post], path = new_posts(1, words=90), tmp_path / "index"
    with Driver(path, Config()) as driver:
        driver.check([post])
        [file] = path.glob("*.texts")
        held = file.read_bytes()
        file.write_bytes({"flip": held[:99] + b"#" + held[100:]}.get(harm, held[:-1]))
        if harm == "delete":
            file.unlink()
        copy = post._replace(text=f"{post.text} #news", id="copy")
        for use in (
            lambda: driver.query([copy]),
            lambda: audit(driver.index),
            lambda: driver.check([copy]),
        ):
            with pytest.raises(DamagedStateError):
                use()
    if harm != "flip":
        with pytest.raises(DamagedStateError, match="some texts are missing"):
            Driver(path, Config())
