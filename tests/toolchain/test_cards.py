"""What a run makes of a card and its driver, against a mock NVML."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from cipherbench import home
from cipherbench.host import machine
from cipherbench.store import read_record
from cipherbench.variants import Variant
from cipherbench_toolchain.choice import Choice
from cipherbench_toolchain.compilers import Compiler

RUN = "run hadd --variant tuned --params toy --json"
MOCK_NVML = Path(__file__).parents[1] / "mock_node"
NVCC_13 = Compiler("/cuda/bin/nvcc", "13.0.88", "g++", "12.2.0", (), "")
FOR_HOPPER = Choice(NVCC_13, ("90",), "it was there")


@pytest.fixture
def built(monkeypatch):
    def pretend(choice):
        build = home.build().model_copy(update={"cuda": choice})
        monkeypatch.setattr(home, "build", lambda: build)

    return pretend


def test_a_card_that_mig_has_divided_is_the_part_that_cuda_takes(nvml, monkeypatch):
    nvml(parts={"2": 5 << 30, "4": 20 << 30})
    assert machine.gpu() == machine.Gpu("Mock card MIG", "MIG-2", 5 << 30, "9.0", "580.1")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "MIG-4")
    assert (machine.gpu().uuid, machine.gpu().memory_bytes) == ("MIG-4", 20 << 30)


def test_a_card_without_memory_of_its_own_has_the_hosts(nvml):
    nvml(memory=None, cards=["12.1"])
    assert machine.gpu().memory_bytes == machine.memory_bytes()


@pytest.mark.parametrize(
    ("vendor", "kind", "is_fault"),
    [("0x10de", "0x030200", True), ("0x10de", "0x068000", False), ("0x1a03", "0x030000", False)],
)
def test_a_driver_that_is_not_loaded_is_a_fault_only_beside_a_card(
    nvml, monkeypatch, tmp_path, vendor, kind, is_fault
):
    (device := tmp_path / "0000:01:00.0").mkdir()
    (device / "vendor").write_text(f"{vendor}\n")
    (device / "class").write_text(f"{kind}\n")
    monkeypatch.setattr(machine, "_PCI", tmp_path)
    nvml(error=9)
    assert (machine.gpu(), bool(machine.gpu_fault())) == (None, is_fault)


@pytest.mark.parametrize("visible", ["", "-1", "1", "NoDevFiles"])
def test_a_card_that_is_hidden_is_no_fault(nvml, monkeypatch, visible):
    nvml()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert (machine.gpu(), machine.gpu_fault()) == (None, "")


@pytest.mark.parametrize(
    ("choice", "keys", "status", "why"),
    [
        (FOR_HOPPER, {"driver": "550.54"}, "card_unusable", "580 on, and the driver is 550; build"),
        (FOR_HOPPER, {"cards": ["8.6"]}, "card_unusable", "for sm_90, and the card has 8.6"),
        (FOR_HOPPER, {"error": 18}, "card_unusable", "version mismatch"),
        (Choice(None, ("90",), "g++ is too new"), {}, "card_unusable", "because g++ is too new"),
        (Choice(None, (), "no GPU was found"), {}, "card_unusable", "again on this machine"),
        (FOR_HOPPER, {"cards": ["7.5"]}, "skipped", "8.0 or more, and the card has 7.5"),
        (FOR_HOPPER, {"error": 12}, "skipped", "needs an NVIDIA GPU"),
    ],
)
def test_a_cell_and_the_doctor_say_why_a_card_is_not_used(
    cli, nvml, built, choice, keys, status, why
):
    nvml(**keys)
    built(choice)
    ran = cli(RUN)
    assert (ran.code, ran.record["status"]) == (4, status)
    assert why in ran.err.splitlines()[-1]
    said = " ".join(cli("doctor").out.split())
    assert why in said
    assert f"CUDA {choice}" in said
    assert " cpu ready " in said


def test_the_doctor_tries_each_backend_on_a_scheme_that_it_has(cli, nvml, built, monkeypatch):
    if not (home.LIBRARIES / "libmulti_gpu_emulated.so").exists():
        pytest.skip("needs the CUDA emulator, which `make test` builds")
    nvml(driver="535.1")
    built(replace(FOR_HOPPER, compiler=replace(NVCC_13, version="12.0.76")))
    library = Variant.built_library
    monkeypatch.setattr(Variant, "built_library", lambda v, _=0: library(v, v.device == "gpu"))
    assert "multi_gpu ready" in " ".join(cli("doctor").out.split())


def test_a_gate_fails_on_a_card_that_it_cannot_use(cli, nvml, built):
    nvml(driver="550.54")
    built(FOR_HOPPER)
    Path("gate.yaml").write_text("cells: [{workload: hadd, params: toy, variant: tuned}]")
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], [*identity, "commit", "--allow-empty", "--message=base"]):
        subprocess.run(["git", *words], check=True, capture_output=True)
    ran = cli("gate --base HEAD --cache cache --allow-inconclusive")
    assert (ran.code, "left out" in ran.out) == (4, False)
    assert "the driver is 550" in ran.out


def test_a_sweep_measures_the_cpu_and_ends_by_saying_why_the_card_was_not_used(tmp_path):
    """Whatever this build is, it cannot use a card that only NVML sees."""
    (tmp_path / "plugins/study").mkdir(parents=True)
    (tmp_path / "plugins/study/exhibit.yaml").write_text(
        "{title: Study, workloads: [hadd], params: [toy], variants: [cpu, tuned, hundred_x]}"
    )
    # CUDA then finds no card on a machine that has one.
    variables = {"PYTHONPATH": str(MOCK_NVML), "CUDA_VISIBLE_DEVICES": "GPU-absent-0"}

    def sweep(described):
        return subprocess.run(
            [sys.executable, "-P", "-m", "cipherbench", "reproduce", "study", "--no-draw"],
            cwd=tmp_path,
            env=os.environ | variables | {"MOCK_NVML": described},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    for described in ("{}", '{"driver": "525.1"}'):  # A second run must not take it for settled.
        done = sweep(described)
        assert done.returncode == 4, done.stdout
        assert done.stdout.splitlines()[-1].startswith("cipherbench: 2 cells could not use the GPU")
    records = map(read_record, tmp_path.glob("results/*/records/*.json"))
    statuses = {record.cell.variant: record.status for record in records}
    assert statuses == {"cpu": "ok", "tuned": "card_unusable", "hundred_x": "card_unusable"}
    assert sweep('{"cards": ["7.5"]}').returncode == 0


@pytest.mark.gpu
def test_this_build_can_use_this_machines_card(cli):
    """Otherwise the other tests of the GPU could skip, and so pass."""
    if not (machine.gpu() or machine.gpu_fault()):
        pytest.skip("needs an NVIDIA GPU")
    ran = cli(RUN)
    assert ran.record["status"] != "card_unusable", ran.err
