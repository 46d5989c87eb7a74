import os
import re
import shlex
from pathlib import Path

import pytest
import yaml

from stream_dedup.demo.__main__ import command as feed_command
from tests.broker.jars import fetch_jars, missing_tool
from tests.deploy.helpers import (
    DOCKERFILE,
    PROMETHEUS,
    ROOT,
    call,
    compose_services,
    parse_run,
)


@pytest.fixture
def services():
    return compose_services()


def mounted(service, path):
    """The file of this repository that a container sees at `path`."""
    [volume] = [each for each in service["volumes"] if Path(path).is_relative_to(each["target"])]
    return Path(volume["source"], Path(path).relative_to(volume["target"]))


def test_images_are_pinned_and_each_port_is_on_loopback_with_a_health_check(services):
    images = [service["image"] for service in services.values() if "build" not in service]
    for image in images + re.findall(r"^FROM (\S+)", DOCKERFILE, re.MULTILINE):
        assert re.search(r":v?\d+\.\d+\.\d+", image)
    serving = {name: service for name, service in services.items() if "ports" in service}
    assert serving.keys() == {"kafka", "processor", "prometheus", "grafana"}
    for service in serving.values():
        [port] = service["ports"]
        assert port["host_ip"] == "127.0.0.1"
        assert service["healthcheck"]["test"]


def test_kafka_alone_serves_the_address_that_make_broker_does(services):
    kafka = services["kafka"]
    assert "depends_on" not in kafka
    assert (kafka["ports"][0]["published"], kafka["ports"][0]["target"]) == ("9092", 9092)
    assert "HOST://127.0.0.1:9092" in kafka["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    assert "HOST://:9092" in kafka["environment"]["KAFKA_LISTENERS"]


def test_the_kafka_images_own_launcher_accepts_the_variables(services, tmp_path):
    if missing_tool():
        pytest.skip(missing_tool())
    kafka, jars = services["kafka"], fetch_jars()
    assert (jars / f"kafka_2.13-{kafka['image'].partition(':')[2]}.jar").exists()
    assert kafka["environment"]["KAFKA_LOG_DIRS"] == kafka["volumes"][0]["target"]
    folders = []
    for name in ("default", "mounted", "final"):
        (tmp_path / name).mkdir()
        folders += [f"--{name}-configs-dir", tmp_path / name]
    for name in ("log4j2.yaml", "tools-log4j2.yaml"):
        (tmp_path / "default" / name).write_text("Configuration: {Loggers: {Logger: []}}")
    local = {"KAFKA_LOG_DIRS": str(tmp_path / "data"), "PATH": os.environ["PATH"]}
    variables = {k: v.replace("kafka:", "127.0.0.1:") for k, v in kafka["environment"].items()}

    launcher = ["-cp", f"{jars}/*", "kafka.docker.KafkaDockerWrapper", "setup"]
    call("java", *launcher, *folders, env=variables | local)

    assert variables["CLUSTER_ID"] in (tmp_path / "data/meta.properties").read_text()


def test_the_processors_settings_parse_and_fit_its_container(services):
    processor = services["processor"]
    job, monitoring, _ = parse_run(processor["command"], processor.get("environment", {}))
    listeners = services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"].split(",")
    assert f"INTERNAL://{job.kafka.brokers}" in listeners
    assert job.output.state_dir == processor["volumes"][0]["target"]
    assert f"--owner 10001 --group 10001 {job.output.state_dir}\n" in DOCKERFILE
    assert int(processor["mem_limit"]) == job.config.memory_bytes * 1.25
    port = processor["ports"][0]["target"]
    assert monitoring.http == f"0.0.0.0:{port}"
    assert PROMETHEUS["scrape_configs"][0]["static_configs"] == [{"targets": [f"processor:{port}"]}]


def test_the_feed_and_the_processor_use_the_topics_that_are_created(services):
    job, _, _ = parse_run(services["processor"]["command"], {})
    feed = feed_command.make_context("feed", list(services["feed"]["command"])).params
    assert (feed["brokers"], (feed["topic"],)) == (job.kafka.brokers, job.kafka.input_topic)

    *shell, script = services["topics"]["command"]
    script = script.replace("$$", "$").replace("/opt/kafka/bin/kafka-topics.sh", "echo")
    created = re.findall(r"--bootstrap-server (\S+) .* --topic (\S+)", call(*shell, script))
    assert created == [(feed["brokers"], name) for name in (feed["topic"], job.kafka.output_topic)]


def test_prometheus_and_grafana_find_their_files_and_each_other(services):
    prometheus, grafana = services["prometheus"], services["grafana"]

    def provisioned(kind):
        [file] = mounted(grafana, f"/etc/grafana/provisioning/{kind}").iterdir()
        return yaml.safe_load(file.read_text())

    assert mounted(prometheus, "/etc/prometheus/prometheus.yml").is_file()
    [source] = provisioned("datasources")["datasources"]
    assert source["url"] == f"http://prometheus:{prometheus['ports'][0]['target']}"
    assert source["jsonData"]["timeInterval"] == PROMETHEUS["global"]["scrape_interval"]
    [provider] = provisioned("dashboards")["providers"]
    home = mounted(grafana, grafana["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"])
    assert list(mounted(grafana, provider["options"]["path"]).iterdir()) == [home]


def test_what_the_dockerfile_copies_exists_and_is_let_into_its_context():
    lines = re.findall(r"^COPY (?!--from)(.*)", DOCKERFILE, re.MULTILINE)
    copied = {source for line in lines for source in shlex.split(line)[:-1]}
    allowed = re.findall(r"^!(.*)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)
    assert copied == set(allowed)
    assert all((ROOT / source).exists() for source in copied)
