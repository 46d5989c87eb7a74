"""The promises, as a user of the library meets them."""

import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice
from uuid import UUID

import numpy as np
import pytest

from stream_dedup import Config, Deduplicator, InputError, SettingsError, StateError, Verdict
from stream_dedup.demo.feed import posts
from stream_dedup.settings.matching import resolve
from stream_dedup.store.rocks.database import Database
from tests.files.helpers import BREAD, STORM, jsonl, tag, verdicts
from tests.tools.texts import words

NEW = Verdict("unique", "new")
NOON = datetime(2025, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def dedup():
    with Deduplicator() as opened:
        yield opened


@pytest.fixture(scope="module")
def texts():
    return [post.text for post in islice(posts(1), 1500)]


def test_of_five_copies_one_is_unique_and_the_rest_name_it(dedup):
    found = [dedup.check(STORM, id=n) for n in range(5)]
    assert found == [NEW] + [Verdict("duplicate", "exact", "0", 1)] * 4
    assert [each.is_duplicate for each in found[:2]] == [False, True]


def test_matches_do_not_chain():
    with Deduplicator(Config(shingle="word:1", k=1, s=32, m=1, ignore_changes=True)) as dedup:
        found = dedup.check_many(words(start, start + 50) for start in (0, 10, 20))
    assert [each.duplicate_of for each in found] == [None, "#1", None]


@pytest.mark.parametrize("text", [None, "", " \n", "?!"])
def test_nothing_is_never_a_copy_of_nothing(dedup, text):
    assert dedup.check_many([text, text]) == [Verdict("unique", "empty")] * 2


def test_an_id_is_an_edit_with_a_new_text_and_a_duplicate_with_the_same(dedup):
    found = dedup.check_many([STORM, STORM, STORM + " #weather"], ids=[1, 1, 1])
    assert [each.reason for each in found] == ["new", "exact", "edit"]


def test_batches_restarts_and_tag_give_the_same_verdicts(dedup, texts, tmp_path):
    whole = dedup.check_many(texts, ids=range(len(texts)))
    assert {"new", "exact", "near"} <= {each.reason for each in whole}
    in_parts = []
    for part in (range(200), range(200, 1100), range(1100, 1500)):
        with Deduplicator(state_dir=tmp_path) as again:
            in_parts += [again.check(texts[n], id=n) for n in part[:100]]
            in_parts += again.check_many((texts[n] for n in part[100:]), ids=part[100:])
    assert in_parts == whole
    rows = jsonl(*({"id": n, "text": text} for n, text in enumerate(texts)))
    assert [Verdict(**each) for each in verdicts(tag(stdin=rows).stdout)] == whole


def test_a_query_foretells_the_check_and_changes_nothing(dedup, texts):
    for text in texts[:200]:
        assert dedup.query(text) == dedup.query(text) == dedup.check(text)
    assert dedup.info().messages == 200


@pytest.mark.parametrize(
    ("apart_ms", "is_copy"), [(60_000, True), (-60_000, True), (60_001, False)]
)
def test_the_window_includes_its_ends(apart_ms, is_copy):
    with Deduplicator(Config(window=timedelta(minutes=1))) as dedup:
        dedup.check(STORM, time=NOON)
        later = NOON + timedelta(milliseconds=apart_ms)
        assert dedup.query(STORM, time=later).is_duplicate == is_copy


@pytest.mark.parametrize(
    "time",
    [NOON.replace(tzinfo=None), NOON.timestamp(), 1740830400000, "2025-03-01T13:00+01:00", None],
)
def test_a_time_can_take_any_form_or_be_absent(time):
    with Deduplicator(Config(window="1s")) as dedup:
        dedup.check(STORM, time=NOON)
        assert dedup.check(STORM, time=time).is_duplicate


def test_texts_match_only_within_a_scope(dedup):
    found = dedup.check_many([STORM] * 6, scopes=[7, "a", None, "7", b"a", ""])
    assert [each.duplicate_of for each in found] == [None, None, None, "#1", "#2", "#3"]


@pytest.mark.parametrize(
    ("id", "name"),
    [
        (0, "0"),
        (2**70, str(2**70)),
        (np.int64(7), "7"),
        (7.0, "7"),
        (7.5, "7.5"),
        ("é", "é"),
        ("\ud800", r"\ud800"),
        (b"key", "key"),
        (b"\x00\xff", "0x00ff"),
        (UUID(int=1), "00000000-0000-0000-0000-000000000001"),
    ],
    ids=ascii,
)
def test_an_id_comes_back_as_a_string_and_can_be_forgotten(dedup, id, name):
    dedup.check(STORM, id=id)
    assert dedup.query(STORM).duplicate_of == name
    dedup.forget(id)
    assert dedup.query(STORM) == NEW


@pytest.mark.parametrize("id", [None, "", float("nan")])
def test_texts_without_ids_are_not_edits_of_each_other(dedup, id):
    assert dedup.check_many([STORM, STORM + " #weather"], ids=[id, id])[1].duplicate_of == "#1"
    with pytest.raises(InputError, match="needs an id"):
        dedup.forget(id)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"texts": [STORM, 1.5]}, r"texts\[1\]: a text must be a str, not float"),
        ({"texts": STORM}, "use check for one"),
        ({"ids": [1]}, "2 texts but 1 ids"),
        ({"ids": "ab"}, "ids must be a list"),
        ({"ids": [1, "x" * 1025]}, "at most 1024"),
        ({"ids": [1, [2]]}, r"ids\[1\]: expected a string or a number"),
        ({"times": [0, "soon"]}, r"times\[1\]: 'soon' is not a time"),
        ({"scopes": 7}, "scopes must be a list"),
    ],
)
def test_bad_input_stores_nothing_and_leaves_it_open(dedup, arguments, cause):
    with pytest.raises(InputError, match=cause):
        dedup.check_many(**{"texts": [STORM, BREAD]} | arguments)
    assert dedup.check(STORM) == NEW


