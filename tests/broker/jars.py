"""Runs a node of Apache Kafka from its own jars, which Maven fetches once."""

import base64
import hashlib
import os
import shutil
import subprocess
import tempfile
import time
import uuid
from pathlib import Path

from tests.broker.ports import free_port

POM = Path(__file__).with_name("pom.xml")
COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
VERSION_VARIABLE = "KAFKA_TEST_VERSION"
DEFAULT_VERSION = "4.2.0"
# The tests ask too little of a broker to earn back the work of Java's optimising compiler.
FOR_TESTS = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms256m"]
FOR_LOAD = ["-XX:+UseParallelGC"]


def chosen_version():
    return os.environ.get(VERSION_VARIABLE) or DEFAULT_VERSION


def missing_tool():
    """Why the jars cannot run here, or None."""
    needed = ["java"] if jar_folder(chosen_version()).exists() else ["java", "mvn"]
    return next((f"{tool} is not installed" for tool in needed if not shutil.which(tool)), None)


def jar_folder(version, pom=POM):
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    digest = hashlib.sha256(pom.read_bytes()).hexdigest()[:12]
    return cache / "stream-dedup" / f"kafka-{version}-{digest}"


def fetch_jars(version=DEFAULT_VERSION, pom=POM):
    folder = jar_folder(version, pom)
    if folder.exists():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        unfinished = Path(scratch, "jars")
        command = ["mvn", "--quiet", "--batch-mode", "-f", pom, COPY, f"-Dkafka.version={version}"]
        options = ["-DincludeScope=runtime", f"-DoutputDirectory={unfinished}"]
        if subprocess.run([*command, *options]).returncode:
            raise RuntimeError(f"Maven could not fetch the jars of Kafka {version}")
        try:
            unfinished.rename(folder)
        except OSError:
            if not folder.exists():  # else another process of the tests was quicker
                raise
    return folder


class Quorum:
    """What the nodes of one cluster must know of each other."""

    def __init__(self, nodes):
        self.cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self.ports = {node + 1: free_port() for node in range(nodes)}
        self.voters = ",".join(f"{node}@127.0.0.1:{port}" for node, port in self.ports.items())


def _listeners(ports):
    return ",".join(f"{name}://127.0.0.1:{port}" for name, port in ports.items())


class JarBroker:
    """`listeners` maps more listeners' names to their protocols; see `ports` for where they are.

    `advertised` has other ports to tell of for some, and `plugins` Java sources to compile for it.
    """

    def __init__(
        self,
        port=None,
        *,
        listeners=None,
        advertised=None,
        plugins=(),
        properties=None,
        quorum=None,
        node=1,
    ):
        self._quorum = quorum or Quorum(1)
        self._plugins = plugins
        self._folder = tempfile.TemporaryDirectory(prefix="kafka-")
        self._process = None
        self.log = Path(self._folder.name, "broker.log")
        protocols = {"PLAINTEXT": "PLAINTEXT", "CONTROLLER": "PLAINTEXT", **(listeners or {})}
        self.ports = {name: free_port() for name in protocols}
        self.ports["PLAINTEXT"] = port or self.ports["PLAINTEXT"]
        self.ports["CONTROLLER"] = self._quorum.ports[node]
        self.address = f"127.0.0.1:{self.ports['PLAINTEXT']}"
        told = {n: at for n, at in self.ports.items() if n != "CONTROLLER"} | (advertised or {})
        settings = {
            "process.roles": "broker,controller",
            "node.id": node,
            "controller.quorum.voters": self._quorum.voters,
            "controller.listener.names": "CONTROLLER",
            "listeners": _listeners(self.ports),
            "advertised.listeners": _listeners(told),
            "listener.security.protocol.map": ",".join(map(":".join, protocols.items())),
            "log.dirs": Path(self._folder.name, "data"),
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            **(properties or {}),
        }
        self._settings = Path(self._folder.name, "server.properties")
        self._settings.write_text("".join(f"{key}={value}\n" for key, value in settings.items()))

    def __enter__(self):
        # A Java runtime of Debian's has the compiler's module, but no `javac`.
        compiling = ["com.sun.tools.javac.Main", "-proc:none", "-d", self._folder.name]
        if self._plugins and self._java(*compiling, *self._plugins).wait():
            raise RuntimeError(f"the plugins did not compile:\n{self.log.read_text()}")
        formatting = ["format", f"--cluster-id={self._quorum.cluster_id}", "-c", self._settings]
        if self._java("kafka.tools.StorageTool", *formatting).wait():
            raise RuntimeError(f"Kafka could not format its storage:\n{self.log.read_text()}")
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()
        self._folder.cleanup()

    def start(self):
        self.log.write_text("")
        self._process = self._java("kafka.Kafka", self._settings)
        deadline = time.monotonic() + 120
        while "Kafka Server started" not in self.log.read_text():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Kafka did not start:\n{self.log.read_text()[-3000:]}")
            time.sleep(0.1)

    def kill(self):
        self._process.kill()
        self._process.wait()

    def wait(self):
        self._process.wait()

    def _java(self, *arguments):
        quiet = "-Dorg.slf4j.simpleLogger."
        levels = [f"{quiet}defaultLogLevel=warn", f"{quiet}log.kafka.server.KafkaRaftServer=info"]
        jars = fetch_jars(chosen_version())
        tuning = FOR_TESTS if "PYTEST_VERSION" in os.environ else FOR_LOAD
        command = ["java", "-Xmx1g", *tuning, *levels, "-cp", f"{jars}/*:{self._folder.name}"]
        with self.log.open("a") as log:
            return subprocess.Popen([*command, *arguments], stdout=log, stderr=log)
