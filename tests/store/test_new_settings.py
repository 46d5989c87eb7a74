"""Other hash settings at a restart are applied to the stored texts."""

import re
import shutil

import pytest

from stream_dedup import Config, Deduplicator, SettingsError
from stream_dedup.engine.index.records import LONGEST_TEXT
from stream_dedup.store import open as store_open
from stream_dedup.store.band_index import BandIndex
from stream_dedup.store.chores import Chores
from stream_dedup.store.journal import Journal
from stream_dedup.store.rocks.database import Database
from stream_dedup.store.text_files import TextFiles
from tests.engine.streams import START_MS, ChosenBudget, new_posts
from tests.files.helpers import jsonl, statuses, tag

POSTS = new_posts(300) + new_posts(400, seed=1, words=120)  # the long ones lie apart
CHANGES = [
    {"preset": "article"},
    {"preset": "spam"},
    {"threshold": 0.8, "seed": 5},
    {"shingle": "char:5", "sampler": "one-permutation"},
    {"k": 3, "s": 5, "m": 1, "verify": "bits"},
    {"mask": ["ba"], "match_links": True},
]


@pytest.fixture(autouse=True)
def small_tables(monkeypatch):
    monkeypatch.setattr(store_open, "Budget", lambda *_, **__: ChosenBudget(2**17))


def check(dedup, posts):
    texts, ids, times_ms = zip(*(post[:3] for post in posts), strict=True)
    return dedup.check_many(texts, ids=ids, times=times_ms)


def fill(path, **settings):
    """With a copy, an edit and a forget."""
    with Deduplicator(Config(count=True, **settings), path) as dedup:
        check(dedup, POSTS[:100])
        check(
            dedup,
            [
                *POSTS[100:],
                POSTS[1]._replace(id="copy"),
                POSTS[2]._replace(text="Withdrawn by its author"),
            ],
        )
        dedup.forget(POSTS[3].id)
    return path


def answers(path, **settings):
    with Deduplicator(Config(count=True, **settings), path) as dedup:
        dedup.check_state()
        return check(
            dedup, [post._replace(text=f"RT @a: {post.text}", id=f"{post.id}!") for post in POSTS]
        )


def held_in(path):
    return b"".join(file.read_bytes() for file in path.rglob("*") if file.is_file())


@pytest.mark.parametrize("settings", CHANGES, ids=str)
def test_the_index_becomes_the_one_that_the_new_settings_would_have_made(tmp_path, settings):
    verdicts = answers(fill(tmp_path / "changed"), **settings)
    assert verdicts == answers(fill(tmp_path / "born so", **settings), **settings)
    assert [each.copy for each in verdicts[:5]] == [1, 2, None, None, 1]


def test_a_new_mask_takes_its_matches_off_the_disk(tmp_path):
    secrets = [POSTS[at].text.split()[3] for at in (0, -1)]
    held = held_in(fill(tmp_path))
    assert all(each.encode() in held for each in secrets)
    Deduplicator(Config(mask=[f"[{each[0]}]{each[1:]}" for each in secrets]), tmp_path).close()
    assert not any(each.encode() in held_in(tmp_path) for each in secrets)


def test_hashes_take_every_text_off_the_disk_and_keep_the_verdicts(tmp_path):
    with Deduplicator(Config(store="hashes"), tmp_path / "one") as dedup:
        dedup.check("An older post that never had its text stored", id="older")
    shutil.copytree(fill(tmp_path / "one"), tmp_path / "other")
    with Deduplicator(Config(store="hashes"), tmp_path / "one") as dedup:
        assert (
            dedup.query("An older post that never had its text stored #x").duplicate_of == "older"
        )
    held = held_in(tmp_path / "one")
    assert not any(post.text[:30].encode() in held for post in POSTS[::20])
    assert answers(tmp_path / "one", store="hashes") == answers(tmp_path / "other")


def seal_nothing(patch):
    patch.setattr(Chores, "are_due", lambda _: False)
    patch.setattr(Chores, "sealable", lambda _: None)


def seal_everything(patch):
    close = BandIndex.close
    patch.setattr(BandIndex, "close", lambda index: (index.settle(), close(index)))


