"""The package's imports point one way: down the list of layers in docs/architecture.md."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "src/cipherbench"
LAYERS = [
    "__main__",
    "cli",
    "__init__",
    "workflow",
    "report gate conformance",
    "exhibits",
    "claims",
    "measure",
    "records store",
    "workloads lite gme circuits fhe parameters data helib cuhelib",
    "variants",
    "host",
    "arguments errors files home latex tables",
    "_cuhelib _engine _gme _helib _lite",
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer.split()}


def imported(source):
    """The entries at the top of the package that a module's text imports."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "relative imports would escape this test"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        for package, *rest in (name.split(".") for name in names):
            if package == "cipherbench":
                yield rest[0] if rest and rest[0] in DEPTH else "__init__"


@pytest.fixture(scope="module")
def imports():
    found = {}
    for path in PACKAGE.rglob("*.py*"):
        if path.suffix != ".pyc":
            entry = Path(path.relative_to(PACKAGE).parts[0]).stem
            found.setdefault(entry, set()).update(set(imported(path.read_text())) - {entry})
    return found


def test_every_form_of_import_is_seen():
    source = "import cipherbench\nfrom cipherbench import store\nif 0: import cipherbench.cli.x"
    assert set(imported(source)) == {"__init__", "store", "cli"}


def test_every_entry_has_a_layer(imports):
    assert imports.keys() == DEPTH.keys()


def test_no_import_points_up_or_round_a_cycle(imports):
    upward = [(a, b) for a, others in imports.items() for b in others if DEPTH[b] < DEPTH[a]]
    assert upward == []
    TopologicalSorter(imports).prepare()


def test_impls_lists_only_variants_beside_the_engine_and_what_they_share():
    folders = (PACKAGE.parents[1] / "impls").iterdir()
    assert {f.name for f in folders if not (f / "variant.yaml").exists()} == {"engine", "shared"}


def test_only_a_job_knows_its_kind():
    kinds = ("LiteJob", "LITE_WORKLOADS")
    above = ("cli", "workflow", "report", "gate", "conformance", "exhibits", "measure")
    paths = (path for name in above for path in (PACKAGE / name).rglob("*.py"))
    asking = {path.parent for path in paths if any(kind in path.read_text() for kind in kinds)}
    assert asking == {PACKAGE / "measure/job"}
