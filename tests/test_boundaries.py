"""Which parts of the package may import which."""

import ast
import sys
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "stream_dedup"

SKETCH = {"numpy", "msgspec", "xxhash", "selectolax", "._native", ".errors", ".sketch"}
ALLOWED = {
    "sketch": SKETCH,
    "engine": SKETCH | {".engine"},
    "store": SKETCH | {".engine", ".settings", ".store", "rocksdict"},
}
HOMES = {
    "rocksdict": {"store"},
    "prometheus_client": {"monitor", "demo"},
    "confluent_kafka": {"kafka", "demo", "formats"},  # the last for Schema Registry
}


def imports_of(file):
    """Libraries by name and our own parts with a leading dot, those inside functions too."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            assert not getattr(node, "level", 0), f"{file} has a relative import"
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for top, *rest in ((prefix + alias.name).split(".") for alias in node.names):
                if top not in sys.stdlib_module_names:
                    yield f".{rest[0]}" if top == PACKAGE.name and rest else top


@pytest.mark.parametrize("part", ALLOWED)
def test_an_inner_part_imports_only_what_lies_beneath_it(part):
    found = {(file, name) for file in (PACKAGE / part).rglob("*.py") for name in imports_of(file)}
    assert found
    assert {(file, name) for file, name in found if name not in ALLOWED[part]} == set()


@pytest.mark.parametrize("library", HOMES)
def test_a_library_stays_in_its_part(library):
    users = [file for file in PACKAGE.rglob("*.py") if library in set(imports_of(file))]
    assert users
    assert {file.relative_to(PACKAGE).parts[0] for file in users} <= HOMES[library]
