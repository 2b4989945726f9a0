"""A record is stale exactly when something that its cell ran has changed."""

import json
import linecache
import os
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from cipherbench import home, load_results
from cipherbench.cli import main
from cipherbench.host import definitions, rebuild, sources
from cipherbench.host.sources import library_digests
from cipherbench.measure import worker
from cipherbench.measure.job import make_job
from cipherbench.measure.request import build_request
from cipherbench.measure.staleness import stale_cells, why_stale
from cipherbench.records import STAND_IN
from cipherbench.store import Store, current, parse_record
from cipherbench.variants import digests, find_variant

ROOT = Path(__file__).parents[2]
OFFLOADING = {"boostcom", "he_booster"}
KERNELS = {"plain kernels", "lite kernels", "tuned kernels"}
ON_GPU = {
    *("compression", "dsm", "hundred_x", "multi_gpu", "neo", "tensorfhe", "tuned", "gpu plug-ins"),
    *OFFLOADING,
    "cuhelib",
}
ON_ENGINE = {"cpu", "gme", "helib", "cpu plug-ins", *ON_GPU}
CELLS = {
    "hadd": ("hadd", "toy", "cpu"),
    "hrotate": ("hrotate", "toy", "cpu"),
    "hadd on openfhe": ("hadd", "toy", "openfhe"),
    "bootstrap": ("bootstrap", "toy-boot", "tuned"),
    "sorting": ("sorting", "toy-apps", "cpu"),
    "mm": ("mm", "lite-toy", "tuned"),
    "spmv": ("spmv", "lite-toy", "tuned"),
    "mm as the oracle": ("mm", "lite-toy", "cpu"),
}


