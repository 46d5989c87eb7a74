"""Debian's Python for arm64 under qemu, with this tree and its C core cross-compiled."""

import shutil
import sys
import tomllib

from tests.packaging.tools import BUILD, ROOT, debian_mirror, need, run

FOLDER = BUILD / "arm"
SYSTEM, LIBRARIES, SOURCE = FOLDER / "system", FOLDER / "libraries", FOLDER / "source"


def arm_python():
    """Returns its command line. It must not start in the checkout, which has the x86 core."""
    qemu = need("qemu-aarch64-static", "Debian's qemu-user-static")
    compiler = need("aarch64-linux-gnu-gcc", "Debian's gcc-aarch64-linux-gnu libc6-dev-arm64-cross")
    if not SYSTEM.exists():
        unpack_python()
    python = (SYSTEM / "usr/bin/python3").resolve()
    line = ["env", f"PYTHONPATH={SOURCE}:{LIBRARIES}:{ROOT}", qemu, "-L", SYSTEM, python, "-s"]
    install_wheels(python.name.removeprefix("python"))

    shutil.rmtree(SOURCE, ignore_errors=True)
    built = shutil.ignore_patterns("*.so", "__pycache__")
    shutil.copytree(ROOT / "stream_dedup", SOURCE / "stream_dedup", ignore=built)
    for name in ("LICENSE", "README.md", "pyproject.toml", "setup.py"):
        shutil.copy(ROOT / name, SOURCE)
    # setup.py is emulated, so it gives the flags that it would on Arm. The compiler is not.
    variables = f"CC={compiler}", f"CPPFLAGS=-idirafter {SYSTEM}/usr/include"
    run("env", *variables, *line, "setup.py", "build_ext", "--inplace", cwd=SOURCE)
    return line


def unpack_python():
    """apt gets lists and a cache of its own, so this needs no root and changes nothing outside."""
    scratch = FOLDER / "apt"
    shutil.rmtree(scratch, ignore_errors=True)
    for name in ("lists/partial", "archives/partial"):
        (scratch / name).mkdir(parents=True)
    (scratch / "status").touch()
    (scratch / "sources.list").write_text("deb {} {} main\n".format(*debian_mirror()))
    options = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::Cache": scratch,
        "Dir::Etc::SourceList": scratch / "sources.list",
        "Dir::Etc::SourceParts": "-",
        "Dir::State": scratch,
        "Dir::State::status": scratch / "status",
    }
    apt = ["apt-get", "--yes", *(f"--option={name}={value}" for name, value in options.items())]
    run(*apt, "update")
    packages = "python3", "libpython3-dev", "libstdc++6"
    run(*apt, "install", "--download-only", "--no-install-recommends", *packages)
    for package in scratch.glob("archives/*.deb"):
        run("dpkg-deb", "--extract", package, scratch / "system")
    if not (scratch / "system/lib").exists():  # from Debian 13 on
        (scratch / "system/lib").symlink_to("usr/lib")
    (scratch / "system").rename(SYSTEM)
    shutil.rmtree(scratch)


def install_wheels(version):
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    constraints, stamp = ROOT / "constraints.txt", LIBRARIES / ".has"
    described = f"{version} {wanted} {constraints.read_text()}"
    if stamp.exists() and stamp.read_text() == described:
        return
    shutil.rmtree(LIBRARIES, ignore_errors=True)
    options = [f"--platform=manylinux_2_{glibc}_aarch64" for glibc in range(17, 37)]
    options += ["--platform=manylinux2014_aarch64", f"--python-version={version}"]
    options += ["--only-binary=:all:", f"--target={LIBRARIES}", f"--constraint={constraints}"]
    run(sys.executable, "-m", "pip", "install", *options, *wanted, "setuptools")
    stamp.write_text(described)
