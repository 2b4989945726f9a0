"""What a cluster's jobs do, without a cluster."""

import cProfile
import pstats
import sys
from functools import cache, partial
from pathlib import Path

import pytest
from cluster import large_sweep

from cipherbench import home, report
from cipherbench.exhibits import EXHIBITS, all_exhibits, style
from cipherbench.exhibits.base import Results
from cipherbench.records import ratios
from cipherbench.report import drawing
from cipherbench.store import REFERENCE, NodeStore, Store, current
from cipherbench.workflow import batches, cluster
from cipherbench.workflow.measuring import measure_batch
from cipherbench.workflow.planning import Policy, cells_of, make_plan


def test_no_exhibit_takes_a_ratio_between_two_jobs(monkeypatch):
    cells = cells_of(EXHIBITS.values(), "paper")
    packed = batches.pack(batches.groups_of(cells, EXHIBITS.values()), 1)
    placed = [(c, batch.name) for batch in packed for group in batch.groups for c in group.wanted]
    jobs, compared, speedup = dict(placed), [], ratios.speedup
    assert (len(placed), set(jobs)) == (len(cells), set(cells))

    def noting(baseline, record):
        if (ratio := speedup(baseline, record)).value:
            compared.append((baseline.cell, record.cell))
        return ratio

    for name, module in list(sys.modules.items()):
        if name.startswith("cipherbench.exhibits") and vars(module).get("speedup") is speedup:
            monkeypatch.setattr(module, "speedup", noting)
    results = Results(REFERENCE, current(Store(home.data(), REFERENCE).records()))
    with style.house_style():
        for exhibit in EXHIBITS.values():
            exhibit.draw(results)
    assert len(compared) > 100
    assert [(a, b) for a, b in compared if jobs[a] != jobs[b]] == []


@pytest.fixture
def job(declare):
    """Runs one job on a sweep of one ratio, and gives each side's current record."""
    manifest = Path("plugins/card/variant.yaml")
    manifest.write_text(manifest.read_text().replace("device: gpu", "device: cpu"))

    def run(*variants):
        declare(variants=variants)
        store, exhibit = NodeStore(Path(), "cluster"), all_exhibits()["pairs"]
        (group,) = batches.groups_of(exhibit.cells("paper"), [exhibit])
        list(cluster.measure_sides(store, group, Policy(), partial(measure_batch, store)))
        run.unsettled = bool(cluster.unsettled(store, [group]))
        return {cell.variant: record for cell, record in store.latest(group.cells).items()}

    return run


def test_a_new_side_has_the_others_measured_again_once(job):
    before = job("host")
    after = job("host", "card")
    assert after["host"].provenance.time > after["card"].provenance.time
    assert after["host"] != before["host"]
    assert (job("host", "card"), job.unsettled) == (after, False)


def test_a_side_that_fails_costs_only_itself(job):
    before = job("host")
    Path("plugins/card/mock.py").write_text("raise SystemExit(1)")
    after = job("host", "card")
    assert (after["host"], after["card"].status) == (before["host"], "crashed")
    assert not job.unsettled


def test_a_ratio_stays_unsettled_until_its_old_side_is_measured_again(job):
    before, program = job("host"), Path("plugins/host/mock.py")
    working = program.read_text()
    program.write_text("raise SystemExit(1)")
    assert (job("host", "card")["host"], job.unsettled) == (before["host"], True)
    program.write_text(working)
    assert job("host", "card")["host"] != before["host"]
    assert not job.unsettled


def test_planning_and_reporting_grow_linearly(tmp_path, monkeypatch):
    """In function calls, which a busy machine does not change."""
    monkeypatch.setattr(style, "render", lambda figure: {})
    # Schematics are drawn once in a process, and later tests must not get these empty ones.
    monkeypatch.setattr(drawing, "_without_records", cache(drawing._without_records.__wrapped__))
    calls = []
    for number, cells in enumerate([250, 250, 500, 1000]):  # The first fills the caches.
        (tmp_path / str(number)).mkdir()
        monkeypatch.chdir(tmp_path / str(number))
        large_sweep.declare(cells)
        large_sweep.make_up(Store(Path(), "made-up"))
        with cProfile.Profile() as profile:
            store, wanted = Store(Path(), "made-up"), all_exhibits()["large"].cells("paper")
            assert make_plan(store, wanted, Policy()).done == wanted
            batches.pack(batches.groups_of(wanted, all_exhibits().values()), 50)
            report.draw(Store(Path(), "made-up"))
        calls.append(pstats.Stats(profile).total_calls)
    _, small, medium, large = calls
    assert 0 < large - medium < 2.2 * (medium - small)


def test_a_submit_hosts_cards_do_not_change_a_clusters_plan(nvml):
    def planned(cards, on_cluster):
        nvml(cards=["9.0"] * cards)
        return cells_of(EXHIBITS.values(), "quick", on_cluster)

    assert planned(4, True) == planned(0, True) == planned(1, False) != planned(4, False)
