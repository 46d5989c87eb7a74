"""Which parts of the package may import which, and that nothing imports itself in a circle."""

import ast
import re
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "stream_dedup"

# Any part may import these, and they import no other.
LEAVES = {"_native", "errors", "version"}
CORE = {"sketch", "engine", "settings"}
ALLOWED = {leaf: set() for leaf in sorted(LEAVES - {"_native"})} | {
    "process": set(),
    "sketch": set(),
    "engine": {"sketch"},
    "settings": {"sketch", "engine"},
    "store": CORE,
    "formats": CORE,
    "monitor": CORE | {"formats"},
    "api": CORE | {"formats", "store", "files"},
    "files": CORE | {"formats", "store", "process"},
    "kafka": CORE | {"formats", "store", "files", "monitor", "process"},
    "analysis": CORE | {"formats", "store", "files"},
    "demo": CORE | {"monitor", "kafka", "process"},
    "cli": CORE | {"formats", "store", "monitor", "files", "kafka", "analysis", "demo", "process"},
    "__init__": CORE | {"store", "api"},
    "__main__": {"cli"},
}
# Any part may import these libraries. Each of the others has its homes.
COMMON = {"numpy", "msgspec", "xxhash"}
HOMES = {
    "rocksdict": {"store"},
    "google_crc32c": {"store"},
    "cachetools": {"formats"},
    "tornado": {"monitor"},
    "re2": {"sketch", "kafka"},
    "selectolax": {"sketch", "formats"},
    "feedparser": {"formats"},
    "dateutil": {"formats"},
    "prometheus_client": {"monitor", "demo"},
    "confluent_kafka": {"kafka", "demo", "formats"},  # the last for Schema Registry
    "aws_msk_iam_sasl_signer": {"kafka"},
    "botocore": {"kafka"},
    "google": {"formats"},  # Protobuf
    "fastavro": {"formats"},
    "backports": {"files"},
    "pyarrow": {"files"},
    "libipld": {"files"},
    "click": {"cli", "demo"},
    "rich": {"cli", "demo", "files"},
}


def name_of(file):
    return ".".join(file.relative_to(PACKAGE.parent).with_suffix("").parts)


FILES = {name_of(file).removesuffix(".__init__"): file for file in PACKAGE.rglob("*.py")}
MODULES = {*FILES, f"{PACKAGE.name}._native"}


def imports_of(file):
    """Every module that a file names, inside functions and under TYPE_CHECKING too."""
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{file} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in names)


IMPORTS = {module: set(imports_of(file)) for module, file in FILES.items()}


def part_of(module):
    return [*module.split("."), "__init__"][1]


def libraries_of(module):
    tops = {name.partition(".")[0] for name in IMPORTS[module]}
    return tops - sys.stdlib_module_names - {PACKAGE.name, "compression"}  # in Python from 3.14


def test_every_part_has_a_rule():
    assert set(map(part_of, FILES)) == ALLOWED.keys()


@pytest.mark.parametrize("part", ALLOWED)
def test_a_part_imports_only_what_lies_beneath_it(part):
    allowed = ALLOWED[part] | {part} | (set() if part in LEAVES else LEAVES)
    modules = [module for module in FILES if part_of(module) == part]
    found = {(module, name) for module in modules for name in IMPORTS[module] & MODULES}
    assert {(module, name) for module, name in found if part_of(name) not in allowed} == set()


def test_the_ways_of_spreading_come_in_through_the_layouts_alone():
    """A take-over also reads what an old group has left, however that was spread."""
    ways = f"{PACKAGE.name}.kafka.shards", f"{PACKAGE.name}.kafka.repartition"
    outside = (module for module in FILES if not module.startswith(ways))
    found = {(m, name) for m in outside for name in IMPORTS[m] if name.startswith(ways)}
    users = {module for module, name in found if not name.endswith(".leftovers")}
    assert users == {f"{PACKAGE.name}.kafka.layouts"}


def test_every_library_has_a_rule():
    assert set().union(*map(libraries_of, FILES)) == COMMON | HOMES.keys()


@pytest.mark.parametrize("library", HOMES)
def test_a_library_stays_in_its_parts(library):
    users = [module for module in FILES if library in libraries_of(module)]
    assert [module for module in users if part_of(module) not in HOMES[library]] == []


def test_the_command_line_starts_without_numpy_so_that_it_can_set_it_up():
    program = "import sys, stream_dedup.cli.main; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], cwd=PACKAGE.parent).returncode == 0


def c_includes():
    """A `.c` file and its header are one unit."""
    units = {}
    for file in (PACKAGE / "native").rglob("*.[ch]"):
        names = re.findall(r'#include "(.+)\.h"', file.read_text())
        unit, included = file.with_suffix(""), {(file.parent / name).resolve() for name in names}
        units.setdefault(unit, set()).update(included - {unit})
    return units


@pytest.mark.parametrize("graph", [ALLOWED, IMPORTS, c_includes()], ids=["parts", "modules", "C"])
def test_there_is_no_cycle(graph):
    assert any(needs & graph.keys() for needs in graph.values())
    TopologicalSorter(graph).prepare()  # raises CycleError, which names the cycle
