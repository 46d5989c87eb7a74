"""Picks a real broker: an address from the environment, else Docker, else Kafka's jars."""

import os
import shutil
import subprocess
import warnings
from contextlib import ExitStack, contextmanager, suppress

from tests.broker.jars import VERSION_VARIABLE, JarBroker, missing_tool

ADDRESS_VARIABLE = "KAFKA_TEST_BROKERS"
# Kafka 3.8. The next, 7.9.0, refuses the controller's listener on 0.0.0.0 that testcontainers sets.
IMAGE = "confluentinc/cp-kafka:7.8.1"


def has_docker():
    return bool(
        shutil.which("docker")
        and subprocess.run(["docker", "info"], capture_output=True).returncode == 0
    )


def why_no_broker():
    if os.environ.get(ADDRESS_VARIABLE) or not missing_tool():
        return None
    if os.environ.get(VERSION_VARIABLE):
        return f"no Kafka: {VERSION_VARIABLE} asks for the jars, and {missing_tool()}"
    if has_docker():
        return None
    return f"no Kafka: {ADDRESS_VARIABLE} is not set, Docker is not running, and {missing_tool()}"


@contextmanager
def any_broker():
    """Yields its address."""
    with ExitStack() as running:
        address = os.environ.get(ADDRESS_VARIABLE)
        if not address and not os.environ.get(VERSION_VARIABLE) and has_docker():
            address = start_container(running)
        yield address or running.enter_context(JarBroker()).address


def start_container(running):
    """Its address, or None if the jars must stand in."""
    kafka = None
    try:
        kafka = container()
        kafka.start()
        address = kafka.get_bootstrap_server()
    except Exception as error:  # Docker's and testcontainers' errors share no base
        with suppress(Exception):  # there may be nothing to stop
            kafka.stop()
        problem = f"{IMAGE} did not start in Docker ({type(error).__name__}: {error})"
        if missing_tool():
            raise RuntimeError(f"{problem}. Nor can Kafka's jars run: {missing_tool()}") from error
        warnings.warn(f"{problem}. Kafka's jars run in its place.", stacklevel=1)
        return None
    running.callback(kafka.stop)
    return address


def container():
    from testcontainers.community.kafka import KafkaContainer

    return (
        KafkaContainer(IMAGE)
        .with_kraft()
        .with_env("KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR", "1")
        .with_env("KAFKA_TRANSACTION_STATE_LOG_MIN_ISR", "1")
        .with_env("KAFKA_GROUP_MIN_SESSION_TIMEOUT_MS", "1000")
    )
