"""`make` on a PATH of made-up Pythons."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Runs `-c` as though it had that version, and makes a venv that is a link to itself.
PYTHON = """#!/bin/sh
case $1 in
-VV) echo Python 3.{minor}.0 ;;
-m) mkdir -p "$3/bin" && ln -s "$0" "$3/bin/python" ;;
-c) exec '{real}' -S -c "import sys, sysconfig; sys.version_info = (3, {minor}, 0)
sysconfig.get_config_var = lambda name: None
$2" ;;
esac
"""


@pytest.fixture
def make(tmp_path):
    if not shutil.which("make"):
        pytest.skip("make is not installed")
    for tool in ("make", "sh", "sed", "seq", "mkdir", "ln", "rm"):
        (tmp_path / tool).symlink_to(shutil.which(tool))

    def run(minors, *arguments):
        for name, minor in minors.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(PYTHON.format(minor=minor, real=sys.executable))
            (tmp_path / name).chmod(0o755)
        command = ["make", "venv", f"VENV={tmp_path}/venv", *arguments]
        variables = {"PATH": str(tmp_path)}
        return subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True)

    return run


@pytest.mark.parametrize(
    ("minors", "arguments", "picked"),
    [
        ({"python3": 11, "python3.14": 14}, [], "python3"),
        ({"python3": 15, "python3.15": 15, "python3.14": 14, "python3.12": 12}, [], "python3.14"),
        ({"python3": 10, "python3.11": 11}, [], "python3.11"),
        ({"python3": 12, "mine": 13}, ["PYTHON=mine"], "mine"),
    ],
)
def test_a_python_that_fits_is_picked(make, tmp_path, minors, arguments, picked):
    assert make(minors, *arguments).returncode == 0
    assert (tmp_path / "venv/bin/python").readlink().name == picked


@pytest.mark.parametrize(
    ("minors", "arguments", "words"),
    [
        ({"python3": 15, "python3.10": 10}, [], "none is on the PATH (python3 is Python 3.15.0)"),
        ({"python3": 12, "mine": 15}, ["PYTHON=mine"], "PYTHON=mine is Python 3.15.0"),
        ({"python3": 12, "venv/bin/python": 15}, [], "venv/bin/python is Python 3.15.0. Remove"),
    ],
)
def test_a_python_that_does_not_fit_is_refused_with_the_range(make, minors, arguments, words):
    done = make(minors, *arguments)
    assert done.returncode != 0
    [error] = [line for line in done.stderr.splitlines() if line.startswith("error: ")]
    assert "needs Python 3.11 to 3.14" in error
    assert words in error
