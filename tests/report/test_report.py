import json
import re
import shutil
from collections import Counter
from contextlib import chdir
from pathlib import Path
from zipfile import ZipFile

import pytest
from report_site import Page, broken_links, pages_of

from cipherbench import home, report
from cipherbench.claims import catalogue
from cipherbench.cli import main
from cipherbench.exhibits import EXHIBITS
from cipherbench.exhibits.base import Results
from cipherbench.records import Cell
from cipherbench.store import REFERENCE, Store, current
from cipherbench.variants import SEARCH_PATH

COMMITTED = Store(home.data(), REFERENCE)
KINDS = ("results", "figures", "paper_tables")


def is_committed(path):
    """Of the folder of results, git has only the records, the notes and the report."""
    ignored = {"findings", "logs", "manifests", "profiles", "images"}
    return path.is_file() and ignored.isdisjoint(path.parts[-3:-1])


def files(store):
    paths = (path for kind in KINDS for path in store.folder(kind).rglob("*.*"))
    return {str(p.relative_to(store.root)): p.read_bytes() for p in paths if is_committed(p)}


def changed(cell, **fields):
    """The reference's records, with one cell's replaced."""
    records = current(COMMITTED.records())
    return Results("changed", records | {cell: records[cell].model_copy(update=fields)})


@pytest.fixture(scope="module")
def redrawn(tmp_path_factory):
    """The folder of one redraw of the reference, and the committed files as they were before it.

    Plug-ins that it has no record of must change nothing.
    """
    before, folder = files(COMMITTED), tmp_path_factory.mktemp("redrawn")
    with chdir(folder), pytest.MonkeyPatch.context() as patch:
        patch.setenv(SEARCH_PATH, str(Path(__file__).parents[2] / "examples/plugins"))
        for form in ("cpu", "cuda", "program"):
            assert main(["variant", "new", f"my_{form}", "--form", form]) == 0
        assert main(["report", "--platform", "h100"]) == 0
    return folder, before


def test_redrawing_the_reference_gives_the_committed_files_and_changes_no_record(redrawn):
    folder, before = redrawn
    drawn = files(Store(folder, REFERENCE))
    drawn = {name: content for name, content in drawn.items() if "/records/" not in name}
    assert set(drawn) == {name for name in before if not re.search("/records/|/notes.yaml", name)}
    assert [name for name in drawn if drawn[name] != before[name]] == []
    assert files(COMMITTED) == before


def test_the_committed_errors_on_the_h200_are_those_of_its_records(tmp_path):
    other = Store(home.data(), "h200")
    shutil.copytree(other.folder("results") / "records", tmp_path / "results/h200/records")
    assert main(["report", "cipherbench-blind", "--platform", "h200", "--out", str(tmp_path)]) == 0
    drawn = list((tmp_path / "paper_tables/h200").iterdir())
    assert len(drawn) == 3
    for path in drawn:
        assert path.read_bytes() == (other.folder("paper_tables") / path.name).read_bytes()


def test_the_tidy_files_cover_the_catalogue_and_agree_with_the_tables(redrawn, rows, monkeypatch):
    monkeypatch.chdir(redrawn[0])
    exhibits, claims, cells, blocks = (
        rows(f"paper_tables/h100/{name}.csv")
        for name in ("exhibits", "claims", "measurements", "gme-tab-7")
    )
    papers = {row["id"]: row["status"] for row in exhibits if row["system"] != "cipherbench"}
    assert Counter(papers.values()) == {"complete": 106, "partial": 13}
    # docs/limits.md gives the reasons.
    assert {name for name, status in papers.items() if status != "complete"} == {
        *("multigpu-fig-8", "neo-tab-6", "neo-fig-14", "boostcom-tab-4"),
        *(f"thesis-fig-4.{number}" for number in (3, 4, 7, 10, 13)),
        *(f"boostcom-fig-{number}" for number in (6, 7, 10, 13)),
    }
    assert all(bool(row["reason"]) == (row["status"] != "complete") for row in exhibits)
    assert len(claims) == len(catalogue.claims())
    assert all(row["reason"] for row in claims)
    assert not any(row["ours"] for row in claims if row["verdict"] == "not measured")
    assert {row["status"] for row in cells} == {"ok"}
    assert {row["stale"] for row in (*cells, *claims, *exhibits)} <= {"yes", "no"}
    wanted = {"workload": "hmult", "params": "gme", "variant": "tuned", "options": ""}
    (cell,) = (row for row in cells if wanted.items() <= row.items())
    (shown,) = (row for row in blocks if row["System"] == "tuned")
    assert float(shown["HE-Mult (us)"]) == pytest.approx(float(cell["median_s"]) * 1e6, abs=0.5)


def test_a_row_that_only_names_what_was_not_measured_is_not_stale(redrawn, rows, monkeypatch):
    monkeypatch.chdir(redrawn[0])
    board = rows("paper_tables/h100/cipherbench-leaderboard.csv")
    assert {row["Stale"] for row in board if not row["Origin"]} == {""}


def test_each_leading_claim_has_both_answers_and_its_key_point(redrawn):
    for system, paper in catalogue.PAPERS.items():
        text = (redrawn[0] / f"results/h100/findings/{system}.json").read_text()
        judged = json.loads(text)["claims"][paper.leading_claim]
        assert all(judged[key] for key in ("ours", "against_best", "key_point")), system
        assert judged["key_point"] in (redrawn[0] / "paper_tables/h100/summary.md").read_text()


