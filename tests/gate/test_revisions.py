"""Another build of cipherbench as the base. Real times differ, so no test depends on one."""

import json
import shutil
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CELL = "--workload hmult --params toy --variant cpu"
OPERATIONS = "cipherbench/workloads/operations.py"
BACKEND = """
import shutil
from pathlib import Path

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    with open({log!r}, "a") as log:
        print(Path("marker").read_text(), config_settings["cmake.build-type"], file=log)
    return Path(shutil.copy({wheel!r}, wheel_directory)).name
"""


def edited(wheel, name, old, new):
    with zipfile.ZipFile(wheel) as source, zipfile.ZipFile("edited.whl", "w") as target:
        assert old.encode() in source.read(name)
        for member in source.namelist():
            content = source.read(member)
            changed = content.replace(old.encode(), new.encode(), 1) if member == name else content
            target.writestr(member, changed)
    return "edited.whl"


def test_a_wheel_runs_its_own_code(cli, repository, wheel):
    base = edited(wheel, OPERATIONS, "self._method), a, b)", "self._method), a, a)")
    ran = cli(f"gate {CELL} --pairs 3 --base {base}")
    assert ran.code == 3
    assert "base: wrong_result" in ran.out


def test_more_work_than_a_wheel_did_is_a_regression(cli, repository, wheel):
    base = edited(wheel, OPERATIONS, '"multiply", np.multiply', '"add", np.add')
    ran = cli(f"gate {CELL} --counts --base {base}")
    assert ran.code == 1
    assert "key_switches 0 to 1" in ran.out


def test_a_pool_against_the_same_wheel(cli, repository, wheel):
    assert cli(f"calibrate collect pool.json {CELL} --pairs 3 --base {wheel}").code == 0
    (pairs,) = json.loads(Path("pool.json").read_text())["pairs"].values()
    assert len(pairs) == 3


@pytest.fixture
def fork(repository, wheel, tmp_path):
    """These sources, after a commit whose build only copies a wheel and notes that it ran."""
    for name in ("src", "impls", "cmake"):
        shutil.copytree(ROOT / name, name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "CMakeLists.txt", ".")
    Path("backend.py").write_text(BACKEND.format(log=f"{tmp_path}/builds", wheel=str(wheel)))
    system = 'requires = []\nbuild-backend = "backend"\nbackend-path = ["."]'
    Path("pyproject.toml").write_text(f"[build-system]\n{system}\n")
    Path("marker").write_text("committed")
    repository.commit()
    Path("marker").write_text("edited")
    return repository


def test_a_commit_is_built_once_from_its_own_files(cli, fork):
    for _ in range(2):
        ran = cli(f"gate {CELL} --counts --base HEAD")
        assert (ran.code, "unchanged" in ran.out, "-dirty" in ran.out) == (0, True, True)
    assert Path("builds").read_text() == "committed Release\n"


def test_a_base_that_does_not_build_is_named_with_its_log(cli, fork):
    Path("backend.py").write_text("raise SystemExit('no compiler')")
    fork.commit()
    ran = cli(f"gate {CELL} --counts --base HEAD")
    assert ran.code == 4
    assert "no compiler" in Path(ran.err.split("its output is in ")[1].strip()).read_text()


def test_the_head_must_be_the_repository_at_hand(cli, fork):
    Path("impls/cpu/new.cpp").touch()
    ran = cli(f"gate {CELL} --counts --base HEAD")
    assert (ran.code, "was not built from the sources in" in ran.err) == (2, True)