def replace_in(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def changed(before, after):
    return {name for name in before if before[name] != after[name]}


@pytest.fixture
def checkout(tmp_path):
    for name in ("impls", "cmake"):
        shutil.copytree(ROOT / name, tmp_path / name)
    shutil.copy(ROOT / "CMakeLists.txt", tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    ("file", "affected"),
    [
        ("tuned/key_rows.cuh", {"tuned"}),
        ("tuned/cipher.cuh", {"tuned kernels"}),
        ("tensorfhe/segments.cuh", {"tensorfhe", "neo"}),
        ("shared/bfv32/recovery.cu", {"tuned", "multi_gpu"}),
        ("shared/partitions/spread.cpp", {"multi_gpu"}),
        ("shared/offload/lane.cu", OFFLOADING),
        ("shared/cufft/fft_plan.cu", {"boostcom", "cuhelib"}),
        ("helib/binding.cpp", {"helib", "cuhelib"}),
        ("cuhelib/wrappers.cpp", {"cuhelib"}),
        ("phantom/adapter.cu", {"phantom"}),
        ("shared/peer/peer.hpp", {"cheddar", "phantom", "heongpu"}),
        ("shared/emulator/emulator.cpp", set()),
        ("shared/lite_kernels/lite_kernels/rows.cuh", KERNELS),
        ("cpu/norms.cpp", {"cpu", "cpu plug-ins", "gpu plug-ins", *OFFLOADING}),
        ("engine/src/plans.cpp", ON_ENGINE),
        ("engine/cuda/backend.cu", ON_GPU),
    ],
)
def test_a_native_edit_affects_the_libraries_that_compile_it(checkout, file, affected):
    with (checkout / "impls" / file).open("a") as source:
        source.write("\n")
    assert changed(library_digests(ROOT), library_digests(checkout)) == affected


def test_every_native_file_but_the_emulators_is_in_some_digest(checkout, monkeypatch):
    seen, digest = set(), sources._Includes.digest
    monkeypatch.setattr(sources._Includes, "digest", lambda s, p: seen.add(p) or digest(s, p))
    library_digests(checkout)
    files = {p for p in checkout.rglob("*.*") if p.suffix in (".cpp", ".hpp", ".cu", ".cuh")}
    assert {path.parent.name for path in files - seen} == {"emulator"}


def test_a_flag_in_cmake_affects_its_library(checkout):
    with (checkout / "impls/neo/CMakeLists.txt").open("a") as lists:
        lists.write("target_compile_options(neo PRIVATE --use_fast_math)\n")
    assert changed(library_digests(ROOT), library_digests(checkout)) == {"neo"}


def test_moving_native_files_affects_nothing(checkout):
    tuned = checkout / "impls/tuned"
    (tuned / "parts").mkdir()
    (tuned / "key_rows.cuh").rename(tuned / "parts/rows_of_keys.cuh")
    (tuned / "whole_limbs.cu").rename(tuned / "parts/bfv.cu")
    replace_in(tuned / "CMakeLists.txt", "whole_limbs.cu", "parts/bfv.cu")
    for path in tuned.glob("*.cu*"):
        path.write_text(path.read_text().replace('"key_rows.cuh"', '"parts/rows_of_keys.cuh"'))
    assert library_digests(checkout) == library_digests(ROOT)


@pytest.fixture
def package(tmp_path, monkeypatch):
    """Gives a copy of the package, and a function that gives the cells' digests by that copy."""
    shutil.copytree(ROOT / "src", tmp_path / "src", ignore=shutil.ignore_patterns("*.pyc"))
    monkeypatch.setattr(definitions, "PACKAGES", tmp_path / "src")

    def forget():
        for value in vars(definitions).values():
            getattr(value, "cache_clear", lambda: None)()

    def digests():
        forget()
        return {name: make_job(*cell).sources() for name, cell in CELLS.items()}

    yield tmp_path / "src/cipherbench", digests
    forget()


@pytest.mark.parametrize(
    ("file", "old", "affected"),
    [
        ("workloads/operations.py", '"add", np.add)', {"hadd", "hadd on openfhe"}),
        ("workloads/operations.py", 'name = "hrotate"', {"hrotate"}),
        ("workloads/operations.py", 'name = "rescale"', set()),
        ("workloads/__init__.py", "*APPLICATIONS,", set()),
        ("circuits/ckks/chebyshev.py", "    return ", {"bootstrap"}),
        ("circuits/ordering.py", "    return ", {"sorting"}),
        ("lite/benchmarks/algebra.py", 'name = "mm"', {"mm", "mm as the oracle"}),
        ("lite/layouts.py", "def _spmv(", {"spmv"}),
        ("lite/arena.py", "    def ", {"mm", "spmv"}),
        ("measure/audit.py", "    def ", {"hadd", "hrotate", "bootstrap", "sorting"}),
        ("../cipherbench_kit/__init__.py", "class Sampler", set(CELLS)),
        ("exhibits/base.py", "    return ", set()),
    ],
)
def test_a_python_edit_affects_the_cells_that_run_it(package, file, old, affected):
    folder, digests = package
    before, lines = digests(), (folder / file).read_text().splitlines()
    assert any(old in line for line in lines)
    (folder / file).write_text("".join(f"{s}{'  # Edited.' * (old in s)}\n" for s in lines))
    assert changed(before, digests()) == affected


@pytest.mark.parametrize(
    "cell",
    [
        ("hmult", "toy-bfv", "cpu"),
        ("compare", "toy-compare", "cpu"),
        ("private_q", "toy-apps", "cpu"),
        ("bootstrap", "toy-boot", "cpu", {"slots": 64}),
        ("sssp", "lite-toy", "cpu"),
    ],
    ids=lambda cell: cell[0],
)
def test_every_function_that_a_cell_really_calls_is_in_its_digest(monkeypatch, cell):
    job, texts, called, find = make_job(*cell), set(), set(), definitions._texts
    monkeypatch.setattr(definitions, "digest", lambda *entries: texts.update(find(entries)) or "")
    job.sources()
    timing = {"warm_up_s": 0, "min_samples": 1, "max_samples": 1, "max_s": 0, "half_width": 1}
    request = json.loads(json.dumps(build_request(job, timing, str(job.variant.library_path()))))
    sys.setprofile(lambda frame, event, _: called.add(frame.f_code))
    try:
        problem = job.problem()
        worker.answer(request, problem.inputs), problem.expected()
    finally:
        sys.setprofile(None)
    parts = "(fhe|circuits|workloads|lite|parameters|measure/(audit|meter|renewal)|\\w+_kit)\\b"
    ours = [code for code in called if re.search(f"src/(cipherbench/)?{parts}", code.co_filename)]
    lines = {line for text in texts for line in text.decode().splitlines()}
    starts = {linecache.getline(c.co_filename, c.co_firstlineno).rstrip(): c for c in ours}
    assert len(starts) > 10
    left_out = {starts[line].co_qualname for line in starts.keys() - lines}
    assert left_out <= {"find_workload", "_plugins"}  # These only look a name up.


def test_moving_a_module_affects_nothing(package):
    folder, digests = package
    before = digests()
    (folder / "fhe/noise.py").rename(folder / "circuits/bounds.py")
    for path in folder.rglob("*.py"):
        path.write_text(
            path.read_text().replace("cipherbench.fhe.noise", "cipherbench.circuits.bounds")
        )
    assert digests() == before
    replace_in(folder / "circuits/bounds.py", "class Recipe:", "class Recipe:  # Edited.")
    assert "hadd" in changed(before, digests())


@pytest.fixture
def mine(cli):
    """A plug-in's backend with two headers, of which it includes one."""
    cli("variant new mine")
    for name in ("used", "spare"):
        Path(f"plugins/mine/{name}.hpp").write_text(f"// The {name} one.\n")
    replace_in("plugins/mine/backend.cpp", '#include "cpu_', '#include "used.hpp"\n#include "cpu_')
    replace_in(
        "plugins/mine/variant.yaml",
        "options:",
        "options:\n  fast: {default: true, help: Some words.}",
    )
    os.chdir("plugins/mine")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CIPHERBENCH_VARIANT_PATH", str(Path.cwd().parent))
        yield lambda: make_job("hadd", "toy", "mine").sources()


def test_a_plugin_may_move_its_files_and_change_its_looks(mine):
    before = mine()
    Path("src").mkdir()
    Path("backend.cpp").rename("src/fast.cpp")
    Path("used.hpp").rename("src/helpers.hpp")
    replace_in("src/fast.cpp", "used.hpp", "helpers.hpp")
    for old, new in (("backend.cpp", "src/fast.cpp"), ("Some words", "Others"), ('r: "P', 'r: "X')):
        Path("variant.yaml").write_text(Path("variant.yaml").read_text().replace(old, new))
    Path("exhibit.py").write_text("")
    assert mine() == before


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("used.hpp", "one", "header"),
        ("backend.cpp", "used.hpp", "spare.hpp"),
        ("variant.yaml", "default: true", "default: false"),
        ("variant.yaml", "flags: []", "flags: [-O1]"),
    ],
)
def test_what_a_plugin_runs_affects_it(mine, file, old, new):
    before = mine()
    replace_in(file, old, new)
    assert mine() != before


