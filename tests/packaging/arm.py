"""`make check-arm`: an Arm build under qemu runs the demo, and gives the bytes that x86 does."""

import json
import platform
import random
import re
import shutil
import sys
from itertools import islice

import pytest

from stream_dedup.demo.feed import posts, with_retellings, with_updates
from tests.packaging.arm_python import arm_python
from tests.packaging.arm_steps import CASES
from tests.packaging.tools import ROOT, run
from tests.sketch.texts import awkward_line, awkward_text

X86 = ["env", f"PYTHONPATH={ROOT}", sys.executable]
each_case = pytest.mark.parametrize("case", CASES)


def generated_texts():
    """5,000 to begin with. Then 2,000 to go on with, of which a quarter were among those."""
    rng = random.Random(1)
    texts = [post.text for post in islice(with_retellings(with_updates(posts())), 4000)]
    texts += [post.text for post in islice(posts(2, clauses=30), 200)]
    texts += [f"<nav>Home</nav><p>{post.text}</p>" for post in islice(posts(3, clauses=10), 300)]
    texts += [make(rng) for make in (awkward_text, awkward_line) for _ in range(1000)]
    rng.shuffle(texts)
    return {"begin": texts[:5000], "resume": texts[5000:] + texts[:5000:10]}


@pytest.fixture(scope="module")
def arm():
    if platform.machine() != "x86_64":
        pytest.exit("this check compares with the machine that it runs on, which must be x86-64", 1)
    return arm_python()


@pytest.fixture(scope="module")
def results(arm, tmp_path_factory):
    """Has the folders x86 and arm, and a copy of each that the other went on with."""
    folder = tmp_path_factory.mktemp("arm")
    (folder / "texts").write_text(json.dumps(generated_texts()))

    def take(step, machine, place):
        python = {"x86_64": X86, "aarch64": arm}[machine]
        printed = run(*python, "-m", "tests.packaging.arm_steps", step, "texts", place, cwd=folder)
        assert printed.strip() == machine

    take("begin", "x86_64", "x86")
    take("begin", "aarch64", "arm")
    shutil.copytree(folder / "x86", folder / "x86-then-arm")
    shutil.copytree(folder / "arm", folder / "arm-then-x86")
    take("resume", "x86_64", "x86")
    take("resume", "aarch64", "x86-then-arm")
    take("resume", "x86_64", "arm-then-x86")
    return folder


def assert_same(results, place, case, name):
    run("cmp", results / "x86" / case / name, results / place / case / name)


def test_the_demo_catches_what_it_does_on_x86(arm, tmp_path):
    demo = "-m", "stream_dedup", "demo", "--messages", "2000"
    printed = [run(*python, *demo, cwd=tmp_path) for python in (X86, arm)]
    [on_x86], [on_arm] = (re.findall(r".*reposts caught.*", each) for each in printed)
    assert on_arm.split() == on_x86.split()


@each_case
def test_sketches_are_the_same(results, case):
    assert_same(results, "arm", case, "sketches")


@each_case
def test_verdicts_are_the_same(results, case):
    assert_same(results, "arm", case, "begin")
    assert "reason='new'" in (results / "arm" / case / "begin").read_text()
    assert "status='duplicate'" in (results / "arm" / case / "begin").read_text()


def test_the_verdicts_of_stories_have_some_with_several_originals(results):
    lines = (results / "arm/stories/begin").read_text()
    stories = re.findall(r"status='unique'.*story='(.*)'", lines)
    assert 1 < len(set(stories)) < len(stories)


@each_case
@pytest.mark.parametrize("place", ["x86-then-arm", "arm-then-x86"])
def test_each_goes_on_from_the_others_state_directory(results, place, case):
    assert_same(results, place, case, "resume")
    assert "duplicate_of='#1" in (results / place / case / "resume").read_text()
