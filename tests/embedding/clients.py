"""The environments of `make clients`, each with another version of the Kafka client."""

import sys
from pathlib import Path

import pytest


def python_with(client):
    python = Path(sys.prefix) / "clients" / client / "bin" / "python"
    if not python.exists():
        pytest.skip(f"there is no {python}; `make clients` sets it up")
    return python
