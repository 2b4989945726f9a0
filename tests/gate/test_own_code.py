"""In a user's repository the base runs its own code, wherever in the repository that lies."""

import shutil
from pathlib import Path

import pytest

GATE = "gate --base HEAD --seed 1 --pairs 3"
CUBIC = Path(__file__).parents[2] / "examples/cubic.py"
CUBE = "evaluator.multiply(evaluator.multiply(a, a), a)"


def scale_times_by_a_library(repository):
    """The variant multiplies its times by `speed.FACTOR`."""
    script = repository.folder / "mock.py"
    text = script.read_text().replace("import numpy as np", "import numpy as np, speed")
    script.write_text(text.replace("* 1e-3 *", "* speed.FACTOR * 1e-3 *"))


@pytest.mark.parametrize("module", ["speed.py", "speed/__init__.py"])
@pytest.mark.parametrize("is_submodule", [False, True])
def test_a_slower_library_is_a_regression(
    cli, repository, monkeypatch, tmp_path_factory, module, is_submodule
):
    library = tmp_path_factory.mktemp("library") if is_submodule else Path("lib")
    (library / module).parent.mkdir(parents=True, exist_ok=True)
    (library / module).write_text("FACTOR = 1")
    if is_submodule:
        for words in ("init", "add --all", "commit --message=first"):
            repository.git("-C", library, *words.split())
        repository.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    monkeypatch.setenv("PYTHONPATH", str(Path("lib").resolve()))
    scale_times_by_a_library(repository)
    repository.commit()
    assert cli(GATE).code == 0
    Path("lib", module).write_text("FACTOR = 1.5")
    assert cli(GATE).code == 1


@pytest.fixture
def workload(repository):
    Path("plugins/cubic").mkdir()
    repository.declare({"workload": "cubic", "variant": "cpu", "options": {"threads": 1}})
    path = Path(shutil.copy(CUBIC, "plugins/cubic/workload.py"))
    repository.commit()
    assert CUBE in path.read_text()
    return path


def test_more_work_in_a_users_workload_is_a_regression(cli, workload):
    assert cli("gate --base HEAD --counts").code == 0
    workload.write_text(workload.read_text().replace(CUBE, f"[{CUBE} for _ in range(3)][0]"))
    ran = cli("gate --base HEAD --counts")
    assert (ran.code, "key_switches 2 to 6" in ran.out) == (1, True)


def test_the_base_runs_its_own_workload_and_is_excused_if_the_task_has_changed(cli, workload):
    text = workload.read_text().replace("[3, 1]", "[2, 1]").replace("3 * a", "2 * a")
    workload.write_text(text)
    ran = cli(GATE, "--junit", "gate.xml")
    assert ran.code == 4
    assert "version of the workload does not give the head's answer" in Path("gate.xml").read_text()


def test_built_in_workloads_have_no_counts_to_compare_with_the_base(cli, repository):
    repository.commit()
    ran = cli("gate --base HEAD --counts --junit gate.xml")
    assert (ran.code, "drop --base" in Path("gate.xml").read_text()) == (4, True)
