"""A forgotten author's text leaves the disk, which these tests see by searching its files."""

import json
import tempfile

import pytest

from stream_dedup import Config, Deduplicator
from stream_dedup.engine.groups import roster
from stream_dedup.errors import StateError
from stream_dedup.store.audit import audit
from stream_dedup.store.text_files import TextFiles
from tests import forking
from tests.engine.streams import ChosenBudget, Driver, new_posts
from tests.kafka.harness import wait_until
from tests.store.helpers import files_with

SECRET, AUTHOR, OTHER = "xylophonequartz", 7_654_321_987, 1_234_567_891


def feed_with_secrets(count, words):
    """Every tenth post is the author's, and is reposted by another. They repost too."""
    feed = []
    for n, post in enumerate(new_posts(count, words=words)):
        if n % 10:
            feed.append(post._replace(author=OTHER))
            continue
        own = post._replace(text=f"{post.text} {SECRET}", author=AUTHOR)
        feed += [own, own._replace(id=f"rt {n}", text=f"RT @x: {own.text}", author=OTHER)]
        feed.append(feed[0 if n < 10 else -3]._replace(id=f"own rt {n}", author=AUTHOR))
    return feed


def traces(path):
    return files_with(path, SECRET) + files_with(path, str(AUTHOR))


@pytest.mark.parametrize(
    ("count", "words", "settings"),
    [(900, 14, {"keep_copies": True}), (600, 300, {}), (2500, 300, {"window": "5m"})],
    ids=["posts", "texts apart", "expired"],
)
def test_no_file_has_the_text_or_the_author_and_all_else_stands(tmp_path, count, words, settings):
    feed, path = feed_with_secrets(count, words), tmp_path / "index"
    others = [each._replace(id="asked") for each in feed[-40:] if SECRET not in each.text]
    with Driver(path, Config(**settings), ChosenBudget(100_000 if words < 20 else 10**7)) as driver:
        driver.check(feed, 400)
        assert any(name.endswith(".texts") for name in traces(path)) == (words > 20)
        before = driver.query(others)
        driver.erase(AUTHOR)
        wait_until(lambda: driver.index.sealed.layout.erasures, "the purge")
        assert traces(path) == []
        driver.restart()
        audit(driver.index)
        assert driver.query(others) == before
        assert {each.reason for each in before} == {"exact"}
        own = next(each for each in reversed(feed) if each.text.endswith(SECRET))
        assert driver.check([own._replace(id="again")])[0].reason == "new"


def test_no_file_of_the_journal_keeps_them(tmp_path):
    with Driver(path := tmp_path / "index", Config()) as driver:
        driver.check(feed_with_secrets(1000, 14), 2000)
        assert "000000.entry" in " ".join(traces(path))
        driver.erase(AUTHOR)
        driver.index.purge()
        assert traces(path) == []


def test_a_purge_that_is_cut_short_goes_on_after_a_restart_without_a_message(tmp_path, monkeypatch):
    def fail(*_):
        raise StateError("the power is cut")

    with Driver(path := tmp_path / "index", Config()) as driver:
        driver.check(feed_with_secrets(300, 300))
        with monkeypatch.context() as patch:
            patch.setattr(TextFiles, "blank", fail)
            driver.erase(AUTHOR)
            with pytest.raises(StateError, match="power"):
                driver.index.purge()
        assert traces(path)
        driver.restart()
        wait_until(lambda: driver.index.sealed.layout.erasures, "the purge")
        assert traces(path) == []
        audit(driver.index)


def test_the_library_and_the_command_return_with_the_bytes_gone(tmp_path):
    rows = [{"id": m.id, "text": m.text, "by": m.author} for m in feed_with_secrets(40, 14)]
    state, tag = ("--state-dir", tmp_path), ("tag", "--author-field", "by", "--keep-copies")
    forking.run(*tag, *state, input="\n".join(map(json.dumps, rows)).encode())
    found = json.loads(forking.run("state", "look-up", *state, "rt 10").stdout)
    assert (found["duplicate_of"], found["original"]["text"]) == ("0-10", found["text"][7:])
    listed = json.loads(forking.run("state", "look-up", *state, "0-10").stdout)["copies"]
    assert listed == [{"id": "rt 10", "time": None, "author": str(OTHER)}]

    done = forking.run("state", "forget", *state, "--author", str(AUTHOR), "0-1")
    assert (done.returncode, done.stdout.count(b"forgot")) == (0, 2)
    assert traces(tmp_path) == files_with(tmp_path, rows[3]["text"]) == []
    assert forking.run("state", "forget", *state, "--author", str(AUTHOR)).returncode == 1
    assert forking.run("state", "look-up", *state, "0-10").returncode == 1
    assert len(forking.run("state", "export", *state).stdout.splitlines()) == 35

    with Deduplicator(Config(seed=3), tmp_path) as index:  # which hashes the purged ones again
        for _ in range(2):
            index.check(f"Ferries stay in port {SECRET}", id=AUTHOR, author=OTHER)
            index.forget_author(AUTHOR)
            assert index.look_up(AUTHOR).author == str(OTHER)
            index.forget_author(OTHER)
            assert traces(tmp_path) == files_with(tmp_path, str(OTHER)) == []
        index.check_state()


def test_a_temporary_index_is_purged_too_however_many_commits_that_takes(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(roster, "_MOST_ERASED", 1)
    with Deduplicator(Config(keep_copies=True)) as index:
        index.check_many([f"Ferries stay in port {SECRET}"] * 500, authors=[AUTHOR] * 500)
        assert traces(tmp_path)
        index.forget_author(AUTHOR)
        assert traces(tmp_path) == []
