"""Whole gates in a user's repository, with real processes and scripted times."""

import re
import shutil
from collections import Counter
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

import pytest
from other_work import every_core_busy, needs_accounts

from cipherbench.gate.sampling import TURNS
from cipherbench.host import machine
from cipherbench.measure import disturbance

GATE = "gate --base HEAD --seed 1 --pairs 3 --junit gate.xml"
RIVAL = {"speedup_over": [{"variant": "mock", "options": {"fault": "rival"}}]}


def verdicts():
    """Of each check in the JUnit file, in order."""
    cases = ElementTree.parse("gate.xml").iter("testcase")
    return [(c.get("name"), (c[0].get("message") or c[0].text).split(";")[0]) for c in cases]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_unchanged_code_passes_on_a_drifting_machine(cli, repository):
    repository.commit(drift=1.02)  # Twice as slow by the end.
    ran = cli("gate --base HEAD --seed 1")
    assert (ran.code, ran.out.splitlines()[-1]) == (0, "Gate: pass (pass: 1)")
    sides, processes = zip(*repository.runs(), strict=True)
    assert len(set(processes)) == 40
    assert set(zip(sides[::2], sides[1::2], strict=True)) == {("base", "head"), ("head", "base")}


def test_a_fifth_slower_is_a_regression_in_all_three_outputs(cli, repository):
    repository.commit()
    repository.script("head", none=1.2)
    before = repository.git("diff"), repository.git("rev-parse", "HEAD")
    ran = cli(GATE, "--markdown", "gate.md")
    assert ran.code == 1
    for text in (ran.out, Path("gate.md").read_text()):
        assert "Gate: regression" in text
        assert re.search(r"\+(19|20)\.\d% \(", text)
    suite = ElementTree.parse("gate.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["1", "1", "0"]
    assert (repository.git("diff"), repository.git("rev-parse", "HEAD")) == before
    assert not Path("results").exists()
    assert cli(GATE, "--margin", "30%").code == 0


@pytest.mark.parametrize(
    ("head", "time", "speedup"),
    [
        ({"none": 1.2, "rival": 2.4}, "regression", "pass"),
        ({"none": 1, "rival": 1.5}, "pass", "regression"),
    ],
    ids=["a slower baseline hides nothing", "a speedup is lost"],
)
def test_time_and_speedup_are_each_checked(cli, repository, head, time, speedup):
    repository.declare(RIVAL)
    repository.commit(rival=2)
    repository.script("head", **head)
    assert cli(GATE).code == 1
    (_, first), (name, second) = verdicts()
    assert (first, second) == (time, speedup)
    assert name.startswith("speedup over mock")


def test_a_baseline_may_have_a_setting_of_its_own(cli, repository):
    repository.declare({"speedup_over": [{"variant": "mock", "options": {"threads": 1}}]})
    repository.commit()
    assert cli(GATE).code == 0
    assert [verdict for _, verdict in verdicts()] == ["pass", "pass"]


def test_noise_is_inconclusive_and_says_how_many_pairs_it_needs(cli, repository):
    repository.commit(noise=0.3)
    ran = cli(GATE)
    assert (ran.code, verdicts()) == (4, [("time", "inconclusive")])
    assert int(re.search(r"needs about (\d+) pairs", ran.out)[1]) > 3
    Path("runs").unlink()
    assert cli(GATE, "--allow-inconclusive").code == 0
    assert verdicts() == [("time", "inconclusive")]


def test_sides_that_can_pause_set_up_before_either_is_timed(cli, repository, monkeypatch):
    monkeypatch.setenv("MOCK_EVENTS", str(Path("events").resolve()))
    edit(repository.folder / "variant.yaml", "program:", "program:\n  pauses: true")
    repository.commit()
    assert cli(GATE).code == 0
    assert Path("events").read_text().split()[::2] == ["ready", "ready", "timed", "timed"] * 3


def test_the_sides_of_a_cpu_pair_take_turns_on_one_cpu(cli, repository, monkeypatch):
    monkeypatch.setenv("MOCK_CALLS", str(Path("calls").resolve()))
    edit(repository.folder / "variant.yaml", "program:", "program:\n  pauses: true")
    repository.declare({"options": {"threads": 1}})
    repository.commit()
    assert cli(GATE).code == 0
    turns = [line.split() for line, _ in groupby(Path("calls").read_text().splitlines())]
    assert list(Counter(pid for pid, _ in turns).values()) == [1 + TURNS] * 6  # And a warm-up.
    assert {cpus for _, cpus in turns} == {"1"}


@needs_accounts
@pytest.mark.parametrize(("head_s", "code"), [(0.0046, 1), (0.004, 0)], ids=["15% loss", "none"])
def test_it_decides_while_other_work_runs_on_every_core(cli, repository, monkeypatch, head_s, code):
    """The program has the default threads, and does not say that it pauses."""
    monkeypatch.delenv(disturbance.IGNORE)
    repository.commit(work_s=0.004)
    repository.script("head", work_s=head_s)
    with every_core_busy():
        ran = cli("gate --base HEAD --pairs 4")
    assert (ran.code, "busy in 4 of the rounds" in ran.out) == (code, True), ran.out


def test_a_head_that_does_not_build_fails_even_if_the_base_did_not_either(cli, repository):
    repository.declare({}, {"variant": "cpu"})
    edit(repository.folder / "variant.yaml", "program:", "program:\n  build: [/bin/false]")
    repository.commit()
    assert (cli(GATE).code, verdicts()[0]) == (4, ("time", "not measured"))


def test_one_more_launch_is_a_regression(cli, repository):
    repository.commit(launches=7)
    repository.script("head", launches=8)
    assert cli(GATE).code == 1
    assert verdicts() == [("time", "pass"), ("launches", "regression")]


@pytest.mark.parametrize(
    ("fault", "code", "verdict"),
    [
        ("last_slot", 3, "wrong result"),
        ("raise", 4, "not measured"),
        ("n", 4, "not measured"),
        ("less_secure", 4, "not measured"),
    ],
)
def test_a_faster_head_does_not_pass_unless_it_is_right(cli, repository, fault, code, verdict):
    repository.declare({}, {"options": {"fault": "sound"}})
    repository.commit()
    repository.script("head", **{fault: 0.5})
    edit(repository.folder / "variant.yaml", "default: none", f"default: {fault}")
    assert cli(GATE, "--allow-inconclusive").code == code
    assert verdicts() == [("time", verdict), ("time", "pass")]


def test_it_never_passes_on_nothing(cli, repository):
    repository.git("commit", "--allow-empty", "--message=empty")
    ran = cli(GATE, "--allow-inconclusive")
    assert ran.code == 4
    assert "base: there is no variant mock" in ran.out
    assert verdicts() == [("time", "missing"), ("time", "not measured")]


def test_cells_that_only_the_head_has_are_listed(cli, repository):
    repository.declare({}, {"params": "toy-bgv"}, {"variant": "cpu"}, {"variant": "tuned"})
    manifest = repository.folder / "variant.yaml"
    edit(manifest, "device: cpu", "device: cpu\nschemes: [ckks]")
    repository.commit()
    edit(manifest, "schemes: [ckks]", "")
    ran = cli(GATE)
    assert ran.code == 0
    last = "missing" if machine.gpu() else "left out"
    assert [verdict for _, verdict in verdicts()] == ["pass", "missing", "missing", last]
    assert "mock does not run hadd on BGV" in ran.out
    assert "no version of its own of cpu" in ran.out


@pytest.mark.parametrize(
    ("fault", "code", "verdict"), [("last_slot", 3, "wrong result"), ("raise", 4, "not measured")]
)
def test_a_cell_that_only_the_head_has_must_be_right(cli, repository, fault, code, verdict):
    repository.commit()
    shutil.copytree(repository.folder, "plugins/new")
    repository.declare({}, {"variant": "new", "options": {"fault": fault}})
    assert (cli(GATE).code, verdicts()) == (code, [("time", "pass"), ("time", verdict)])


def test_the_baseline_of_a_cell_that_is_left_out_is_not_run(cli, repository):
    failing = {"variant": "mock", "options": {"fault": "raise"}}
    repository.declare({}, {"variant": "tuned", "speedup_over": [failing]})
    repository.commit()
    assert cli(GATE).code == (4 if machine.gpu() else 0)


def test_a_base_that_does_not_build_is_not_just_missing(cli, repository):
    shutil.copytree(repository.folder, "plugins/other")
    repository.declare({}, {"variant": "other"})
    manifest = repository.folder / "variant.yaml"
    edit(manifest, "program:", "program:\n  build: [/bin/false]")
    repository.commit()
    edit(manifest, "/bin/false", "/bin/true")
    assert (cli(GATE).code, verdicts()) == (4, [("time", "not measured"), ("time", "pass")])


def test_a_floor_alone_does_not_pass_a_variant_that_the_base_has(cli, repository):
    repository.commit()
    edit(
        repository.folder / "variant.yaml",
        "options:",
        "options:\n  tile: {default: 1, help: Size.}",
    )
    rival = RIVAL["speedup_over"][0] | {"at_least": 1.2}
    repository.declare({"options": {"tile": 4}, "speedup_over": [rival]})
    repository.script("head", none=1.3, rival=2)
    assert cli(GATE).code == 4
    assert [verdict for _, verdict in verdicts()] == ["missing", "missing", "pass", "not measured"]


def test_a_users_text_stays_text(cli, repository):
    name = "=a<b>&c_$(x)%*"
    repository.folder = repository.folder.rename(repository.folder.with_name(name))
    repository.declare({"variant": name})
    repository.commit()
    assert cli(GATE, "--markdown", "gate.md").code == 0
    assert name in ElementTree.parse("gate.xml").find(".//testcase").get("classname")
    assert r"=a\<b\>\&c\_\$(x)%\*" in Path("gate.md").read_text()


def test_a_cell_named_by_flags(cli, repository):
    repository.commit(rival=2)
    ran = cli(f"{GATE} --workload hadd --params toy --variant mock --over mock:fault=rival")
    assert ran.code == 0
    assert re.search(r"speedup over mock.* (2\.0\d|1\.99)x", ran.out)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("gate", "give --base"),
        ("gate --base nowhere", "must be a wheel, or a commit"),
        ("gate --base=--all", "must be a wheel, or a commit"),
        ("gate --base none.whl", "no such file"),
        ("gate --base text.whl", "not a readable wheel"),
        ("gate --base HEAD --pairs 2", "from 3 to 10000"),
        ("gate --base HEAD --margin 5", "such as 5%"),
        ("gate --base HEAD --variant mock", "all of --workload, --params and --variant"),
        ("gate --base HEAD --file none.yaml", "none.yaml"),
        ("gate --base HEAD --update", "go with --counts"),
        ("gate --base HEAD --markdown plugins", "plugins"),
    ],
)
def test_bad_arguments(cli, repository, line, message):
    Path("text.whl").write_text("not a zip file")
    repository.commit()
    ran = cli(line)
    assert (ran.code, message in ran.err) == (2, True), ran.err
    assert not Path("runs").exists()


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([], "at least one entry"),
        ([{"varient": "cpu"}], "varient"),
        ([{"margin": 5}], "margin = 5"),
        ([{}, {"variant": "absent"}], "cells.1: variant = absent"),
        ([{"options": {"colour": 1}}], "cells.0: colour"),
        ([{}, {}], "declared twice"),
        ([{"speedup_over": [{"variant": "mock"}]}], "must differ from the cell itself"),
        ([{}] * 201, "200"),
    ],
)
def test_bad_declarations(cli, repository, cells, message):
    repository.declare(*cells)
    ran = cli("gate --base HEAD")
    assert (ran.code, "gate.yaml: " in ran.err, message in ran.err) == (2, True, True), ran.err
