"""LITE's benchmarks through the commands."""

import math
import shutil
import subprocess
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
import scipy

from cipherbench.data import FOLDER_VARIABLE, data_folder
from cipherbench.lite.benchmarks import BENCHMARKS
from cipherbench.measure.job import make_job
from cipherbench.variants import SEARCH_PATH

GRAPH = "p sp 4 5\na 1 2 9\na 1 2 3\na 2 3 0\na 3 1 4\na 4 4 1\n"
PLUGINS = Path(__file__).parent / "plugins"


@pytest.fixture
def graph(cli):
    Path("g.gr").write_text(GRAPH)


@pytest.fixture
def guest(monkeypatch):
    monkeypatch.setenv(SEARCH_PATH, str(PLUGINS))


@pytest.fixture
def real(pytestconfig):
    def path_of(name):
        if not (path := pytestconfig.rootpath / data_folder() / name).exists():
            pytest.skip(f"needs {name}: run `cipherbench data get`, or set {FOLDER_VARIABLE}")
        return path

    return path_of


@pytest.mark.parametrize("name", BENCHMARKS)
def test_each_runs_on_a_labelled_stand_in(cli, name):
    ran = cli(f"run {name} --variant cpu --params lite-toy --json")
    assert (ran.code, ran.record["status"], ran.record["security"]) == (0, "ok", "not encrypted")
    assert ran.record["provenance"]["data"] == "seeded stand-in"
    assert ran.record["median_s"] > 0
    assert "output" not in ran.record


@pytest.mark.parametrize(
    ("words", "output"),
    [
        ("fw", [[0, 3, 3, None], [4, 0, 0, None], [4, 7, 0, None], [None, None, None, 0]]),
        ("sssp", [0, 3, 3, None]),
        ("sssp --set source=3", [4, 7, 0, None]),
        ("bc", [1, 1, 1, 0]),
        ("pagerank", pytest.approx([20 / 63] * 3 + [3 / 63])),
        ("spmv", pytest.approx([12 * math.sin(2), 0, 4 * math.sin(1), math.sin(4)])),
    ],
)
def test_a_file_needs_no_set(cli, graph, words, output):
    record = cli(f"run {words} --variant cpu --input g.gr --json").record
    assert (record["output"], record["provenance"]["data"]) == (output, "g.gr")


def test_a_set_takes_its_real_input_where_there_is_one(cli, graph, monkeypatch):
    monkeypatch.delenv(FOLDER_VARIABLE, raising=False)
    Path("inputs").mkdir()
    shutil.copy("g.gr", "inputs/256_16384.gr")
    line = "run fw --variant cpu --params lite-paper"
    assert "input     seeded stand-in" in cli(line).out
    assert "input     256_16384.gr" in cli(line, "--data", "inputs").out
    without = make_job("fw", "lite-paper", "cpu")
    monkeypatch.setenv(FOLDER_VARIABLE, "inputs")
    assert cli(line, "--json").record["check"]["values"] == 16
    assert cli(line, "--json", "--set", "vertices=9").record["check"]["values"] == 81
    before = make_job("fw", "lite-paper", "cpu")
    Path("inputs/256_16384.gr").write_text(GRAPH.replace("3 1 4", "3 1 44"))
    assert len({job.digest for job in (without, before, make_job("fw", "lite-paper", "cpu"))}) == 3


def test_a_graph_of_pannotia_is_found_under_its_own_name(tmp_path):
    (tmp_path / "ecology1.graph").write_text("3 2\n2\n1 3\n2\n")
    job = make_job("mis", "lite-paper", "cpu", data=tmp_path)
    assert (job.data, job.benchmark.vertices) == ("ecology1.graph", 3)


def test_the_large_set_has_200_mb():
    sizes = {k: make_job(k, "lite-large", "cpu").benchmark.cost.working_bytes for k in BENCHMARKS}
    assert {name for name, size in sizes.items() if not 200e6 <= size < 210e6} == {"tpacf", "fw"}


def test_the_real_matrix(cli, real):
    path = real("1138_bus.mtx")
    found = cli("run spmv --variant cpu --json --input", path).record["output"]
    expected = scipy.io.mmread(path, spmatrix=False) @ np.sin(np.arange(1, 1139))
    assert found == pytest.approx(expected, abs=0.01)


def network(path):
    arcs = [tuple(map(int, line.split()[1:])) for line in path.read_text().splitlines()[8:]]
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(sorted(arcs, key=lambda arc: -arc[2]))
    return graph


def test_the_real_distances(cli, real):
    path = real("256_16384.gr")
    found = cli("run fw --variant cpu --json --input", path).record["output"]
    lengths = dict(nx.all_pairs_dijkstra_path_length(network(path)))
    assert found == [[lengths[i][j] for j in range(1, 257)] for i in range(1, 257)]


def test_the_real_betweenness(cli, real):
    graph = network(path := real("1k_128k.gr"))
    found = cli("run bc --variant cpu --set sources=20 --json --input", path).record["output"]
    expected = nx.betweenness_centrality_subset(graph, range(1, 21), list(graph))
    assert found == pytest.approx([expected[v] for v in range(1, 1025)])


