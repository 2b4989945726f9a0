"""Cells in containers of the real engine, from a tiny image that compiles nothing."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy
import pytest
from batch import measured

from cipherbench.host import machine
from cipherbench.measure.containers import docker, images, probes, sandbox
from cipherbench.measure.containers.recipes import ImageRecipes
from cipherbench.measure.job import job_for, make_job
from cipherbench.measure.runner import measure
from cipherbench.records import Cell
from cipherbench.store import Store
from cipherbench.variants import SEARCH_PATH, find_variant
from cipherbench.workflow import measuring
from cipherbench.workflow.planning import Policy

RUN = "run hadd --variant mock --params toy --containers --json"
# `top` needs control groups, which a rootless engine may lack.
COMMAND_LINES = """
from pathlib import Path
print([path.read_text() for path in Path("/proc").glob("[0-9]*/cmdline")])
"""
HARNESS = """
import sys
from dataclasses import replace
from cipherbench.measure.containers.docker import Engine, Image
from cipherbench.measure.containers.sandbox import Sandbox
from cipherbench.measure.job import make_job
from cipherbench.measure.runner import measure

job = make_job("hadd", "toy", "mock", {"fault": "hang"})
measure(replace(job, sandbox=eval(sys.argv[1])))
"""


def cells(*faults):
    return [
        Cell(workload="hadd", params="toy", variant="mock", options={"fault": f}) for f in faults
    ]


def contained(fault="none"):
    (job,) = images.contain([make_job("hadd", "toy", "mock", {"fault": fault})])
    return job


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_a_cell_is_confined_and_has_what_its_record_names(tiny, cli, engine, monkeypatch, tmp_path):
    awkward = tmp_path / 'a, "b": $c'
    awkward.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(awkward))
    monkeypatch.setattr(machine, "CPUS", {max(machine.CPUS)})
    monkeypatch.setenv("OMP_PROC_BIND", "close")
    monkeypatch.setenv("PRIVATE", "not for the cell")
    source = awkward / "sum.py"
    source.write_text(
        "from copy import copy\nfrom cipherbench.workloads import WORKLOADS\n"
        "workload = copy(WORKLOADS['hadd'])\n"
    )
    ran = cli("run --variant mock --params toy --containers --json", source)
    assert ran.code == 0, ran.err
    record, facts = ran.record, json.loads(ran.record["description"])
    assert docker.find(record["provenance"]["image"]).id == record["provenance"]["image"]
    assert record["provenance"]["packages"]["python"] == {"numpy": numpy.__version__}
    assert (facts["interfaces"], facts["writable"]) == (["lo"], ["/tmp", "/cell"])
    assert "{}:{}".format(*facts["user"]) == engine.user
    assert (facts["cpus"], record["platform"]["threads"]) == (list(machine.CPUS), 1)
    passed = map(facts["environment"].get, ["OMP_NUM_THREADS", "OMP_PROC_BIND", "PRIVATE"])
    assert list(passed) == ["1", "close", None]
    assert facts["workload"] == source.read_text()
    assert not [path for path in awkward.glob("cipherbench-*") if path.suffix != ".lock"]


def test_a_fault_costs_one_cell_and_leaves_no_container(tiny, tmp_path, cells_of):
    faults = {"killed": "crashed", "crash": "crashed", "raise": "crashed", "a": "ok"}
    store = Store(tmp_path, "here")
    records = measured(store, cells(*faults), containers=True)
    assert [record.status for record in records] == list(faults.values())
    assert records[1].reason == "Aborted"
    assert records[2].reason == "exit status 1: ValueError: the mock gave up"
    (image,) = {record.provenance.image for record in records}
    assert cells_of(image) == []


def test_cells_that_set_up_together_are_timed_one_by_one(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(measuring, "_groups", lambda jobs: [jobs])
    store = Store(tmp_path, "here")
    records = measured(store, cells("slow_set_up", "a"), containers=True)
    slow, quick = (json.loads(record.description) for record in records)
    assert max(slow["ready"], quick["ready"]) < slow["timed"] < quick["timed"]


@pytest.mark.parametrize("timeout_s", [0.01, 2], ids=["before it starts", "running"])
def test_a_cell_that_runs_out_of_time_leaves_no_container(tiny, cells_of, timeout_s):
    record = measure(contained("hang"), timeout_s=timeout_s).record
    assert record.status == "timeout"
    assert cells_of(record.provenance.image) == []


def test_a_killed_harness_leaves_no_container(tiny, cells_of, tmp_path):
    image = (given := contained().sandbox).image.id
    command = [sys.executable, "-c", HARNESS, repr(given)]
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(tmp_path)}) as harness:
        try:
            wait_for(lambda: cells_of(image))
            (name,) = cells_of(image)
            listing = ["exec", name, "python3", "-c", COMMAND_LINES]
            wait_for(lambda: docker.ask(*listing).stdout.count("probe.py") == 2)
            time.sleep(1)
            assert (harness.poll(), cells_of(image)) == (None, [name])
        finally:
            harness.kill()
    wait_for(lambda: not cells_of(image))


def test_a_container_that_cannot_start_says_why(tiny):
    job = contained()
    gone = replace(job.sandbox.image, id="sha256:" + "0" * 64)
    record = measure(replace(job, sandbox=replace(job.sandbox, image=gone))).record
    assert record.status == "crashed"
    assert "the container did not start" in record.reason
    assert re.search("No such image|image not known", record.reason)


def test_an_image_is_built_once_and_again_for_an_edit(tiny, cli, tmp_path, monkeypatch):
    shutil.copytree(tiny / "plugins", tmp_path / "mine")
    monkeypatch.setenv(SEARCH_PATH, str(tmp_path / "mine"))
    assert "Building the image cipherbench-plugin-mock" in (first := cli("images mock")).err
    assert cli("images mock") == (0, first.out, "")
    with (tmp_path / "mine/mock/mock.py").open("a") as file:
        file.write("# Changed.\n")
    again = cli(RUN)
    assert (again.code, "Building" in again.err) == (0, True)
    assert again.record["provenance"]["image"] != first.out.split()[-1]


def test_a_plugin_that_does_not_build_says_why(tiny, cli, tmp_path, monkeypatch):
    shutil.copytree(tiny / "plugins", tmp_path / "mine")
    monkeypatch.setenv(SEARCH_PATH, str(tmp_path / "mine"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    (tmp_path / "mine/mock/Dockerfile").write_text("ARG PARENT\nFROM $PARENT\nCOPY absent /\n")
    ran = cli(RUN)
    assert (ran.code, ran.record["status"]) == (4, "crashed")
    assert "does not build" in ran.record["reason"]
    assert "absent" in ran.record["reason"]


def test_an_image_that_fails_costs_only_its_cells_and_is_tried_once(tiny, tmp_path, capsys):
    """`cpu` and `gme` both need a stage that does not build here."""
    jobs = [make_job("hadd", "toy", name) for name in ("cpu", "mock")]
    jobs.append(make_job("hadd", "gme", "gme", kind="model"))
    for _ in ("one batch", "the next"):
        records = [measure(job).record for job in images.contain(jobs, tmp_path)]
        assert [record.status for record in records] == ["crashed", "ok", "crashed"]
        assert all("cipherbench-cpu-package does not build" in r.reason for r in records[::2])
    assert capsys.readouterr().err.count("Building the image cipherbench-cpu-package") == 1


def test_a_card_that_containers_cannot_see_is_probed_once_and_costs_only_its_cells(
    tiny, nvml, tmp_path, monkeypatch
):
    recipe, looks, look = ImageRecipes().variant(find_variant("mock")), [], probes.look_at_card
    monkeypatch.setattr(ImageRecipes, "variant", lambda *_: recipe)
    monkeypatch.setattr(probes, "look_at_card", lambda *given: looks.append(1) or look(*given))
    nvml()
    for name in ("tuned", "hundred_x"):
        jobs = images.contain([make_job("hadd", "toy", v) for v in (name, "mock")], tmp_path)
        lost, kept = (measure(job).record for job in jobs)
        assert (lost.status, kept.status, looks) == ("card_unusable", "ok", [1])
        assert re.search(
            r"does not see it \(.*(?i:gpu).*\): install the NVIDIA Container", lost.reason
        )


def test_an_engine_with_a_temporary_folder_of_its_own_is_explained(tiny, monkeypatch):
    mount = sandbox._mount
    monkeypatch.setattr(sandbox, "_mount", lambda source, to: mount(Path(f"/absent{source}"), to))
    assert "set TMPDIR to a folder that it can see" in measure(contained()).record.reason


@pytest.mark.parametrize(
    ("name", "is_rootless", "user", "wanted"),
    [
        ("Docker", False, 0, {"--gpus=device=GPU-0-0", "--cap-add=SYS_ADMIN", "--user=0:0"}),
        ("Docker", False, 1000, {"--gpus=device=GPU-0-0", "--user=1000:1000"}),
        ("Podman", True, 1000, {"--device=nvidia.com/gpu=GPU-0-0", "--user=0:0"}),
    ],
)
def test_a_container_gets_the_card_and_no_more_rights_than_its_user_has(
    nvml, monkeypatch, tmp_path, name, is_rootless, user, wanted
):
    nvml()
    for identity in ("getuid", "getgid"):
        monkeypatch.setattr(os, identity, lambda: user)
    engine = docker.Engine(name, "1", is_rootless, frozenset())
    given = sandbox.Sandbox(engine, docker.Image("id", (), None), needs_gpu=True)
    counting, timing = (set(given.flags(tmp_path, counts)) for counts in (True, False))
    assert {
        f for f in counting if re.match("--(gpus|device|cap-add|user|cpuset-cpus)=", f)
    } == wanted
    assert timing == counting - {"--cap-add=SYS_ADMIN"}


def test_a_native_record_does_not_serve_a_sweep_in_containers(mock, tmp_path):
    store, wanted = Store(tmp_path, "here"), cells("a")
    (native,) = measured(store, wanted)
    assert "image" not in Path(*store.paths()).read_text()
    policy, job = Policy(containers=True), job_for(native.cell)
    assert policy.why_due(job, native) == "its record was not taken in an image"
    origin = {"image": "sha256:1", "time": native.provenance.time.replace(year=2200)}
    store.add(native.model_copy(update={"provenance": native.provenance.model_copy(update=origin)}))
    assert not policy.why_due(job, Store(tmp_path, "here").latest(wanted)[native.cell])
