"""The Kafka client's quick tests, on the oldest confluent-kafka that the package allows."""

import os
import subprocess
import tomllib
from pathlib import Path

from tests.broker.choice import ADDRESS_VARIABLE
from tests.embedding.clients import python_with

ROOT = Path(__file__).parents[2]
# By what each asks of the client. pytest fails on a name that it cannot find.
QUICK = [
    # Schema Registry
    "formats/test_registry.py",
    "formats/test_fetch_schemas.py",
    "formats/test_protobuf.py",
    "formats/test_schema_headers.py",
    "formats/test_avro_unions.py",
    "formats/test_registry_logins.py::test_a_static_token_is_sent_and_a_wrong_one_is_not_shown",
    # Admin calls
    "monitor/test_check.py::test_a_sound_setup_passes_and_nothing_is_created",
    "monitor/test_check.py::test_a_broker_without_admin_calls_still_has_its_topics_checked",
    # Keys, headers, timestamps and transactions
    "kafka/test_output.py::test_a_record_passes_through_byte_for_byte_with_its_verdict_in_headers",
    "kafka/test_output.py::test_plain_text_is_named_by_its_position_and_tombstones_are_unique",
    "kafka/test_dead_letters.py::test_an_undecodable_record_keeps_its_bytes_and_gains_the_cause",
    "kafka/test_restore.py::test_a_tombstone_forgets_its_message_even_after_a_restore",
    # What older versions get wrong
    "kafka/test_restore.py::test_an_input_recreated_under_a_running_worker_loses_nothing",
]


def test_the_pinned_client_is_the_floor_in_pyproject():
    program = "from importlib.metadata import version; print(version('confluent-kafka'))"
    installed = subprocess.check_output([python_with("oldest"), "-c", program], text=True).strip()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert f"confluent-kafka>={installed}" in project["dependencies"]


def test_the_quick_tests_pass_on_it(brokers, tmp_path):
    command = [python_with("oldest"), "-m", "pytest", "-p", "no:cacheprovider"]
    command += ["-k", "not python_loop"]  # which is for later clients
    command += ["--basetemp", tmp_path, *(f"tests/{each}" for each in QUICK)]
    subprocess.run(command, cwd=ROOT, env=os.environ | {ADDRESS_VARIABLE: brokers}, check=True)
