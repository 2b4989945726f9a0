"""`variant new --ci`: its files, and its workflow's steps in a scratch repository."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from cipherbench.gate.declaration import make_plan, read_declaration

WORKFLOW = Path(".github/workflows/cipherbench.yml")


def git(*words):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *words], check=True, capture_output=True)


@pytest.mark.parametrize(
    ("form", "name", "cells"),
    [
        ("cpu", "no", ["hmult toy no", "hmult toy cpu"]),
        ("cuda", "mine", ["hmult gme-48 mine", "hmult gme-48 hundred_x"]),
        ("program", "a-1", ["ntt toy a-1", "ntt toy cpu"]),
    ],
)
def test_each_form_has_a_gate_and_a_sound_workflow(cli, monkeypatch, form, name, cells):
    assert cli(f"variant new {name} --form {form} --ci --out repository").code == 0
    monkeypatch.chdir("repository")
    assert list(make_plan(read_declaration(Path("gate.yaml")), None).entrants) == cells
    assert cli("gate --counts").code == 0
    if not shutil.which("actionlint"):
        pytest.skip("needs actionlint to check the workflow")
    git("init")
    done = subprocess.run(["actionlint"], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


def test_what_the_gate_leaves_is_not_committed_but_a_platforms_records_are(cli):
    git("init")
    cli("variant new mine --ci")
    kept = ["gate.yaml", "gate.counts.json", "results/mine/records/a.json", "figures/own.pdf"]
    left = ["gate.md", "gate-history/gate-1.json", ".snakemake/log", "figures/h100/a.svg"]
    ignored = subprocess.check_output(["git", "check-ignore", *kept, *left], text=True)
    assert ignored.split() == left


def test_a_variant_that_exists_gets_its_ci_and_nothing_is_replaced(cli):
    cli("variant new mine")
    Path("plugins/mine/backend.cpp").write_text("// Mine.")
    Path("gate.yaml").write_text("counts: [{workload: hadd, params: toy}]")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    ran = cli("variant new mine --ci")
    assert (ran.code, WORKFLOW.exists()) == (0, True)
    assert 'variant: "mine"' in ran.out
    assert {path: path.read_bytes() for path in before} == before


def run_job(job, event, runner):
    """Run a job's commands as a runner would, and return the exit code of the first that fails.

    The cipherbench under test stands in for the one that the job would install.
    """
    variables = {"HOME": runner, "GITHUB_STEP_SUMMARY": runner / "summary", "NUMBER": "7"}
    variables |= {"GITHUB_REPOSITORY": "me/mine", "BASE": "0" * 40, "XDG_CACHE_HOME": runner}
    variables["GITHUB_EVENT_NAME"] = event
    variables["PATH"] = f"{runner}:{sys.prefix}/bin:{os.environ['PATH']}"
    code = 0
    for step in yaml.safe_load(WORKFLOW.read_text())["jobs"][job]["steps"]:
        condition = step.get("if", "")
        is_for_another = "event_name" in condition and f"'{event}'" not in condition
        is_wanted = "run" in step and step.get("name") != "Install cipherbench"
        if is_wanted and not is_for_another and (not code or "!cancelled()" in condition):
            script = step["run"].replace("gate --base", "gate --pairs 3 --base")
            environment = os.environ | {name: str(value) for name, value in variables.items()}
            ended = subprocess.call(["bash", "-e", "-c", script], env=environment)
            code = code or ended
    return code


def test_the_workflow_keeps_a_push_and_reports_a_broken_pull_request(cli, tmp_path_factory):
    runner = tmp_path_factory.mktemp("runner")
    (runner / "gh").write_text('#!/bin/sh\necho "$@" > "$HOME/posted"\n')
    (runner / "gh").chmod(0o755)
    cli("variant new mine --form program --ci")
    # Only a gross loss fails this gate, so that noise cannot.
    Path("gate.yaml").write_text(Path("gate.yaml").read_text().replace("0.05", "0.99"))
    git("init")
    git("add", "--all")
    git("commit", "--message=first")
    assert run_job("counts", "push", runner) == 0
    assert run_job("times", "push", runner) in (0, 4)  # Three pairs may be inconclusive.
    assert "timed against itself" in (runner / "summary").read_text()
    assert len(list(runner.glob("gate-history/me/mine/*.json"))) == 1
    assert len(list(Path("history").glob("*.svg"))) == 1

    program = Path("plugins/mine/program.py")
    program.write_text("raise SystemExit('broken')\n" + program.read_text())
    git("commit", "--all", "--message=second")
    assert run_job("times", "pull_request", runner) == 4
    assert run_job("summary", "pull_request", runner) == 0
    assert (runner / "posted").read_text().startswith("pr comment 7 --repo me/mine --body-file")
    headings = [line for line in Path("comment.txt").read_text().splitlines() if "###" in line]
    assert [line.split("(")[0] for line in headings] == [
        "### Gate: not measured ",
        "### Gate: pass ",
    ]
    summary = (runner / "summary").read_text()
    assert (summary.count("### Gate"), summary.count("against itself")) == (3, 1)
