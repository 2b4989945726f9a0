"""Changes to a parameter set in `--set` and `vary`, and a study's results as numbers."""

import os
import shutil
from pathlib import Path

import pytest
import yaml
from batch import measured

from cipherbench import BadInput, load_parameters, load_results, report
from cipherbench.exhibits import all_exhibits
from cipherbench.measure.job import job_for, make_job
from cipherbench.parameters import named_sets
from cipherbench.store import Store

ROOT = Path(__file__).parents[2]


def declare(**keys):
    Path("plugins/study").mkdir(parents=True, exist_ok=True)
    sweep = {"title": "Study", "workloads": ["hadd"], "params": ["toy"], "variants": ["cpu"]}
    Path("plugins/study/exhibit.yaml").write_text(yaml.safe_dump(sweep | keys, sort_keys=False))
    return all_exhibits()["study"]


CHANGES = [
    ("toy", {"log_n": "13"}, {"log_n": 13}),
    ("toy", {"n": "4096"}, {"n": 4096, "log_n": None}),
    ("toy", {"dnum": "01"}, {"dnum": 1}),
    ("toy", {"log_q": 200}, {"log_q": 200, "levels": None}),
    ("toy", {"prime_bits": "50,40, 40"}, {"levels": 2, "prime_bits": [50, 40, 40]}),
    ("toy", {"special_bits": "[55]", "dnum": "null"}, {"special_bits": [55], "dnum": None}),
    (
        "toy",
        {"bases": "[[0],[0,1],[0,1,2],[0,2,1,3]]"},
        {"bases": [[0], [0, 1], [0, 1, 2], [0, 2, 1, 3]]},
    ),
    ("toy", {"double_rescale": 1}, {"double_rescale": 1}),
    ("toy", {"scheme": "BGV", "p": 65537}, {"scheme": "bgv", "p": 65537}),
    ("toy-bgv", {"scheme": "ckks", "p": "null"}, {"scheme": "ckks", "p": None}),
]


@pytest.mark.parametrize(("name", "given", "written"), CHANGES)
def test_a_change_gives_what_an_edited_file_would(name, given, written):
    keys = yaml.safe_load(named_sets()[name].read_text()) | written
    expected = load_parameters({key: value for key, value in keys.items() if value is not None})
    job = make_job("hadd", name, "cpu", given)
    assert job.digest == expected.digest != load_parameters(name).digest
    again = job_for(job.cell)
    assert (again.cell, again.digest, job.cell.options) == (job.cell, job.digest, {})


def test_every_key_of_a_file_may_be_given():
    for name in ("toy-compare", "toy-bfv", "gme"):
        keys = yaml.safe_load(named_sets()[name].read_text())
        given = {key: str(value) for key, value in keys.items() if key != "description"}
        assert make_job("hadd", name, "hundred_x", given).digest == load_parameters(name).digest


def test_no_time_moves_to_another_point_when_a_file_is_edited(cli, rows):
    shutil.copytree(ROOT / "tests/mock/mock", "plugins/mock")
    own, manifest = Path("plugins/mock/sets/own.yaml"), Path("plugins/mock/variant.yaml")
    own.parent.mkdir()
    own.write_text("{scheme: ckks, log_n: 10, levels: 1}")
    keys = {"params": ["own"], "variants": ["mock"]}
    exhibit = declare(**keys, vary={"fault": ["none", "a"], "log_n": [10, 11]})
    measured(Store(Path(), "here"), exhibit.cells("quick"))

    def shown():
        os.utime("plugins/study/exhibit.yaml")  # This process would remember its cells.
        assert cli("report study").code == 0
        table = rows("paper_tables/*/study.csv")
        return {(row["Panel"], row["Point"], row["Time (us)"]) for row in table if row["Time (us)"]}

    before = shown()
    own.write_text("{scheme: ckks, log_n: 11, levels: 1}")
    assert (shown(), len(before)) == (before, 4)
    manifest.write_text(manifest.read_text().replace("default: none", "default: a"))
    assert shown() <= before


def test_a_variants_option_keeps_its_meaning():
    own, other = (make_job("hmult", "neo-C", v, {"alpha_tilde": 4}) for v in ("neo", "hundred_x"))
    assert (str(own.cell), other.cell.params) == (
        "hmult neo-C neo alpha_tilde=4",
        "neo-C[alpha_tilde=4]",
    )


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ("dnum=99", "dnum = 99: must be at most the number of primes"),
        ("log_n=big", "log_n = 'big'"),
        ("log_n=12.5", "log_n = 12.5"),
        ("prime_bits=[40", "must be a number, a word or a list"),
        ("logn=12", "its set takes scheme, log_n"),
    ],
)
def test_a_bad_change_is_named(cli, pair, message):
    ran = cli("run hadd --variant cpu --params toy --set", pair)
    assert (ran.code, message in ran.err) == (2, True), ran.err


