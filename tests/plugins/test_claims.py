"""The claims of a user's sweep are judged by the rule for the papers' claims."""

import json
import shutil
from pathlib import Path

import pytest
import yaml

from cipherbench import exhibits, report
from cipherbench.store import Store, this_platform

SWEEP = {
    "title": "A study",
    "workloads": ["hadd"],
    "params": ["toy"],
    "variants": ["slow", "fast"],
    "vary": {"fault": ["a", "b"]},
}
SIDES = {"variant": "fast", "over": "slow"}


@pytest.fixture
def study(cli, monkeypatch):
    """Two variants that report scripted times: `fast` is 2 and then 8 times as fast as `slow`."""
    monkeypatch.setenv("MOCK_RUNS", str(Path("runs").resolve()))
    for name, times in {"slow": {"a": 8, "b": 8}, "fast": {"a": 4, "b": 1}}.items():
        folder = shutil.copytree(Path(__file__).parents[1] / "mock/mock", Path("plugins", name))
        (folder / "script.json").write_text(json.dumps(times | {"side": name, "noise": 0}))
    Path("plugins/study").mkdir()

    def declare(*claims):
        declared = SWEEP | {"claims": [{"id": "c"} | SIDES | claim for claim in claims]}
        Path("plugins/study/exhibit.yaml").write_text(yaml.safe_dump(declared))

    return declare


def test_each_form_is_judged_and_reported(cli, rows, study):
    cases = {
        "holds": ({"at_least": 1.9}, "bound", "2", "reproduced"),
        "worst": ({"at_least": 3}, "bound", "2", "missed"),
        "there": ({"at_least": 3, "where": {"fault": "b"}}, "bound", "8", "reproduced"),
        "under": ({"at_most": 5}, "bound", "8", "missed"),
        "range": ({"at_least": 1.5, "at_most": 3}, "range", "8", "missed"),
        "near": ({"at_least": 2.2, "at_most": 100}, "range", "2", "missed"),
        "within": ({"at_least": 1.9, "at_most": 100}, "range", "2", "reproduced"),
        "about": ({"about": 4.2}, "point", "4", "reproduced"),
        "wrong": (
            {"at_least": 2, "variant": "slow", "over": "FAST"},
            "bound",
            "0.125",
            "contradicted",
        ),
    }
    study(*({"id": name} | case[0] for name, case in cases.items()))
    assert cli("reproduce study --platform here --no-draw").code == 0
    assert cli("report --platform here").code == 0
    found = {r["id"]: r for r in rows("paper_tables/here/claims.csv") if r["system"] == "plugins"}
    assert {key: (r["form"], r["ours"], r["verdict"]) for key, r in found.items()} == {
        f"study/{name}": case[1:] for name, case in cases.items()
    }
    assert "at hadd, toy, fault=a, which is the worst of 2 points" in found["study/worst"]["reason"]
    assert found["study/worst"]["reason"] in Path("results/here/report/plugins.html").read_text()


def test_a_claim_waits_for_all_of_its_points(cli, study):
    study({"at_least": 1.5})
    for variant in ("slow", "fast"):
        assert cli(f"run hadd --params toy --set fault=b --variant {variant}").code == 0
    results = report.read_results(Store(Path(), this_platform().name))
    found = exhibits.all_exhibits()["study"].draw(results).findings["study/c"]
    assert "no verified time for 2 of its 4 cells" in found


@pytest.mark.parametrize(
    ("claims", "message"),
    [
        ([{}], "give at_least, at_most"),
        ([{"at_least": 2, "about": 2}], "give at_least, at_most"),
        ([{"about": 1}], "claims no effect"),
        ([{"at_least": 0}], "at_least"),
        ([{"at_least": 3, "at_most": 2}], "must not be above at_most"),
        ([{"at_least": 2, "variant": "cpu"}], "variant = cpu: must be one of slow, fast"),
        ([{"at_least": 2, "over": "fast"}], "must be another variant"),
        ([{"at_least": 2, "where": {"dnum": 2}}], "must be one of workload, params, fault"),
        ([{"at_least": 2, "where": {"fault": "c"}}], "has no such point"),
        ([{"at_least": 2}, {"at_least": 3}], "two claims have this id"),
    ],
)
def test_a_bad_claim_is_refused_before_anything_is_measured(cli, study, claims, message):
    study(*claims)
    ran = cli("reproduce study")
    assert (ran.code, "exhibit.yaml: " in ran.err, message in ran.err) == (2, True, True), ran.err
    assert not Path("results").exists()
