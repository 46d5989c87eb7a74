"""Builds a released commit from the repository's history, to be run beside this one."""

import subprocess
import sys
from functools import cache
from pathlib import Path

ROOT = Path(__file__).parents[2]
FORMAT_1, FORMAT_2 = "682ee89", "05d0c92"


@cache
def command_of(commit):
    """It runs on the libraries of this environment."""
    folder = ROOT / "build" / "releases" / commit
    if not any(folder.glob("stream_dedup/*.so")):
        folder.mkdir(parents=True, exist_ok=True)
        tree = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=tree, cwd=folder, check=True)
        for step in "setup.py -q build_ext --inplace", "-m compileall -q stream_dedup":
            subprocess.run([sys.executable, *step.split()], cwd=folder, check=True)
    return ["env", f"PYTHONPATH={folder}", sys.executable, "-P", "-m", "stream_dedup"]