def test_a_path_in_place_of_the_settings_is_refused():
    with pytest.raises(SettingsError, match="must be a Config, not str"):
        Deduplicator("seen")


def test_forgetting_covers_every_scope_and_version_but_nothing_later(tmp_path):
    with Deduplicator(state_dir=tmp_path) as dedup:
        dedup.check_many([STORM, BREAD, STORM], ids=["a"] * 3, scopes=[None, None, "other"])
        dedup.forget("a")
        dedup.forget("unknown")
    with Deduplicator(state_dir=tmp_path) as dedup:
        assert [dedup.query(STORM), dedup.query(BREAD)] == [NEW, NEW]
        assert dedup.query(STORM, scope="other") == NEW
        assert dedup.check(STORM, id="a") == NEW
        assert dedup.query(STORM).duplicate_of == "a"


def test_threads_that_race_agree_on_one_original_for_each_text(dedup):
    distinct = [words(0, 9, f"t{n}w") for n in range(50)]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(dedup.check, [text for text in distinct for _ in range(4)]))
    assert [found[at : at + 4].count(NEW) for at in range(0, 200, 4)] == [1] * 50


def test_tag_and_the_library_share_a_directory(tmp_path):
    options = "--state-dir", tmp_path, "--scope", "field:site"
    tag(*options, stdin=jsonl({"id": 7, "text": STORM, "site": 1}))
    with Deduplicator(Config(scope="field:site"), tmp_path) as dedup:
        assert dedup.check(STORM, scope=1).duplicate_of == "7"
        dedup.check(BREAD, id=8)
    assert verdicts(tag(*options, stdin=jsonl({"text": BREAD})).stdout)[0]["duplicate_of"] == "8"


@pytest.mark.parametrize(("end", "code"), [("", 0), ("os.kill(os.getpid(), 9)", -signal.SIGKILL)])
def test_what_was_checked_survives_a_process_that_never_closes(tmp_path, end, code):
    script = (
        "import os, sys, stream_dedup\n"
        "dedup = stream_dedup.Deduplicator(state_dir=sys.argv[1])\n"
        f"dedup.check({STORM!r}, id='a')\n{end}"
    )
    assert subprocess.run([sys.executable, "-c", script, tmp_path]).returncode == code
    with Deduplicator(state_dir=tmp_path) as dedup:
        assert dedup.query(STORM).duplicate_of == "a"


def test_a_directory_opens_only_once_and_without_text_only_with_the_same_hashes(tmp_path):
    with Deduplicator(Config(store="hashes"), tmp_path) as dedup:
        dedup.check(STORM)
        with pytest.raises(StateError, match="in use"):
            Deduplicator(state_dir=tmp_path)
    with pytest.raises(SettingsError, match="seed is 1 there and 2 here"):
        Deduplicator(Config(seed=2), tmp_path)
    with pytest.raises(SettingsError, match="other settings"):
        Deduplicator(Config(threshold=0.8), tmp_path)
    recipe, _ = resolve(Config())
    allowed = Config(threshold=0.8, k=recipe.k, s=recipe.s, m=recipe.m, window="9d", containment=0)
    with Deduplicator(allowed, tmp_path) as dedup:
        assert dedup.query(STORM).is_duplicate


def test_closing_removes_a_temporary_index_and_refuses_later_calls(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with Deduplicator() as dedup:
        assert list(tmp_path.iterdir())
    dedup.close()
    assert not list(tmp_path.iterdir())
    with_text = (dedup.check, dedup.query, dedup.forget)
    for call in (dedup.info, dedup.check_state, *(partial(each, STORM) for each in with_text)):
        with pytest.raises(StateError, match="closed"):
            call()


def test_an_interrupted_write_closes_it_so_that_no_unstored_text_hides_another(
    tmp_path, monkeypatch
):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    dedup = Deduplicator(state_dir=tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr(Database, "write", interrupt)
        with pytest.raises(KeyboardInterrupt):
            dedup.check(STORM)
    with pytest.raises(StateError, match="closed"):
        dedup.check(STORM)
    with Deduplicator(state_dir=tmp_path) as dedup:
        assert dedup.check(STORM) == NEW


def test_info_counts_and_shows_the_clock(dedup):
    dedup.check_many([STORM, STORM, "", BREAD])
    info = dedup.info()
    assert (info.messages, info.originals, info.event_time_ms) == (4, 2, None)
    dedup.check_many([STORM] * 4096, times=[NOON] * 4096)
    assert dedup.info().event_time_ms == NOON.timestamp() * 1000


def test_check_state_finds_damage_under_an_open_index(tmp_path):
    with Deduplicator(Config(memory="256MB"), tmp_path) as dedup:
        dedup.check_many(words(0, 8, f"t{n}w") for n in range(40_000))
        dedup.check_state()
        with max(tmp_path.rglob("*.sst"), key=lambda path: path.stat().st_size).open("r+b") as file:
            file.seek(100_000)
            file.write(b"damage")
        with pytest.raises(StateError, match="damaged"):
            dedup.check_state()