@pytest.mark.parametrize(
    ("sealing", "kind", "step", "count"),
    [
        (seal_nothing, Database, "new_file", 1),
        (seal_everything, Database, "new_file", 4),
        (seal_nothing, Journal, "note_layout", 1),
        (seal_nothing, TextFiles, "drop", 4),
        (seal_everything, Database, "drop_pages", 2),
    ],
)
def test_a_crash_in_the_middle_loses_nothing_under_either_settings(
    tmp_path, monkeypatch, sealing, kind, step, count
):
    with monkeypatch.context() as patch:
        sealing(patch)  # or the steps would depend on how far the compactor got
        shutil.copytree(fill(tmp_path / "crashed"), tmp_path / "calm")
    real, calls = getattr(kind, step), iter(range(1, 10**6))

    def crashing(*arguments):
        if next(calls) == count:
            raise KeyboardInterrupt
        return real(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(kind, step, crashing)
        with pytest.raises(KeyboardInterrupt):
            Deduplicator(Config(seed=2), tmp_path / "crashed")
    shutil.copytree(tmp_path / "crashed", tmp_path / "given up")
    wanted = answers(tmp_path / "calm", seed=2)
    assert answers(tmp_path / "crashed", seed=2) == answers(tmp_path / "given up") == wanted


@pytest.mark.parametrize(
    ("store", "text"),
    [("hashes", "Short"), ("text", "ab " * LONGEST_TEXT)],
    ids=["hashes", "too long"],
)
def test_a_change_is_refused_until_the_originals_without_text_have_expired(tmp_path, store, text):
    with Deduplicator(Config(store=store, window="8m"), tmp_path) as dedup:
        dedup.check(text, time=START_MS)
    with pytest.raises(
        SettingsError, match=r"seed is 1 there and 2 here.* pass 2023-11-14 22:22:20 UTC"
    ):
        Deduplicator(Config(seed=2, window="8m"), tmp_path)
    with Deduplicator(Config(window="8m"), tmp_path) as dedup:
        check(dedup, posts := new_posts(4200))
    with Deduplicator(Config(seed=2, window="8m"), tmp_path) as dedup:
        assert check(dedup, [posts[-1]._replace(id="copy")])[0].duplicate_of == posts[-1].id


def test_originals_without_text_or_time_are_said_never_to_expire(tmp_path):
    with Deduplicator(Config(store="hashes"), tmp_path) as dedup:
        dedup.check("Short")
    with pytest.raises(SettingsError, match="never if the messages have no times"):
        Deduplicator(Config(preset="spam"), tmp_path)


@pytest.mark.parametrize("preset", ["social", "article", "spam"])
def test_the_refusal_of_a_new_threshold_names_the_flags_that_keep_the_index(tmp_path, preset):
    settings = "--state-dir", tmp_path, "--store", "hashes", "--preset", preset
    tag(*settings, stdin=jsonl({"id": "a", "text": POSTS[0].text}))
    again = jsonl({"id": "b", "text": POSTS[0].text})
    refused = tag(*settings, "--threshold", "0.8", stdin=again)
    assert refused.returncode == 2
    [flags] = re.findall(r"add (--k .*?), or", refused.stderr.decode())
    done = tag(*settings, "--threshold", "0.8", *flags.split(), stdin=again)
    assert statuses(done.stdout) == ["duplicate"]


def test_the_size_limit_counts_the_originals_at_their_new_size(tmp_path):
    sizes = []
    for name, first in ("changed", {}), ("born so", {"preset": "spam"}):
        with Deduplicator(Config(**first), tmp_path / name) as dedup:
            check(dedup, POSTS[:300])
        with store_open.open_engine(Config(preset="spam"), tmp_path / name) as engine:
            sizes.append(engine.ledger.size)
    assert sizes[0] == pytest.approx(sizes[1], rel=0.2)


def test_tag_says_that_it_hashes_again(tmp_path):
    tag("--state-dir", tmp_path, stdin=jsonl({"id": "a", "text": POSTS[0].text}))
    done = tag(
        "--state-dir", tmp_path, "--seed", "2", stdin=jsonl({"id": "b", "text": POSTS[0].text})
    )
    assert statuses(done.stdout) == ["duplicate"]
    assert b"its 1 original(s) are hashed again" in done.stderr
