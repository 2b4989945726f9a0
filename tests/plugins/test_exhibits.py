"""Users' workloads, sets, sweeps and figures, and their variants in our exhibits."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml

from cipherbench import exhibits
from cipherbench.lite.benchmarks import LITE_WORKLOADS

ROOT = Path(__file__).parents[2]
ONLY_ON_GPUS = ["cipherbench-deep-stages", "gme-tab-8", "neo-tab-5"]
SWEEP = {"title": "A sweep", "workloads": ["hadd"], "params": ["toy"], "variants": ["cpu"]}


def write(name, text):
    path = Path("plugins", name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def test_the_examples(cli, rows, monkeypatch):
    page = (ROOT / "docs/extending.md").read_text()
    ((setting, _, *words),) = map(shlex.split, re.findall(r"```console\n(.*)\n```", page))
    shutil.copytree(ROOT / "examples", "examples")
    monkeypatch.setenv(*setting.split("="))
    assert cli("", *words).code == 0
    swept = [(r["Panel"], r["Point"], r["Origin"]) for r in rows("paper_tables/*/by_level.csv")]
    panels = ["cubic, small", "hmult, small"]
    assert swept == [(panel, f"level={n}", "measured") for panel in panels for n in (3, 4, 5)]
    assert [float(r["Precision (bits)"]) > 10 for r in rows("paper_tables/*/precision.csv")] == [
        True
    ] * 3
    (figure,) = Path().glob("figures/*/precision.svg")
    report = Path("results", figure.parent.name, "report/plugins.html").read_text()
    assert "Precision after one operation" in report
    assert not Path("figures/h100").exists()


@pytest.mark.parametrize(
    ("form", "exceptions"),
    [
        (
            "cpu",
            [
                "cipherbench-kernels",
                "boostcom-tab-4",
                "cipherbench-neo",
                "cipherbench-hoisting",
                *ONLY_ON_GPUS,
            ],
        ),
        ("cuda", ["thesis-fig-4.3"]),
    ],
)
def test_a_variant_is_planned_for_every_exhibit_of_its_workloads(cli, form, exceptions):
    cli("variant new mine --form", form)
    with Path("plugins/mine/variant.yaml").open("a") as manifest:
        manifest.write("schemes: [bgv, bfv, ckks]\n")
    lacking = set()
    for name, exhibit in exhibits.all_exhibits().items():
        variants = {c.variant for c in exhibit.cells("paper") if c.workload not in LITE_WORKLOADS}
        lacking |= {name} if variants and "mine" not in variants else set()
    without_variants = {"cipherbench-img-col", "thesis-tab-5.7", "thesis-tab-5.8"}
    of_neo = {f"neo-fig-{n}" for n in (3, *range(12, 18))} | {f"neo-tab-{n}" for n in (2, 7, 8)}
    of_one = {
        *of_neo,
        *("cipherbench-floor", "thesis-fig-4.7", "boostcom-fig-6"),
        "thesis-fig-4.2",
        "thesis-fig-5.4",
        "boostcom-fig-2",
        "multigpu-fig-4",
        "cipherbench-exchanges",
    }
    of_gme = {"gme-tab-4", "cipherbench-validation", "cipherbench-blind", "cipherbench-clusters"}
    of_gme |= {f"gme-fig-{n}" for n in (6, 7, 8)}
    assert lacking == {*of_gme, *of_one, *without_variants, *exceptions}


def test_a_measured_variant_is_a_new_series(cli, rows, mock):
    assert cli("run hadd --variant mock --params gme").code == 0
    assert cli("report --platform", next(Path("results").iterdir()).name).code == 0
    assert any(
        "mock" in text for row in rows("paper_tables/*/gme-tab-7.csv") for text in row.values()
    )


def test_a_sweep_keeps_users_text_and_shows_a_lost_cell(cli, rows, mock):
    keys = {"title": "<b>$x$ & 5%", "variants": ["cpu", "mock"]}
    write(
        "mine/exhibit.yaml", yaml.safe_dump(SWEEP | keys | {"vary": {"fault": ["=$_$", "raise"]}})
    )
    assert cli("reproduce mine --platform here --no-draw").code == 4
    assert cli("report --platform here").code == 0
    (table,) = Path().glob("paper_tables/*/mine.csv")
    found = [(r["Variant"], r["Origin"], r["Notes"][:7]) for r in rows(str(table))]
    assert found[-1] == ("mock", "", "crashed")
    assert found[1][:2] == ("mock", "measured")
    report = Path("results", table.parent.name, "report/plugins.html").read_text()
    assert "&lt;b&gt;$x$ &amp; 5%" in report
    assert "<b>$x$" not in report


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"varients": []}, "varients"),
        ({"variants": []}, "variants"),
        ({"variants": ["absent"]}, "variant = absent"),
        ({"workloads": ["absent"]}, "workloads = absent"),
        ({"params": ["absent"]}, "params = absent"),
        ({"vary": {"absent": [1]}}, "vary: absent"),
        ({"vary": {"level": [99]}}, "level = 99"),
        (
            {"vary": {key: [*range(1, 101)] for key in ("seed", "steps", "batch")}},
            "1,000,000 cells",
        ),
    ],
)
def test_a_bad_sweep_is_refused(cli, keys, message):
    write("mine/exhibit.yaml", yaml.safe_dump(SWEEP | keys))
    ran = cli("reproduce mine")
    assert (ran.code, "exhibit.yaml: " in ran.err, message in ran.err) == (2, True, True), ran.err
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("name", "text", "line", "message"),
    [
        ("mine/exhibit.py", "\n1 / 0", "reproduce mine", "line 2: ZeroDivisionError"),
        ("mine/exhibit.py", "exhibit = 1", "reproduce mine", "instance of Exhibit"),
        ("claims/exhibit.yaml", yaml.safe_dump(SWEEP), "list exhibits", "is taken"),
        ("mine/workload.py", "def", "run mine --variant cpu --params toy", "SyntaxError"),
        ("hadd/workload.py", "", "run hadd --variant cpu --params toy", "already"),
        ("mine/sets/toy.yaml", "", "run hadd --variant cpu --params toy", "already"),
    ],
)
def test_a_bad_file_is_named(cli, name, text, line, message):
    write(name, text)
    ran = cli(line)
    assert (ran.code, name in ran.err, message in ran.err) == (2, True, True), ran.err
