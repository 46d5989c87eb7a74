"""Finds or fetches the programs of `make check-image`, `check-chart` and `check-arm`."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build"


def run(*command, **options):
    """Returns its output."""
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    return done.stdout


def need(program, source):
    """These checks run only when asked for, so a skip would pass for a success."""
    return shutil.which(program) or pytest.exit(f"{program} is missing: install {source}", 1)


def from_conda_forge(name, *packages):
    """Returns the folder of their programs."""
    prefix = BUILD / name
    stamp = prefix / ".has"
    if not stamp.exists() or stamp.read_text().split() != list(packages):
        micromamba = need("micromamba", "it to fetch " + ", ".join(packages))
        shutil.rmtree(prefix, ignore_errors=True)
        channel = "--override-channels", "--channel=conda-forge"
        run(micromamba, "create", "--yes", "--quiet", "--prefix", prefix, *channel, *packages)
        stamp.write_text(" ".join(packages))
    return prefix / "bin"


def debian_mirror():
    """The address and the release that this machine's apt uses."""
    apt = need("apt-get", "Debian, which this check takes its packages from")
    listed = run(apt, "indextargets", "--format", "$(REPO_URI) $(CODENAME)", "Label: Debian")
    for address, release in map(str.split, listed.splitlines()):
        if "-" not in release:  # not its updates
            return address, release
    pytest.exit("apt knows no mirror of Debian: run apt-get update", 1)
