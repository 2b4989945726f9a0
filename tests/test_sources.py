import os
import shutil
from pathlib import Path

import pytest

from cipherbench.cli import main
from cipherbench.host import rebuild
from cipherbench.host.sources import variant_digests

ROOT = Path(__file__).parents[1]
OFFLOADING = {"boostcom", "he_booster"}
WITH_KERNELS = {"plain", "lite", "tuned"}
NATIVE = {
    "compression",
    "cpu",
    "dsm",
    "gme",
    "helib",
    "hundred_x",
    "multi_gpu",
    "neo",
    "tensorfhe",
    *WITH_KERNELS,
    *OFFLOADING,
}


@pytest.mark.parametrize(
    ("file", "affected"),
    [
        ("impls/tuned/key_rows.cuh", {"tuned"}),
        ("impls/tensorfhe/segments.cuh", {"tensorfhe", "neo"}),
        ("impls/shared/bfv32/recovery.cu", {"tuned", "multi_gpu"}),
        ("impls/shared/partitions/spread.cpp", {"multi_gpu"}),
        ("impls/shared/offload/lane.cu", OFFLOADING),
        ("impls/cpu/norms.cpp", {"cpu", *OFFLOADING}),
        ("impls/engine/src/plans.cpp", NATIVE),
        ("impls/shared/lite_kernels/lite_kernels/rows.cuh", WITH_KERNELS),
        ("impls/lite/include/lite/tables.cuh", WITH_KERNELS),
        ("src/cipherbench_kit/__init__.py", {"openfhe", *NATIVE}),
        ("src/cipherbench/exhibits/base.py", set()),
        ("src/cipherbench/gme/model.py", {"gme"}),
    ],
)
def test_a_change_makes_stale_only_the_variants_that_run_it(tmp_path, file, affected):
    for name in ("impls", "src"):
        shutil.copytree(ROOT / name, tmp_path / name)
    with (tmp_path / file).open("a") as source:
        source.write("\n")
    before, after = variant_digests(ROOT), variant_digests(tmp_path)
    assert {name for name in before if before[name] != after[name]} == affected


def test_a_program_that_calls_a_command_outlives_the_rebuild(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(rebuild, "is_current", lambda: False)
    monkeypatch.setattr(rebuild, "rebuild", lambda: None)
    monkeypatch.setattr(os, "execv", lambda *_: pytest.fail("the caller was replaced"))
    assert main(["run", "hadd", "--variant", "cpu", "--params", "absent"]) == 2
    assert "absent" in capfd.readouterr().err
