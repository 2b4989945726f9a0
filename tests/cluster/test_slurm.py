"""The Slurm profile on a real Slurm. Only the GPU is a mock."""

import os
import sys
from collections import defaultdict
from pathlib import Path
from subprocess import PIPE, STDOUT
from tempfile import TemporaryDirectory

import pytest
import slurm

from cipherbench.store import Store, current

TESTS = Path(__file__).parents[1]
SNAKEMAKE = (
    f"{sys.prefix}/bin/snakemake --profile workflows/slurm"
    " --slurm-init-seconds-before-status-checks 1 --seconds-between-status-checks 1"
)


@pytest.fixture(scope="module")
def cluster():
    if reason := slurm.obstacle():
        pytest.skip(reason)
    with TemporaryDirectory() as folder, slurm.running(Path(folder)) as running:
        yield running


@pytest.fixture
def submit(cluster, declare, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(TESTS / "mock_node"))
    started = []

    def start(line):
        started.append(cluster.start(f"{SNAKEMAKE} {line}", stdout=PIPE, stderr=STDOUT))
        return started[-1]

    yield start
    for process in started:
        process.kill()


def finish(process, code=0):
    output = process.communicate(timeout=240)[0]
    output += "".join(path.read_text() for path in Path().glob(".snakemake/slurm_logs/**/*.log"))
    assert process.returncode == code, output
    return output


def origins():
    """For each seed, the job and node of each side's current record."""
    found = defaultdict(list)
    for cell, record in current(Store(Path(), "cluster").records()).items():
        assert (record.ok, record.platform.threads) == (True, os.cpu_count())
        found[cell.options["seed"]].append(tuple(record.platform.driver.split()[1::2]))
    return found


def test_each_ratio_is_measured_in_one_exclusive_gpu_job(cluster, submit, declare, rows):
    declare(seed=[1, 2, 3, 4])
    line = "--default-resources slurm_partition=gpu runtime=9 --config targets=pairs"
    finish(submit(f"{line} cells_per_job=4"))
    sides = origins()
    assert [len(pair) for pair in sides.values()] == [2] * 4
    assert all(first == second for first, second in sides.values())
    jobs = {first for first, _ in sides.values()}
    assert sorted(node for _, node in jobs) == ["n1", "n2"]
    for job, _ in jobs:
        shown = cluster.output(f"scontrol show job {job}").split()
        assert {"OverSubscribe=NO", "TresPerJob=gres:gpu:1", "TimeLimit=00:09:00"} <= set(shown)
        (given,) = (word.removeprefix("TRES=") for word in shown if word.startswith("TRES="))
        assert {f"cpu={os.cpu_count()}", "mem=4000M"} <= set(given.split(","))
    table = rows("paper_tables/cluster/pairs.csv")
    assert [bool(row["Speedup over host"]) for row in table] == [True] * 8
    assert "has been submitted" not in finish(submit(line))
    assert origins() == sides


def test_a_job_that_is_killed_resumes_at_the_ratio_it_was_in(cluster, submit, declare, monkeypatch):
    declare(seed=[1, 2])
    runs = Path("runs").resolve()
    runs.touch()
    monkeypatch.setenv("CARD_RUNS", str(runs))
    process = submit("--config targets=pairs draw=false")
    (killed,) = slurm.wait_for(lambda: runs.read_text().split()[1:], "the second pair")
    cluster.output(f"scancel {killed}")
    finish(process)
    jobs = {seed: {job for job, _ in pair} for seed, pair in origins().items()}
    assert jobs == {1: {killed}, 2: {runs.read_text().split()[2]}}
    assert jobs[1] != jobs[2]
    assert sum(record.ok for record in Store(Path(), "cluster").records()) == 5


def test_a_node_with_another_gpu_is_refused(submit, declare, monkeypatch):
    declare(seed=[1, 2])
    monkeypatch.setenv("MOCK_GPU_n2", "Other card")
    output = finish(submit("--retries 0 --config targets=pairs cells_per_job=2 draw=false"), code=2)
    assert "joins only hosts with the same GPU, not Mock card and Other card" in output
    (((_, node), _),) = origins().values()
    feature = {"n1": "one", "n2": "two"}[node]
    finish(
        submit(f"--set-resources measure:constraint={feature} --config targets=pairs draw=false")
    )
    assert [on for pair in origins().values() for _, on in pair] == [node] * 4


def test_jobs_planned_for_the_login_node_are_not_submitted(submit, declare):
    declare(seed=[1])
    output = finish(submit("--config targets=pairs cluster=false"), code=2)
    assert "cluster = false: must be true" in output
    assert "has been submitted" not in output


def test_reproduce_submits_through_the_same_profile(cluster, declare, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(TESTS / "mock_node"))
    declare(seed=[1])
    line = f"{sys.prefix}/bin/cipherbench reproduce pairs --workflow slurm --no-draw --out"
    finish(cluster.start(line, "my results", stdout=PIPE, stderr=STDOUT))
    records = Store(Path("my results"), "cluster").records()
    assert [(record.ok, "job" in record.platform.driver) for record in records] == [
        (True, True)
    ] * 2
