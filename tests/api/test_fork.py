"""A forked child neither hangs nor harms its parent. Each case is a program of its own."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="fork is supported on Linux")

PRELUDE = """
import os, sys, threading
from stream_dedup import Config, Deduplicator, StateError

def texts(first):
    return [f"a{n} b{n} c{n} d{n}" for n in range(first, first + 20_000)]

def refusal(action):
    try:
        action()
    except StateError as error:
        return str(error)

def wait_for_child():
    assert os.wait()[1] == 0
"""


def run(program, folder):
    with subprocess.Popen(
        [sys.executable, "-W", "ignore", "-c", PRELUDE + program],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)},
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            errors = process.communicate(timeout=120)[1]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise
    assert (process.returncode, errors) == (0, "")


def test_a_child_and_a_grandchild_open_their_own_once_the_parents_is_closed(tmp_path):
    program = """
for generation in range(3):
    with Deduplicator(None, "state") as dedup:
        assert dedup.check("a b c").is_duplicate == bool(generation)
    if generation < 2 and os.fork():
        wait_for_child()
        Deduplicator(None, "state").check("d e f")
        break
"""
    run(program, tmp_path)


@pytest.mark.parametrize("state_dir", ["state", None])
def test_a_child_is_refused_at_once_and_its_exit_leaves_the_parents_alone(tmp_path, state_dir):
    program = f"""
dedup = Deduplicator(Config(memory="256MB"), {state_dir!r})
dedup.check_many(texts(0))
busy = threading.Thread(target=dedup.check_many, args=[texts(20_000)])
busy.start()
if not os.fork():
    with dedup:
        assert "belongs to the parent" in refusal(lambda: dedup.check("a b c"))
        assert "belongs to the parent" in refusal(dedup.info)
        assert "'spawn'" in refusal(lambda: Deduplicator(None, "other"))
        sys.exit(0)
wait_for_child()
busy.join()
dedup.check_state()
assert dedup.query(texts(0)[0]).is_duplicate
dedup.check_many(texts(40_000))  # and ends without closing, while that is being sealed
"""
    run(program, tmp_path)
    assert os.listdir(tmp_path) == ([state_dir] if state_dir else [])


def test_a_living_child_does_not_keep_the_lock_of_a_parent_that_closed_or_died(tmp_path):
    program = """
for ends in "by closing", "by dying":
    (started, start), (released, release) = os.pipe(), os.pipe()
    if not os.fork():
        dedup = Deduplicator(None, "state")
        if not os.fork():
            os.write(start, b".")
            os.close(release)
            os.read(released, 1)
        elif ends == "by closing":
            dedup.close()
        os._exit(0)
    wait_for_child()
    os.read(started, 1)
    Deduplicator(None, "state").close()
    os.close(release)
"""
    run(program, tmp_path)