@pytest.mark.parametrize(
    ("file", "line", "flags"),
    [
        ("../../src/kernel.hpp", '#include "../../src/kernel.hpp"', ""),
        ("../../src/deep/inner.inl", '#include "../../src/kernel.hpp"', ""),
        ("../../src/kernel.hpp", "#  include<kernel.hpp>", "-I../../src"),
        ("../../src/kernel.hpp", "#include <kernel.hpp>", "-isystem, ../../src"),
        ("../../src/kernel.hpp", '#define OWN "../../src/kernel.hpp"\n#include OWN', ""),
        ("../../src/kernel.hpp", "#include OWN", """'-DOWN="../../src/kernel.hpp"'"""),
        ("../../src/deep/inner.inl", "", "-include, ../../src/kernel.hpp"),
        ("../../src/libown.a", "", "-L../../src, -lown"),
        ("../../src/more.cpp", "", "../../src/more.cpp"),
        ("build/made.hpp", '#include "build/made.hpp"', ""),
        ("table.def", '#include "table.def"', ""),
    ],
)
def test_whatever_a_plugin_is_compiled_from_affects_it_and_its_build(mine, file, line, flags):
    for path in map(Path, (file, "../../src/kernel.hpp", "../../src/deep/unused.hpp")):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text('#include "deep/inner.inl"\n' * (path.name == "kernel.hpp"))
    Path("used.hpp").write_text(f"{line}\n")
    replace_in("variant.yaml", "flags: []", f"flags: [{flags}]")

    def both():
        return mine(), digests.of_build(find_variant("mine"))

    before = both()
    Path("../../src/deep/unused.hpp").write_text("// Edited.\n")
    assert both() == before
    Path(file).write_text(f"{Path(file).read_text()}// Edited.\n")
    assert not set(both()) & set(before)


def test_two_outside_files_of_one_name_that_trade_contents_affect_it(mine):
    paths = [Path(f"../../{name}/size.hpp") for name in ("left", "right")]
    Path("used.hpp").write_text("".join(f'#include "{path}"\n' for path in paths))
    found = []
    for sizes in ("12", "21"):
        for path, size in zip(paths, sizes, strict=True):
            path.parent.mkdir(exist_ok=True)
            path.write_text(f"// {size}\n")
        found += [mine(), digests.of_build(find_variant("mine"))]
    assert len(set(found)) == 4


