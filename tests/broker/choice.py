"""Picks a real broker: an address from the environment, else Docker, else Kafka's jars."""

import os
import shutil
import subprocess
from contextlib import contextmanager

from tests.broker.jars import JarBroker, missing_tool

ADDRESS_VARIABLE = "KAFKA_TEST_BROKERS"


def has_docker():
    return bool(
        shutil.which("docker")
        and subprocess.run(["docker", "info"], capture_output=True).returncode == 0
    )


def why_no_broker():
    if os.environ.get(ADDRESS_VARIABLE) or not missing_tool() or has_docker():
        return None
    return f"no Kafka: {ADDRESS_VARIABLE} is not set, Docker is not running, and {missing_tool()}"


@contextmanager
def any_broker():
    """Yields its address."""
    if address := os.environ.get(ADDRESS_VARIABLE):
        yield address
    elif has_docker():
        with container() as kafka:
            yield kafka.get_bootstrap_server()
    else:
        with JarBroker() as kafka:
            yield kafka.address


def container():
    from testcontainers.community.kafka import KafkaContainer

    return (
        KafkaContainer("confluentinc/cp-kafka:7.9.0")
        .with_kraft()
        .with_env("KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR", "1")
        .with_env("KAFKA_TRANSACTION_STATE_LOG_MIN_ISR", "1")
        .with_env("KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS", "1000")
    )
