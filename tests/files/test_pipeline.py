import threading

import pytest

from stream_dedup.files import source
from stream_dedup.files.judged import InvalidRow, judge_files
from stream_dedup.files.pipeline import tag_rows
from stream_dedup.files.rows import RowReader
from stream_dedup.files.threads import ahead, behind
from stream_dedup.settings.config import Config
from stream_dedup.settings.fields import Fields
from stream_dedup.settings.tagging import Tagging
from stream_dedup.store.open import open_engine
from tests.files.helpers import BREAD, STORM, jsonl


def test_a_row_is_stored_only_once_it_was_delivered(tmp_path):
    paths = [tmp_path / "written.jsonl", tmp_path / "lost.jsonl"]
    for path, text in zip(paths, (STORM, BREAD), strict=True):
        path.write_bytes(jsonl({"text": text}))

    def run(deliver):
        batches = RowReader(Config(), Fields(), Tagging()).read(map(str, paths))
        with open_engine(Config(), str(tmp_path / "state")) as engine:
            tag_rows(engine, batches, deliver, threading.Event(), Config().memory_bytes)

    def fail_on_the_second(rows, verdicts):
        if BREAD in rows.batch.contents:
            raise BrokenPipeError

    with pytest.raises(BrokenPipeError):
        run(fail_on_the_second)
    seen = []
    run(lambda rows, verdicts: seen.extend(each.status for each in verdicts.to_list()))
    assert seen == ["duplicate", "unique"]


@pytest.mark.parametrize("block_size", [7, 200, 2**20])
def test_judged_rows_carry_their_extras_whatever_the_batches(tmp_path, monkeypatch, block_size):
    monkeypatch.setattr(source, "BLOCK_SIZE", block_size)
    path = tmp_path / "a.csv"
    path.write_text(f"id;text;At;Label\n1;{STORM};5;x\n2;a;never;y\n3;RT @a: {STORM};;x\n")
    fields = Fields(time_field="at")
    first, bad, last = judge_files([str(path)], Config(), fields, Tagging(), extra=["label", "no"])
    assert (first.time_ms, first.extras) == (5000, {"label": "x", "no": None})
    assert (type(bad), bad.line) == (InvalidRow, 3)
    assert (last.id, last.line, last.time_ms, last.verdict.duplicate_of) == ("3", 4, None, "1")


def test_items_drawn_ahead_come_before_the_error_that_followed_them():
    drawn = ahead((1 / n for n in (1, 2, 0)), threading.Event())
    assert [next(drawn), next(drawn)] == [1, 0.5]
    with pytest.raises(ZeroDivisionError):
        next(drawn)


def test_no_work_is_done_behind_a_failure():
    done = []

    def submit_all():
        with behind(lambda n: done.append(1 / n)) as submit:
            for n in (1, 0, 2, 4):
                submit(n)

    with pytest.raises(ZeroDivisionError):
        submit_all()
    assert done == [1]


def test_the_next_row_is_not_read_while_a_large_one_is_on_its_way(tmp_path):
    (tmp_path / "a.txt").write_text(("a" * 2**21 + "\n") * 3)
    events = []

    def batches():
        for rows in RowReader(Config(), Fields(), Tagging()).read([str(tmp_path / "a.txt")]):
            events.append("read")
            yield rows

    with open_engine(Config(), None) as engine:
        tag_rows(engine, batches(), lambda *_: events.append("written"), threading.Event(), 2**20)
    assert events == ["read", "written"] * 3
