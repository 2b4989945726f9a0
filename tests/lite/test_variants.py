"""The variants of LITE's kernels through the harness. Without a card, their emulated twins."""

from pathlib import Path

import pytest
import yaml
from batch import measured

from cipherbench import home
from cipherbench.exhibits import all_exhibits
from cipherbench.host import machine
from cipherbench.measure.job import make_job, problems
from cipherbench.measure.runner import measure
from cipherbench.store import Store
from cipherbench.variants import find_variant
from cipherbench.workflow import measuring


@pytest.fixture
def twins(cli):
    """`Plain`, `Lite` and `Tuned` are plug-ins that run the emulator's libraries."""
    for name in ("plain", "lite", "tuned"):
        kernels = find_variant(name).kernels.model_dump()
        kernels["library"] += "_emulated"
        if not (home.LIBRARIES / f"lib{kernels['library']}.so").exists():
            pytest.skip("needs the CUDA emulator, which `make test` builds")
        keys = {"description": name, "kind": "ours", "device": "cpu", "schemes": ["lite"]}
        (folder := Path("plugins", name.title())).mkdir(parents=True)
        (folder / "variant.yaml").write_text(yaml.safe_dump(keys | {"kernels": kernels}))


@pytest.fixture(params=["emulated", pytest.param("gpu", marks=pytest.mark.gpu)])
def named(request):
    """Gives a variant's name."""
    if request.param == "emulated":
        request.getfixturevalue("twins")
        return str.title
    if obstacle := find_variant("lite").obstacle():
        pytest.skip(f"lite {obstacle}")
    return str


def test_a_file_goes_through_encrypted_memory(cli, named):
    Path("g.gr").write_text("p sp 3 2\na 1 2 9\na 2 1 0\n")
    record = cli(f"run fw --variant {named('lite')} --input g.gr --set mode=XEX --json").record
    assert record["output"] == [[0, 9, None], [0, 0, None], [None, None, 0]]
    assert record["security"] == "AES-128-XEX, 16-byte units"
    assert record["cell"]["options"] == {"input": "g.gr", "mode": "xex"}


def test_a_crossing_is_checked_and_timed_by_step(cli, named):
    line = f"run stencil --variant {named('tuned')} --params lite-toy --json --set crossing=true"
    record = cli(line).record
    assert list(record["components_s"]) == ["host in", "device in", "device out", "host out"]
    assert all([*record["components_s"].values(), record["costs"]["upload_s"]])
    refused = cli(line, "--set", "protect=inputs")
    assert (refused.code, refused.record["reason"]) == (4, "crossing needs protect=all")


def test_a_comparison_says_how_memory_differs(cli, named, rows):
    line = (
        f"compare {named('plain')} {named('tuned')}:protect=inputs --workload mm --params lite-toy"
    )
    assert cli(line).code == 0
    _, tuned = rows("comparisons/*/*.csv")
    assert "4096-byte units, inputs only against not encrypted" in tuned["Notes"]


@pytest.mark.parametrize(
    ("rung", "security"),
    [
        ("shuffle=masked", "AES-128-XTS, 16-byte units"),
        ("cipher=false", "not encrypted, with only a part of the work"),
        ("shuffle=none", "not encrypted, with only a part of the work"),
        ("rounds=3", "insecure: not encrypted, with the work of 3 of AES's 10 rounds"),
    ],
)
def test_a_rung_is_labelled_and_counts_its_launches(cli, named, rung, security):
    line = f"run stencil --variant {named('lite')} --params lite-toy --set kernels=ordinary"
    record = cli(f"{line} --set {rung} --set iterations=5 --json").record
    assert (record["security"], record["costs"]["launches"]) == (security, 5)


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("mm --set cipher=false", "need kernels=ordinary"),
        ("mm --set rounds=9", "need kernels=ordinary"),
        ("aes_stream --set kernels=ordinary", "no ordinary kernel"),
        ("lbm --set kernels=ordinary --set x=513", "at most 512"),
        ("sad --set kernels=ordinary --set reach=69", "bytes of shared memory"),
    ],
)
def test_what_a_form_of_kernel_cannot_do_is_refused(cli, named, words, reason):
    ran = cli(f"run {words} --variant {named('lite')} --params lite-toy")
    assert (ran.code, reason in ran.err) == (4, True)