def test_two_files_that_trade_names_affect_it(mine):
    before = mine()
    for old, new in (("used", "was"), ("spare", "used"), ("was", "spare")):
        Path(f"{old}.hpp").rename(f"{new}.hpp")
    assert mine() != before


def with_origin(record, **fields):
    return record.model_copy(update={"provenance": record.provenance.model_copy(update=fields)})


def test_flags_count_only_on_the_host_that_would_measure_again(cli):
    record = parse_record(cli("run hadd --variant cpu --params toy --json").out, "")
    assert (record.provenance.flags, stale_cells([record])) == (home.build().flags, {})
    other = with_origin(record, flags="-O1")
    assert stale_cells([other]) == {record.cell: "the compiler's flags have changed"}
    older = with_origin(record, compiler="GNU 1.0")
    assert stale_cells([older]) == {record.cell: "the compiler has changed"}
    unused = with_origin(record, compiler=f"{home.build().compiler.split(',')[0]}, nvcc 1.0")
    assert stale_cells([unused]) == {}
    assert stale_cells([unused.model_copy(update={"device": "gpu"})])
    elsewhere = {"platform": record.platform.model_copy(update={"cpu": "Other"})}
    assert stale_cells([other.model_copy(update=elsewhere)]) == {}


def test_real_inputs_replace_a_stand_in_but_not_the_reverse(cli):
    record = parse_record(cli("run spmv --variant cpu --params lite-toy --json").out, "")
    job = make_job("spmv", "lite-toy", "cpu")
    real = with_origin(record, data="real.mtx", parameters="of its contents")
    assert (job.data, why_stale(job, record), why_stale(job, real)) == (STAND_IN, "", "")
    job = replace(job, data="real.mtx")
    assert why_stale(job, record) == "its inputs are now real.mtx"
    assert why_stale(job, record, is_local=False) == ""
    assert why_stale(job, real) == "its parameters or inputs have changed"


def test_a_record_of_an_absent_real_input_is_stale_once_its_set_changes(cli):
    Path("data").mkdir()
    shutil.copy(ROOT / "examples/roads.gr", "data")
    Path("set.yaml").write_text("scheme: lite\nbenchmarks: {sssp: {file: roads.gr, source: 1}}")
    record = parse_record(
        cli("run sssp --variant cpu --params set.yaml --data data --json").out, ""
    )
    shutil.rmtree("data")
    assert (record.provenance.data, stale_cells([record])) == ("roads.gr", {})
    replace_in("set.yaml", "source: 1", "source: 2")
    assert stale_cells([record]) == {record.cell: "its parameters have changed"}


def test_cells_of_a_users_own_files_are_judged_too(cli):
    shutil.copy(ROOT / "examples/cubic.py", ".")
    Path("set.yaml").write_text("{scheme: ckks, log_n: 10, levels: 3}")
    cli("run cubic.py --variant cpu --params toy")
    cli("run hadd --variant cpu --params set.yaml --input", ROOT / "examples/pairs.csv")
    cli("run sssp --variant cpu --input", ROOT / "examples/roads.gr")
    assert list(load_results()["stale"]) == [False] * 3
    replace_in("cubic.py", "cube = ", "cube  = ")
    replace_in("set.yaml", "levels: 3", "levels: 2")
    (folder,) = Path("results").iterdir()
    reasons = stale_cells(current(Store(Path(), folder.name).records()).values())
    assert list(reasons.values()) == ["its workload has changed", "its parameters have changed"]
    Path("cubic.py").unlink()
    reasons = stale_cells(current(Store(Path(), folder.name).records()).values())
    assert "file is not in the current folder" in next(iter(reasons.values()))


def test_a_file_that_a_workload_names_is_a_part_of_it(cli):
    Path("mine.py").write_text((ROOT / "examples/cubic.py").read_text() + 'WEIGHTS = "k.bin"\n')
    digests = set()
    for text in ("3", "7", "3"):
        Path("k.bin").write_text(text)
        Path("other.bin").write_text(str(len(digests)))
        digests.add(make_job("mine.py", "toy", "cpu").sources())
    assert len(digests) == 2


def test_a_program_that_calls_a_command_outlives_the_rebuild(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(rebuild, "is_current", lambda: False)
    monkeypatch.setattr(rebuild, "rebuild", lambda: None)
    monkeypatch.setattr(os, "execv", lambda *_: pytest.fail("the caller was replaced"))
    assert main(["run", "hadd", "--variant", "cpu", "--params", "absent"]) == 2
    assert "absent" in capfd.readouterr().err
