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


def test_the_base_keeps_generated_files_and_modules_that_the_head_has_renamed(
    cli, repository, monkeypatch
):
    Path("lib/speed").mkdir(parents=True)
    Path("lib/speed/__init__.py").write_text("from . import built\nfrom old import FACTOR")
    Path("lib/speed/built.py").touch()
    Path("lib/old.py").write_text("FACTOR = 1")
    Path(".gitignore").write_text("built.py")
    monkeypatch.setenv("PYTHONPATH", str(Path("lib").resolve()))
    scale_times_by_a_library(repository)
    repository.commit()
    Path("lib/old.py").rename("lib/new.py").write_text("FACTOR = 1.5")
    Path("lib/speed/__init__.py").write_text("from new import FACTOR")
    assert cli(GATE).code == 1


def test_a_submodule_without_the_bases_commit_is_named(cli, repository):
    Path("lib").mkdir()
    for words in ("init", "commit --allow-empty --message=first"):
        repository.git("-C", "lib", *words.split())
    repository.commit()
    shutil.rmtree("lib/.git")
    repository.git("-C", "lib", "init")
    ran = cli(GATE)
    assert (ran.code, "the submodule lib lacks the base's commit" in ran.err) == (4, True)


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


def test_more_work_in_a_library_that_a_workload_imports_is_a_regression(
    cli, repository, workload, monkeypatch
):
    Path("lib").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(Path("lib").resolve()))
    monkeypatch.syspath_prepend("lib")
    Path("lib/repeats.py").write_text("COUNT = 1")
    repeated = f"[{CUBE} for _ in range(__import__('repeats').COUNT)][0]"
    workload.write_text(workload.read_text().replace(CUBE, repeated))
    repository.commit()
    Path("lib/repeats.py").write_text("COUNT = 3")
    ran = cli("gate --base HEAD --counts")
    assert (ran.code, "key_switches 2 to 6" in ran.out) == (1, True)


def test_the_base_runs_its_own_workload_and_is_excused_if_the_task_has_changed(
    cli, repository, workload
):
    text = workload.read_text().replace("[3, 1]", "[K, 1]").replace("3 * a", "K * a")
    workload.write_text(text.replace("class Cubic", "from constants import K\nclass Cubic"))
    workload.with_name("constants.py").write_text("K = 3")
    repository.commit()
    workload.with_name("constants.py").write_text("K = 2")
    ran = cli(GATE, "--junit", "gate.xml")
    assert ran.code == 4
    assert "version of the workload does not give the head's answer" in Path("gate.xml").read_text()


def test_built_in_workloads_have_no_counts_to_compare_with_the_base(cli, repository):
    repository.commit()
    ran = cli("gate --base HEAD --counts --junit gate.xml")
    assert (ran.code, "drop --base" in Path("gate.xml").read_text()) == (4, True)