def test_a_row_past_shared_memory_is_refused(cli, named):
    ran = cli(f"run lbm --variant {named('plain')} --params lite-toy --set x=2000")
    assert ran.code == 4
    assert "bytes of shared memory at this size" in ran.err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("fw --variant lite --params lite-toy --set unit_bytes=100", "must be one of 16, 32"),
        ("fw --variant tuned --params lite-toy --set fuse=false", "--set fuse: unknown key"),
        ("fw --variant plain --params lite-toy --set mode=xts", "--set mode: unknown key"),
        ("hadd --variant tuned --params toy --set mode=xts", "--set mode: unknown key"),
    ],
)
def test_options_belong_to_one_library(cli, words, message):
    ran = cli(f"run {words}")
    assert ran.code == 2
    assert message in ran.err


@pytest.mark.gpu
def test_nsight_compute_counts_a_stream(cli):
    record = measure(make_job("aes_stream", "lite-large", "plain", kind="counters")).record
    if record.status == "skipped":
        pytest.skip(record.reason)
    assert record.counters["dram_read_bytes"] == pytest.approx(2**29, rel=0.15)
    assert record.median_s is None


@pytest.mark.gpu
def test_the_profilers_cover_every_launch_of_one_ordinary_run(cli):
    def profiled(kind, iterations):
        options = {"kernels": "ordinary", "iterations": iterations, "x": 512, "y": 512, "z": 256}
        record = measure(make_job("stencil", "lite-toy", "plain", options, kind)).record
        if record.status == "skipped":
            pytest.skip(record.reason)
        assert record.ok, record.reason
        return record

    assert [(k.name, k.launches) for k in profiled("profile", 3).kernels] == [("stencil_step", 3)]
    written = profiled("counters", 2).counters["dram_written_bytes"]
    assert written == pytest.approx(2 * 2**28, rel=0.15)


def test_a_sweep_solves_each_problem_once_and_sets_its_cells_up_together(twins, cli, monkeypatch):
    Path("plugins/sweep").mkdir()
    keys = "title: Sweep, workloads: [mm], params: [lite-toy], variants: [Plain, Tuned]"
    Path("plugins/sweep/exhibit.yaml").write_text(
        f"{{{keys}, vary: {{mode: [xe, xex], k: [5, 6]}}}}"
    )
    monkeypatch.setattr(machine, "gpu", lambda: machine.Gpu("Card", "GPU-none", 10**10, "9.0", "1"))
    monkeypatch.setattr(machine, "threads", lambda: 3)
    monkeypatch.setattr(machine, "free_memory_bytes", lambda: 10**11)
    monkeypatch.setattr(problems, "_LEAST_BYTES", 0)
    solved, groups, submit = [], [], problems.ProcessPoolExecutor.submit

    def noting(pool, function, benchmark, entries):
        solved.append(benchmark.k)
        return submit(pool, function, benchmark, entries)

    def grouping(store, plan, jobs, *more, measure_group=measuring.measure_group):
        groups.append([job.benchmark.k for job in jobs])
        return measure_group(store, plan, jobs, *more)

    monkeypatch.setattr(problems.ProcessPoolExecutor, "submit", noting)
    monkeypatch.setattr(measuring, "measure_group", grouping)
    assert all(
        r.ok for r in measured(Store(Path(), "here"), all_exhibits()["sweep"].cells("quick"))
    )
    assert (solved, groups) == ([5, 6], [[5] * 3, [6] * 3])
