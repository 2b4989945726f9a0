"""Floors under a speedup, and what the gate keeps over commits."""

import csv
import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

import pytest

from cipherbench.gate import history, sampling
from cipherbench.gate.kept import Estimate, KeptRun, Reading
from cipherbench.host import machine
from cipherbench.records import Platform

GATE = "gate --seed 1 --pairs 3 --junit gate.xml --base"
START = datetime(2026, 1, 1, tzinfo=UTC)


def over_rival(at_least):
    rival = {"variant": "mock", "options": {"fault": "rival"}, "at_least": at_least}
    return {"speedup_over": [rival]}


def verdicts():
    cases = ElementTree.parse("gate.xml").iter("testcase")
    return [(case[0].get("message") or case[0].text).split(";")[0] for case in cases]


def test_a_floor_catches_the_drift_that_no_single_commit_shows(cli, repository):
    repository.declare(over_rival(2))
    repository.commit(none=1, rival=2.1, noise=0)
    found = []
    for time in (1.03, 1.06, 1.3):
        repository.commit(none=time, rival=2.1, noise=0)
        repository.git("checkout", ".")
        found.append((cli(GATE, "HEAD^", "--keep").code, verdicts()))
    assert found == [
        (0, ["pass", "pass", "pass"]),
        (1, ["pass", "pass", "regression"]),
        (1, ["regression", "regression", "regression"]),
    ]

    ran = cli("history")
    last = repository.git("rev-parse", "--short=12", "HEAD").decode().strip()
    (table,) = Path("history").glob("*.csv")
    rows = list(csv.DictReader(table.read_text().splitlines()))
    values = [1030, 1060, 1300, 2.1 / 1.03, 2.1 / 1.06, 2.1 / 1.3]
    assert [float(row["Value"]) for row in rows] == pytest.approx(values, rel=0.01)
    steps = [(r["Commit"], r["Step"].split()[-1], r["Evidence"]) for r in rows if r["Step"]]
    assert steps == [(last, "worse", "timed side by side")] * 2
    plot = table.with_suffix(".svg").read_text()
    assert (plot.count("%, worse"), "at least 2x" in plot) == (2, True)
    assert (ran.code, ran.out.count(last)) == (0, 2)


@pytest.mark.parametrize(("at_least", "code", "verdict"), [(1.5, 0, "pass"), (3, 1, "regression")])
def test_a_floor_is_checked_when_the_base_lacks_the_variant(
    cli, repository, at_least, code, verdict
):
    repository.git("commit", "--allow-empty", "--message=nothing")
    repository.declare(over_rival(at_least))
    repository.script("head", rival=2)
    assert (cli(GATE, "HEAD").code, verdicts()) == (code, ["missing", "missing", verdict])
    assert {side for side, _ in repository.runs()} == {"head"}


def test_a_floor_whose_baseline_cannot_run_does_not_pass(cli, repository, nvml):
    nvml(cards=[])
    repository.declare({"speedup_over": [{"variant": "hundred_x", "at_least": 2}]})
    repository.commit()
    assert (cli(GATE, "HEAD").code, verdicts()) == (4, ["pass", "left out", "not measured"])


def test_a_floor_is_not_judged_on_fewer_threads_than_it_was_set_for(cli, repository, monkeypatch):
    monkeypatch.setattr(machine, "threads", lambda: 2)
    monkeypatch.setattr(sampling.disturbance, "is_ignored", lambda: False)
    monkeypatch.setattr(sampling.disturbance, "is_quiet", lambda: False)
    repository.declare(over_rival(1.5))
    repository.commit(rival=2)
    ran = cli(GATE, "HEAD")
    assert (ran.code, verdicts()) == (4, ["pass", "pass", "inconclusive"])
    assert Path("gate.xml").read_text().count("cannot show a loss in sharing work") == 2


@pytest.mark.parametrize("value", [0, -1, float("inf"), "twice"])
def test_a_bad_floor_is_named(cli, repository, value):
    repository.declare(over_rival(value))
    ran = cli(GATE, "HEAD")
    assert (ran.code, "at_least" in ran.err) == (2, True)


def about(value, spread=0.005):
    return Estimate(value=value, low=value / (1 + spread), high=value * (1 + spread))


def kept(number, value, change=None, gpu="Card", cell="hadd toy mine", spread=0.005, **more):
    """The run of the commit with this number. `change` is against the commit before it."""
    head, paired = about(value, spread), change and about(change)
    return KeptRun(
        time=START + timedelta(days=99 - number),  # Older commits were measured later.
        commit=f"c{number}",
        committed=START + timedelta(hours=number),
        base=f"c{number - 1}",
        build="Release",
        platform=Platform(gpu=gpu, cpu="Host", threads=2, memory_bytes=1),
        verdict="pass",
        readings=[
            Reading(cell=cell, measure="time", head=head, change=paired, margin=0.05, **more)
        ],
    )


@pytest.mark.parametrize(
    ("second", "steps"),
    [
        (kept(1, 1.2, 1.2), [(1.2, True)]),
        (kept(1, 0.5, 0.5), [(0.5, True)]),
        (kept(1, 1.04, 1.04), []),
        (kept(1, 1.5, 1), []),
        (kept(1, 1, 1.2), [(1.2, True)]),
        (kept(5, 1.2, 1), [(1.2, False)]),
        (kept(5, 1.2, 1, spread=0.2), []),
        (kept(5, 1.9, 1, was_busy=True), []),
    ],
    ids=[
        "slower",
        "faster",
        "within the margin",
        "only the machine changed",
        "the machine hides it",
        "commits between",
        "too noisy to say",
        "a busy host",
    ],
)
def test_a_step_is_a_change_that_is_shown_to_exceed_the_margin(second, steps):
    (found,) = history.by_platform([second, kept(0, 1)]).values()
    assert found.commits == ["c0", second.commit]
    assert [(step.change, step.is_paired) for step in found.tracks[0].steps] == steps


def test_platforms_are_apart_and_a_bad_file_costs_only_itself(cli):
    folder, awkward = Path("gate-history"), "=$x$ <b>"
    for run in (kept(0, 1, cell=awkward), kept(1, 2, cell=awkward), kept(2, 9, gpu="Other")):
        run.write(folder / run.platform.gpu)
    (folder / "gate-cut.json").write_text(json.dumps({"format": 1}))
    ran = cli("history")
    assert (ran.code, "gate-cut.json" in ran.err) == (2, True)
    assert {path.stem for path in Path("history").iterdir()} == {"card-host-2t", "other-host-2t"}
    assert f"{awkward}: time" in ElementTree.parse("history/card-host-2t.svg").getroot().itertext()
    assert "\n=" not in Path("history/card-host-2t.csv").read_text()


@pytest.mark.parametrize(
    ("line", "rule"),
    [
        ("history", "has no kept results"),
        ("gate --counts --keep", "does not go with --counts"),
        ("gate --base HEAD --keep gate.yaml", "is not a folder"),
    ],
)
def test_bad_input_is_refused_before_any_work(cli, repository, line, rule):
    ran = cli(line)
    assert (ran.code, rule in ran.err) == (2, True)
