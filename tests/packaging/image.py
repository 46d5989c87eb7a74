"""`make check-image`: deploy/Dockerfile is built by buildah, and the image tags a topic.

No image registry is asked. Debian with its own Python stands in for the Dockerfile's base.
"""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest

from tests.broker.choice import why_no_broker
from tests.deploy.helpers import DOCKERFILE
from tests.kafka.harness import feed, tagged_by_file, verdict_of, wait_until
from tests.packaging.tools import BUILD, ROOT, debian_mirror, from_conda_forge, need, run

[BASE] = set(re.findall(r"^FROM (\S+)", DOCKERFILE, re.MULTILINE))
USER, STATE = 10001, "/var/lib/stream-dedup"
CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"
# Python's headers are unpacked apart, or apt would add the C library's, which the real base lacks.
PYTHON = "python3-venv,python-is-python3,ca-certificates"
# These work inside a container too. buildah's own limits may be above the hard ones there.
ISOLATION = "--isolation=chroot"
LIMITS = "--ulimit=nofile=1024:1024", "--ulimit=nproc=4096:4096"


def stand_in():
    """A root directory, which is kept for the next run."""
    root = BUILD / "image-base"
    if not root.exists():
        debootstrap, (mirror, _) = need("debootstrap", "Debian's debootstrap"), debian_mirror()
        release, unfinished = BASE.rpartition("-")[2], root.with_suffix(".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        run(debootstrap, "--variant=minbase", f"--include={PYTHON}", release, unfinished, mirror)
        shutil.copy(CERTIFICATES, f"{unfinished}{CERTIFICATES}")  # a mirror may need them
        (unfinished / "etc/apt/apt.conf.d/50host").write_text(run("apt-config", "dump", "Acquire"))
        headers = "apt-get download libpython3.*-dev && for d in *.deb; do dpkg -x $d /; done"
        clean = "rm *.deb && apt-get clean"
        run("chroot", unfinished, "sh", "-c", f"cd /tmp && apt-get update && {headers} && {clean}")
        unfinished.rename(root)
    return root


@pytest.fixture(scope="module")
def buildah():
    """Its command line. Its storage is its own, and has the image stream-dedup."""
    if reason := "buildah and debootstrap need root here" if os.geteuid() else why_no_broker():
        pytest.exit(reason, 1)
    program, store = from_conda_forge("buildah", "buildah=1.43.0") / "buildah", BUILD / "images"
    need("/usr/lib/podman/netavark", "Debian's netavark, without which buildah does not start")
    line = ["env", "--unset=XDG_CONFIG_HOME", f"HOME={store}", program, "--storage-driver=vfs"]
    line += [f"--root={store}/root", f"--runroot={store}/run"]
    root = stand_in()
    try:
        # buildah does not look for its policy where conda-forge puts it.
        settings = store / ".config/containers"
        settings.mkdir(parents=True, exist_ok=True)
        shutil.copy(program.parents[1] / "etc/containers/policy.json", settings)
        base = run(*line, "from", "scratch").strip()
        run(*line, "add", base, root, "/")
        variables = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "PIP_CERT": CERTIFICATES}
        if index := os.environ.get("PIP_INDEX_URL"):
            variables["PIP_INDEX_URL"] = index
        run(*line, "config", *(f"--env={name}={value}" for name, value in variables.items()), base)
        run(*line, "commit", "--rm", base, BASE)
        options = "--pull=never", ISOLATION, *LIMITS, "--tag=stream-dedup"
        run(*line, "build", *options, "--file=deploy/Dockerfile", ".", cwd=ROOT)
        yield line
    finally:
        shutil.rmtree(store, ignore_errors=True)


class Container:
    def __init__(self, buildah):
        name = run(*buildah, "from", "--pull=never", *LIMITS, "stream-dedup").strip()
        self.root = Path(run(*buildah, "mount", name).strip())
        self.exec = [*buildah, "run", ISOLATION, name, "--"]
        # `buildah run` takes the image's user and variables, but not its entry point.
        config = json.loads(run(*buildah, "inspect", name))["OCIv1"]["config"]
        self.entry_point = [*self.exec, *config["Entrypoint"]]
        self.default_arguments = config["Cmd"]


@pytest.fixture(scope="module")
def container(buildah):
    return Container(buildah)


@pytest.fixture
def start(container, pipeline, request):
    def start_worker(*options):
        worker = pipeline.start(*options, state=STATE, command=container.entry_point)
        # The pipeline would end buildah with KILL, which leaves the container running.
        request.addfinalizer(worker.process.wait)
        request.addfinalizer(worker.process.terminate)
        return worker

    return start_worker


def innermost(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    children = [child for each in lists for child in each.read_text().split()]
    return innermost(int(children[0])) if children else pid


def test_with_no_arguments_it_prints_its_help(container):
    assert "Usage: stream-dedup" in run(*container.entry_point, *container.default_arguments)


def test_it_has_its_extras_and_no_compiler(container):
    modules = "libipld, pyarrow.parquet, fastavro, google.protobuf, confluent_kafka.schema_registry"
    run(*container.exec, "python", "-c", f"import {modules}")
    assert not (container.root / "usr/bin/gcc").exists()


def test_it_tags_a_topic_as_its_own_user_and_goes_on_after_a_stop(container, pipeline, start):
    run(*container.exec, "true")  # which leaves buildah's own mount points
    posts, before = feed(2000), set(container.root.rglob("*"))
    pipeline.create().send(posts[:1000])
    worker = start()
    worker.wait_for("messages_total", 1000)
    wait_until(lambda: worker.probe("/readyz")[0] == 200, "readiness")
    os.kill(innermost(worker.process.pid), signal.SIGTERM)  # buildah would pass it on as KILL
    worker.finish()

    pipeline.send(posts[1000:])
    start("--exit-at-end").finish()
    assert [verdict_of(message) for message in pipeline.read()] == tagged_by_file(posts)

    written = set(container.root.rglob("*")) - before
    assert {(path.lstat().st_uid, path.lstat().st_gid) for path in written} == {(USER, USER)}
    assert all(path.is_relative_to(f"{container.root}{STATE}") for path in written)
