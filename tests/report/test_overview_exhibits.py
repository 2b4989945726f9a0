"""Our own exhibits quote only their own card, compare at equal security, and name their records."""

from itertools import combinations

import pytest
from figure_faults import faults

from cipherbench import home
from cipherbench.exhibits import EXHIBITS, style
from cipherbench.exhibits.base import Results
from cipherbench.records import Cell
from cipherbench.store import REFERENCE, Store, current

RECORDS = current(Store(home.data(), REFERENCE).records())
QUOTING = ["cipherbench-bootstrap"]
DRAWN = [f"cipherbench-{name}" for name in ("floor", "ceiling", "kernels", "deep")]
TABLES = [f"cipherbench-{name}" for name in ("headline", "peers", "options", "deep-stages")]
ALL = [*QUOTING, *DRAWN, *TABLES]


def draw(name, records=RECORDS):
    with style.house_style():
        return EXHIBITS[name].draw(Results("changed", records))


def rows(name, records=RECORDS):
    table = draw(name, records).table
    return [dict(zip(table.columns, row, strict=True)) for row in table.rows]


def on_card(gpu):
    def moved(r):
        return r.model_copy(update={"platform": r.platform.model_copy(update={"gpu": gpu})})

    return {cell: moved(record) for cell, record in RECORDS.items()}


def insecure(cell, **fields):
    """The records, with one cell's key under a modulus that is far too large for its ring."""
    effective = RECORDS[cell].effective.model_copy(update={"log_pq": 3000})
    return RECORDS | {cell: RECORDS[cell].model_copy(update={"effective": effective, **fields})}


@pytest.mark.parametrize("name", QUOTING)
def test_other_libraries_are_quoted_only_on_the_card_that_timed_them(name):
    assert {row["Origin"] for row in rows(name)} == {"measured", "quoted"}
    for gpu in ("NVIDIA A100-SXM4-80GB", "NVIDIA H100 PCIe", None):
        assert {row["Origin"] for row in rows(name, on_card(gpu))} == {"measured"}
    assert rows(name, {}) == []


@pytest.mark.parametrize("name", ALL)
def test_another_cards_exhibit_never_names_the_reference_card(name):
    exhibit, drawing = EXHIBITS[name], draw(name, on_card("Another card"))
    note = drawing.figure.get_supxlabel() if drawing.figure else ""
    words = [exhibit.title, exhibit.method, *exhibit.deviations, drawing.table.csv(), note]
    assert "H100" not in " ".join(words)


@pytest.mark.parametrize("name", ALL)
def test_a_row_is_drawn_again_from_the_records_that_it_names(name):
    table, by_name = draw(name).table, {str(cell): cell for cell in RECORDS}
    origin = table.columns.index("Origin")
    assert set(table.sources) == {i for i, r in enumerate(table.rows) if r[origin] == "measured"}
    for number in list(table.sources)[:: len(table.sources) // 4]:
        own = {by_name[source]: RECORDS[by_name[source]] for source in table.sources[number]}
        again = draw(name, own).table.rows
        # A note may explain a missing ratio by a record that no number rests on.
        assert table.rows[number][:-1] in [row[:-1] for row in again]


@pytest.mark.parametrize("name", DRAWN)
def test_a_figure_fits_the_page_and_its_text_is_clear(name):
    figure = draw(name).figure
    with style.house_style():
        assert faults(figure) == []


def test_no_marker_of_the_floor_hides_another():
    figure = draw("cipherbench-floor").figure
    figure.draw_without_rendering()
    (axes,) = figure.axes
    markers = [line for line in axes.lines if line.get_linestyle() == "None"]
    places = [complex(*axes.transData.transform(line.get_xydata()[0])) for line in markers]
    assert len(places) > 20
    closest = min(abs(a - b) for a, b in combinations(places, 2)) * 72 / figure.dpi
    assert closest >= markers[0].get_markersize()


def test_the_floor_labels_an_insecure_operation():
    records = insecure(Cell(workload="hadd", params="gme-48", variant="tuned"))
    first, second, *_ = draw("cipherbench-floor", records).figure.axes[0].get_yticklabels()
    assert first.get_text().startswith("Addition\ninsecure")
    assert second.get_text() == "Rotation"


def test_a_rival_that_is_faster_but_less_secure_enters_no_headline():
    rival = Cell(workload="hmult", params="gme-48", variant="hundred_x")
    secure = RECORDS | {rival: RECORDS[rival].model_copy(update={"median_s": 1e-6})}
    for records, counts in ((secure, True), (insecure(rival, median_s=1e-6), False)):
        (row,) = (
            r for r in rows("cipherbench-floor", records) if r["Operation"] == "Multiplication"
        )
        assert row["Next fastest"].startswith("hundred_x") == counts
        assert ("hmult gme-48" in [r["Cell"] for r in rows("cipherbench-peers", records)]) == counts


def test_an_applications_speedup_at_unequal_security_shows_both_estimates():
    records = insecure(Cell(workload="helr", params="boot", variant="tuned"))
    (row,) = (r for r in rows("cipherbench-deep", records) if "unequal security" in r["Notes"])
    assert (row["Workload"], row["System"]) == ("helr", "tuned")
    assert "bits against 128" in row["Notes"]
