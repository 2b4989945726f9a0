"""What is decided before the engine builds anything."""

import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from cipherbench import home
from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.measure.containers import images, recipes
from cipherbench.measure.containers.recipes import ImageRecipes
from cipherbench.store import REFERENCE, Store, read_record, record_text
from cipherbench.variants import all_variants, find_variant

COMMANDS = [
    "reproduce gme --containers",
    "run hadd --variant cpu --params toy --containers",
    "compare cpu openfhe --params toy --containers",
    "images cpu",
]

NATIVE = ("cheddar", "phantom", "heongpu")


def tag(name):
    return ImageRecipes().variant(find_variant(name)).tag


@pytest.fixture
def helib(tmp_path, monkeypatch):
    (tmp_path / "helib/share").mkdir(parents=True)
    (tmp_path / "helib/share/helibConfig.cmake").touch()
    monkeypatch.setenv("CIPHERBENCH_HELIB_PREFIX", str(tmp_path / "helib"))
    return tmp_path / "helib"


def test_each_variant_has_its_own_image_from_a_stage_that_exists(helib):
    found = [
        ImageRecipes().variant(variant)
        for name, variant in all_variants().items()
        if name not in NATIVE
    ]
    assert len({recipe.repository for recipe in found}) == len(found)
    for recipe in [*found, ImageRecipes().workflow()]:
        text = recipe.dockerfile.read_text()
        assert f" AS {recipe.flags[0].removeprefix('--target=')}\n" in text
        assert [name for name in recipe.arguments if f"\nARG {name}" not in text] == []


def test_a_tag_follows_the_sources_and_nothing_else(tmp_path, monkeypatch):
    for name in ("containers", "src"):
        shutil.copytree(home.data() / name, tmp_path / name)
    shutil.copy(home.data() / ".dockerignore", tmp_path)
    monkeypatch.setattr(recipes, "home", SimpleNamespace(data=lambda: tmp_path))
    before = tag("cpu")
    for name in ("README.md", "src/__pycache__/a.pyc", "results/here/records/a.json"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("new")
    (tmp_path / "src/cipherbench/workflow/planning.py").touch()
    assert tag("cpu") == before
    (tmp_path / "src/cipherbench/workflow/planning.py").write_text("changed")
    assert tag("cpu") != before


def test_a_tag_follows_the_card_and_the_installation(monkeypatch, nvml, helib):
    nvml(cards=["9.0"])
    before = {name: tag(name) for name in ("cpu", "tuned", "helib")}
    nvml(cards=["8.6"])
    (helib / "libhelib.a").write_text("new")
    assert [name for name in before if tag(name) != before[name]] == ["tuned", "helib"]
    monkeypatch.setenv("CIPHERBENCH_CUDA_ARCHS", "90")
    assert tag("tuned") == before["tuned"]


@pytest.mark.parametrize(("driver", "cuda"), [("535.1", "12"), ("570.1", "12"), ("590.1", "13")])
def test_the_images_cuda_follows_the_driver(nvml, driver, cuda):
    nvml(driver=driver)
    found = [ImageRecipes().variant(find_variant(name)) for name in ("tuned", "boostcom", "lite")]
    assert {recipe.arguments["CUDA"] for recipe in found} == {cuda}
    assert len({recipe.shared.tag for recipe in found}) == 1


def test_an_image_that_this_machine_could_not_run_is_not_built(nvml, monkeypatch):
    nvml(driver="525.1")
    monkeypatch.setattr(recipes.platform, "machine", lambda: "aarch64")
    assert "from 535 on, and the driver is 525" in obstacle(find_variant("tuned"))
    assert "only for x86-64" in obstacle(find_variant("openfhe"))
    assert obstacle(find_variant("cpu")) == ""


def obstacle(variant):
    try:
        images.check(variant)
    except CannotMeasure as error:
        return str(error)
    return ""


def test_what_only_an_image_can_run_has_no_obstacle(monkeypatch, nvml):
    monkeypatch.setenv("CIPHERBENCH_OPENFHE_PYTHON", "/absent")
    nvml(cards=["9.0"])
    obstacles = {name: obstacle(variant) for name, variant in all_variants().items()}
    for name in ("helib", "cuhelib"):
        assert "set CIPHERBENCH_HELIB_PREFIX" in obstacles.pop(name)
    for name in NATIVE:
        assert "run it natively" in obstacles.pop(name)
    assert set(obstacles.values()) == {""}
    nvml(cards=["7.5"])
    assert "8.0 or more" in obstacle(find_variant("tuned"))
    nvml(cards=[])
    assert "needs an NVIDIA GPU" in obstacle(find_variant("tuned"))


@pytest.mark.parametrize(
    ("variant", "name", "value", "rule"),
    [
        ("helib", "HELIB_PREFIX", "/absent", "must be a folder"),
        ("helib", "HELIB_PREFIX", str(Path(__file__).parent), "with a helibConfig.cmake"),
        ("tuned", "CUDA_ARCHS", "hopper", "such as 90"),
        ("tuned", "CUDA_DRIVER", "12.2", "such as 535"),
        ("cpu", "BUILD_FLAGS", "'open", "no closing quotation"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, variant, name, value, rule):
    monkeypatch.setenv(f"CIPHERBENCH_{name}", value)
    with pytest.raises(BadInput, match=f"^CIPHERBENCH_{name} = {value}: .*{rule}"):
        tag(variant)


def test_a_huge_context_is_refused(helib):
    with (helib / "sparse").open("wb") as file:
        file.truncate(recipes.MAX_CONTEXT_BYTES + 1)
    with pytest.raises(BadInput, match="at most 2 GiB"):
        tag("helib")


def test_an_unknown_image_is_refused(cli):
    ran = cli("images cpu nope")
    assert ran.code == 2
    assert "image = nope: must be one of" in ran.err


@pytest.mark.parametrize(
    ("said", "fix"),
    [
        (None, "install it"),
        ("permission denied while trying to connect to the Docker daemon socket", "usermod"),
        ("Cannot connect to the Docker daemon. Is the docker daemon running?", "start it"),
    ],
)
def test_without_docker_nothing_is_measured_and_the_fix_is_given(cli, monkeypatch, said, fix):
    Path("bin").mkdir()
    monkeypatch.delenv("CIPHERBENCH_CONTAINER_ENGINE", raising=False)
    monkeypatch.setenv("PATH", str(Path("bin").absolute()))
    if said:
        Path("bin/docker").write_text(f"#!/bin/sh\necho '{said}' >&2\nexit 1\n")
        Path("bin/docker").chmod(0o755)
    for line in COMMANDS:
        ran = cli(line)
        assert (ran.code, ran.out, len(ran.err.splitlines())) == (4, "", 1)
        assert fix in ran.err
    assert os.listdir() == ["bin"]  # noqa: PTH208
    assert fix in " ".join(cli("doctor").out.split())


def test_the_image_field_changes_no_record_that_lacks_it():
    for path in Store(home.data(), REFERENCE).paths():
        line = next(line for line in path.read_text().splitlines() if '"provenance"' in line)
        assert line in record_text(read_record(path))