def test_run_and_compare_change_a_named_set_or_a_file(cli, rows):
    used = cli("run hmult --variant cpu --params toy --set log_n=12 --set dnum=1 --json").record
    assert (used["effective"]["n"], used["effective"]["dnum"]) == (4096, 1)
    Path("set.yaml").write_text("{scheme: ckks, log_n: 10, levels: 1}")
    assert cli("compare cpu cpu:fuse=false --params set.yaml --set levels=2").code == 0
    found = [(row["Set"], bool(row["Speedup"])) for row in rows("comparisons/*/*.csv")]
    assert found == [("set.yaml[levels=2]", True)] * 2
    assert not load_results()["stale"].any()


def test_a_study_is_a_line_over_its_key_and_skips_what_is_invalid(cli):
    exhibit = declare(vary={"dnum": [1, 99], "log_n": [12, 10, 99, 11]})
    assert len(exhibit.skipped) == 5
    assert "log_n = 99" in exhibit.skipped[0] and "dnum = 99: must be at most" in exhibit.skipped[1]
    store = Store(Path(), "here")
    times = {r.effective.n: r.median_s * 1e6 for r in measured(store, exhibit.cells("quick"))}
    drawing = exhibit.draw(report.read_results(store))
    assert [row[-1].startswith("skipped: ") for row in drawing.table.rows].count(True) == 5
    (axes,) = drawing.figure.axes
    (line,) = (line for line in axes.lines if line.get_linestyle() == "-")
    assert (axes.get_xlabel(), list(line.get_xdata())) == ("log_n", [10, 11, 12, 99])
    assert list(line.get_ydata()[:3]) == pytest.approx([times[2**k] for k in (10, 11, 12)])


def test_lists_may_be_varied_and_a_misspelt_choice_is_refused(cli):
    exhibit = declare(vary={"prime_bits": [40, [50, 40, 40, 40]]})
    assert [cell.params for cell in exhibit.cells("quick")][1] == "toy[prime_bits=50,40,40,40]"
    with pytest.raises(BadInput, match="simd = portible: must be one of"):
        declare(vary={"simd": ["auto", "portible"]})
    assert len(declare(vary={"log_n": [10, "abc", 11.5, None]}).skipped) == 3
    with pytest.raises(BadInput, match="log_n: has a value twice"):
        declare(vary={"log_n": [10, 11, 10]})


def test_only_what_rests_on_a_stale_record_is_marked(cli, rows):
    for name in ("first", "second"):
        shutil.copytree(ROOT / "tests/mock/mock", f"plugins/{name}")
    exhibit, store = declare(variants=["first", "second", "cpu"]), Store(Path(), "here")
    measured(store, exhibit.cells("quick"))

    def marks():
        assert cli("report study --platform here").code == 0
        flags = [row.get("Stale", "") for row in rows("paper_tables/here/study.csv")]
        assert ("Stale:" in Path("figures/here/study.svg").read_text()) == any(flags)
        assert ("Stale" in Path("paper_tables/here/study.tex").read_text()) == any(flags)
        return flags

    def edit(name):
        with Path(f"plugins/{name}/mock.py").open("a") as program:
            program.write("# Edited.\n")

    assert marks() == ["", "", ""]
    edit("second")
    assert marks() == ["", "yes", ""]
    stale = load_results("here").set_index("variant")["stale"]
    assert dict(stale) == {"cpu": False, "first": False, "second": True}
    measured(store, exhibit.cells("quick"))
    edit("first")  # Every speedup rests on the baseline.
    assert marks() == ["yes", "yes", "yes"]
    assert [path.name for path in Path("paper_tables/here").glob("*.csv")] == ["study.csv"]


def test_results_load_as_typed_columns_with_every_digit(cli):
    Path("set.yaml").write_text("{scheme: bfv, log_n: 10, levels: 3, p: 1125899906826241}")
    record = cli("run hadd --variant cpu --params set.yaml --json --platform here").record
    cli("run hadd --variant cpu --params toy --platform here --set level=0 --set batch=2")
    cli("run mm --variant cpu --params lite-toy --platform here")
    frame = load_results("here")
    assert (frame["median_s"][0], frame["plain_modulus"][0]) == (
        record["median_s"],
        1125899906826241,
    )
    assert [str(frame[name].dtype) for name in ("n", "log_q", "stale")] == [
        "Int64",
        "float64",
        "bool",
    ]
    assert (list(frame["batch"].isna()), frame["options"][1]) == (
        [False, False, True],
        "batch=2 level=0",
    )
    with pytest.raises(BadInput, match="has no records; these have: h100, here"):
        load_results("absent")