def test_the_pages_outside_the_checkout_link_to_every_record_figure_and_claim(redrawn):
    folder = Store(redrawn[0], REFERENCE).folder("results")
    assert broken_links(pages_of(folder)) == []
    pages = {path.stem: Page(path) for path in pages_of(folder)}
    records = {name for name in pages["measurements"].addresses if name.endswith(".json")}
    assert len(records) == len(current(COMMITTED.records()))
    for item in (*catalogue.claims(), *catalogue.entries()):
        assert item.id in pages[item.system].ids
    linked = {Path(name).name for page in pages.values() for name in page.addresses}
    figures = {path.name: path.read_bytes() for path in redrawn[0].glob("figures/h100/*.svg")}
    assert {figures[name] for name in linked & figures.keys()} == set(figures.values())
    assert not (folder / "records").exists()


def test_a_command_to_reproduce_names_an_exhibit_that_needs_its_cell(redrawn):
    page = (redrawn[0] / "results/h100/report/measurements.html").read_text()
    entries = re.findall(r"<summary>(.*)</summary>.*\n(?s:.*?)<code>cipherbench (\w+) (\S+)", page)
    named = {cell: target for cell, command, target in entries if command == "reproduce"}
    assert all(cell in map(str, EXHIBITS[name].cells("paper")) for cell, name in named.items())
    assert {cell.split()[-1] for cell in named} == {"[ceiling]", "[counters]", "[power]"}


def test_the_wheel_has_the_references_notes_and_all_that_the_pages_are_made_of(wheel):
    package = Path(report.__file__).parents[2]
    parts = (
        path for name in ("templates", "static") for path in package.glob(f"*/report/{name}/*")
    )
    wanted = {str(path.relative_to(package)) for path in parts}
    assert "cipherbench/report/static/report.css" in wanted
    assert {*wanted, "cipherbench/share/results/h100/notes.yaml"} <= set(ZipFile(wheel).namelist())


def test_the_floor_of_an_addition_is_three_ciphertexts_at_copy_speed():
    records = current(COMMITTED.records())
    rates = [
        r.ceilings.copy_bytes_per_s for r in records.values() if r.ceilings and r.device == "gpu"
    ]
    table = EXHIBITS["cipherbench-ceiling"].draw(Results(REFERENCE, records)).table
    (row,) = (row for row in table.rows if row[:3] == ["gme", "hadd", "tuned"])
    floor = float(row[table.columns.index("Floor (us)")])
    assert floor == pytest.approx(3 * 2 * 24 * 2**16 * 8 / max(rates) * 1e6, rel=0.01)


def test_a_profile_without_kernels_is_not_a_zero_bar():
    cell = Cell(workload="hmult", params="gme", variant="tuned", kind="profile")
    drawing = EXHIBITS["cipherbench-kernels"].draw(
        changed(cell, status="no_kernel_data", kernels=[])
    )
    (axes,) = drawing.figure.axes
    assert [row[4] for row in drawing.table.rows if row[:2] == ["gme", "tuned"]] == [
        "No kernel data"
    ]
    assert " No kernel data" in [text.get_text() for text in axes.texts]
    assert all(bar.get_width() > 0 for bar in axes.patches)


def test_a_ratio_with_cpu_time_needs_one_cpu_model():
    cell = Cell(workload="hmult", params="gme", variant="tuned")
    host = current(COMMITTED.records())[cell].platform.model_copy(update={"cpu": "Other"})
    table = EXHIBITS["cipherbench-headline"].draw(changed(cell, platform=host)).table
    (row,) = (row for row in table.rows if row[:2] == ["gme", "tuned"])
    assert row[4] == ""
    assert row[-1].startswith("no speedup: CPU is Other against")


def test_a_platform_without_a_gpu_says_so(cli, rows, monkeypatch):
    monkeypatch.setattr("cipherbench.host.machine.gpu", lambda: None)
    cli("run hadd --variant cpu --params gme")
    (platform,) = Path("results").iterdir()
    assert "measured on this machine" in cli("report --platform", platform.name).out
    entries = {row["id"]: row for row in rows("paper_tables/*t/exhibits.csv")}
    assert (entries["gme-tab-7"]["status"], entries["gme-tab-7"]["origin"]) == (
        "partial",
        "measured",
    )
    assert "no GPU on this platform" in entries["gme-tab-7"]["reason"]
    assert entries["cipherbench-kernels"]["status"] == "missing"


@pytest.mark.parametrize(
    ("target", "code"), [("gme-tab-77", 2), ("plugins", 4), ("--budget soon", 2)]
)
def test_what_cannot_be_reproduced_is_named(cli, target, code):
    ran = cli(f"reproduce {target}")
    assert ran.code == code
    assert target.split()[-1] in ran.err


def test_the_floor_of_helr_is_that_of_one_iteration():
    records = current(COMMITTED.records())
    work = records[Cell(workload="helr", params="boot", variant="tuned")].work
    rates = records[Cell(workload="ntt", params="boot", variant="tuned", kind="ceiling")].ceilings
    table = EXHIBITS["cipherbench-floor"].draw(Results(REFERENCE, records)).table
    (row,) = (row for row in table.rows if row[0] == "HELR iteration")
    floor = float(row[table.columns.index("Floor (ms)")])
    assert floor == pytest.approx(1e3 * work.butterflies / 32 / rates.butterflies_per_s, rel=0.01)
    assert len(table.rows) == 7


def test_a_cell_in_which_tuned_falls_behind_is_listed():
    cell = Cell(workload="hmult", params="gme-48", variant="tuned")
    before, after = (
        EXHIBITS["cipherbench-peers"].draw(results).table.rows
        for results in (changed(cell), changed(cell, median_s=1.0))
    )
    (row,) = (row for row in after[1:] if row not in before)
    assert (row[0], row[3].split()[0]) == ("hmult gme-48", "cheddar")