@pytest.mark.parametrize(
    ("words", "text", "message"),
    [
        ("fw", "", "fw needs --params, such as lite-paper, or --input"),
        ("hmult --input g.gr", "", "hmult needs --params"),
        ("hmult --params lite-toy", "", "hmult needs --params with a ring"),
        ("fw --params toy", "", "no such file or set of LITE; the sets are lite-large"),
        ("fw --params x", "{scheme: ckks, log_n: 12}", "x: scheme = 'ckks'"),
        ("fw --params x", "{scheme: lite, benchmarks: {bfs: {}}}", "bfs: must be one of spmv"),
        ("fw --params x", "{scheme: lite, benchmarks: {mm: {q: 1}}}", "x: mm: q = 1: unknown key"),
        ("fw --params lite-toy --set batch=2", "", "fw on cpu takes shape, vertices, arcs, seed"),
        ("fw --params lite-toy --set simd=auto", "", "--set simd: unknown key"),
        ("sad --params lite-toy --set width=20", "", "width = '20'"),
        ("stencil --params lite-large --set z=9999", "", "working set of 8.2 GB"),
        ("mm --input g.gr", "", "mm makes its own; files are for spmv, fw"),
        ("fw --input g.gr --set vertices=5", "", "g.gr already fixes it"),
        ("sssp --input g.gr --set source=5", "", "source = 5: must be a vertex, from 1 to 4"),
        ("fw --input absent.gr", "", "absent.gr: No such file"),
        ("fw --input x", "p sp 2 1\n\na 1 3 1", "x, line 3: vertex = 3"),
        ("fw --input x", "p sp 2 1\n\na 1 2 1.5", "x, line 3: value = 1.5: fw takes whole weights"),
        ("fw --input x", "p sp 2 2\na 1 2 1\na 2 1 -2", "x: a cycle of negative length"),
        ("fw --input x", "p sp 1000000 0", "x: fw would need a working set of 8,000.0 GB"),
        ("bc --input x", "p sp 1000000 0", "sources = all: checking bc would take about"),
        ("mis --input x", "%%MatrixMarket matrix array real general\n1 2\n1\n1", "not 1 by 2"),
        ("spmv --input x", "p sp 1 1\na 1 1 1e40", "x, line 2: value = 1e+40: must be within"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(cli, graph, words, text, message):
    Path("x").write_text(text)
    ran = cli(f"run {words} --variant cpu")
    assert ran.code == 2
    assert message in ran.err
    assert not list(Path().rglob("*.json"))


def test_a_variant_without_these_benchmarks(cli):
    ran = cli("run fw --variant openfhe --params lite-toy")
    assert ran.code == 4
    assert "openfhe does not run LITE" in ran.err


@pytest.mark.parametrize(
    ("fault", "code"), [("none", 0), ("last", 3), ("smallest", 3), ("ring", 4)]
)
def test_each_value_is_checked_at_its_own_scale(cli, guest, fault, code):
    Path("a.gr").write_text("p sp 2 2\na 1 1 1e9\na 2 2 1e-9\n")
    assert cli(f"run spmv --variant guest --input a.gr --set fault={fault}").code == code


def test_the_conformance_suite_takes_a_program(cli, guest):
    assert cli("variant check guest").code == 0
    ran = cli("variant check guest --set fault=last")
    assert ran.code == 3
    assert "lite-toy; seeded inputs. 1 of 131 values" in ran.out + ran.err


def test_a_backend_cannot_claim_the_benchmarks_unawares(cli):
    cli("variant new mine --form cpu")
    with Path("plugins/mine/variant.yaml").open("a") as manifest:
        manifest.write("schemes: [lite]\n")
    assert "oracle must be true" in cli("list variants").err


def test_ratios_need_the_same_work(cli, guest, rows):
    assert cli("compare cpu guest cpu:seed=1 --workload fw --params lite-toy").code == 0
    _, other, reseeded = rows("comparisons/*/fw-*.csv")
    assert float(other["Speedup"]) > 0
    assert (
        other["Notes"]
        == "memory is pretended against not encrypted; the oracle itself; seeded stand-in"
    )
    assert "no speedup: inputs" in reseeded["Notes"]
    cli("compare cpu cpu:iterations=9 --workload stencil --params lite-toy")
    assert "no speedup: iterations is 9" in rows("comparisons/*/stencil-*.csv")[1]["Notes"]


def test_a_sweep_over_sizes_reaches_the_report(cli, guest, rows):
    Path("plugins/sizes").mkdir(parents=True)
    keys = "title: Sizes, workloads: [fw], params: [lite-toy], variants: [cpu, guest]"
    Path("plugins/sizes/exhibit.yaml").write_text(f"{{{keys}, vary: {{vertices: [8, 61]}}}}")
    assert cli("reproduce sizes --platform here --no-draw").code == 0
    assert cli("report --platform here").code == 0
    found = rows("paper_tables/here/measurements.csv")
    assert sorted(r["options"] for r in found) == ["", "", "vertices=8", "vertices=8"]
    assert {(r["status"], r["data"]) for r in found} == {("ok", "seeded stand-in")}
    assert "seeded stand-in" in Path("figures/here/sizes.svg").read_text()
    assert "Plan: 0 cells" in cli("reproduce sizes --platform here --no-draw").out


def test_the_gate_times_them_and_checks_the_answer(cli, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
    shutil.copytree(PLUGINS, "plugins")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for words in (["init"], ["add", "."], ["commit", "--message=base"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    line = "gate --base HEAD --pairs 3 --workload fw --params lite-toy --variant guest"
    line += " --set vertices=9 --margin 0.5 --allow-inconclusive"
    assert cli(line).code == 0
    program = Path("plugins/guest/guest.py")
    program.write_text(program.read_text().replace("[result]", "[result.T]"))
    assert cli(line).code == 3


def test_the_oracle_is_labelled_as_such_and_not_called_checked(cli, rows):
    assert (
        "checked   nothing, as this is the oracle itself"
        in cli("run spmv --variant cpu --params lite-toy").out
    )
    cli("compare cpu cpu:threads=1 --workload spmv --params lite-toy")
    assert all("the oracle itself" in row["Notes"] for row in rows("comparisons/*/*.csv"))
