"""Which broker is started. Docker and Java are stood in for, so none is."""

from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from tests.broker import choice, jars


class Container:
    failure, is_running = None, False

    def start(self):
        self.is_running = True
        if self.failure:
            raise self.failure

    def stop(self):
        self.is_running = False

    def get_bootstrap_server(self):
        return "container"


@pytest.fixture
def container(monkeypatch):
    made = Container()
    monkeypatch.delenv(choice.ADDRESS_VARIABLE, raising=False)
    monkeypatch.delenv(jars.VERSION_VARIABLE, raising=False)
    monkeypatch.setattr(choice, "has_docker", lambda: True)
    monkeypatch.setattr(choice, "missing_tool", lambda: None)
    monkeypatch.setattr(choice, "container", lambda: made)
    monkeypatch.setattr(
        choice, "JarBroker", lambda: nullcontext(SimpleNamespace(address=jars.chosen_version()))
    )
    return made


def test_a_container_that_starts_is_used_and_then_stopped(container):
    with choice.any_broker() as address:
        assert (address, container.is_running) == ("container", True)
    assert not container.is_running


def test_a_container_that_does_not_start_is_removed_and_the_jars_stand_in(container):
    container.failure = TimeoutError("no sign of life")
    with pytest.warns(match="no sign of life.*jars run"), choice.any_broker() as address:
        assert (address, container.is_running) == (jars.DEFAULT_VERSION, False)


def test_when_neither_can_run_the_error_gives_both_causes(container, monkeypatch):
    container.failure = TimeoutError("no sign of life")
    monkeypatch.setattr(choice, "missing_tool", lambda: "java is not installed")
    with pytest.raises(RuntimeError, match=r"no sign of life.*java is not"), choice.any_broker():
        pass


def test_a_named_version_runs_from_its_own_jars_even_beside_docker(container, monkeypatch):
    monkeypatch.setenv(jars.VERSION_VARIABLE, "3.5.2")
    with choice.any_broker() as address:
        assert (address, container.is_running) == ("3.5.2", False)
    assert jars.jar_folder("3.5.2") != jars.jar_folder(jars.DEFAULT_VERSION)
