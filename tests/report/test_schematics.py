"""Schematics and descriptive tables say what the code does; every exhibit has quick cells."""

import re
from functools import cache

import numpy as np
import pytest
from scipy.linalg import circulant

from cipherbench import home, load_parameters
from cipherbench.circuits.slots import LIVE
from cipherbench.claims import catalogue
from cipherbench.exhibits import EXHIBITS, style
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.boostcom.applications.cells import FULL
from cipherbench.exhibits.compression.schematics import fields
from cipherbench.exhibits.drawing import small_runs
from cipherbench.exhibits.neo import layouts
from cipherbench.exhibits.neo.model import Sizes
from cipherbench.store import REFERENCE, Store, current

DECLARED = sorted(path.stem for path in home.data().glob("params/diagrams/*.yaml"))
GENERATED = ["multigpu-fig-1", "multigpu-fig-5", "multigpu-fig-6", "neo-fig-5"]
# The cells of the quick scale that docs/limits.md describes as not measured.
NOT_IN_THE_REFERENCE = [
    *(f"{name} ckks-13 {v}" for name in ("decrypt", "encrypt") for v in ("cpu", "seal")),
    *(f"hmult ckks-13 {v}" for v in ("cheddar", "cpu", "heongpu", "hundred_x", "neo", "openfhe")),
    *(f"hmult ckks-13 {v}" for v in ("phantom", "seal", "tensorfhe")),
    *(f"hmult seal-16384 {v}" for v in ("cpu", "heongpu", "multi_gpu", "openfhe", "phantom")),
    *(f"hmult seal-16384 {v}" for v in ("seal", "tuned")),
    *(f"keygen ckks-13 {v}" for v in ("cpu", "seal")),
    "mlp p3-B cuhelib slot_manager=false [profile]",
    "mlp p3-B cuhelib slot_manager=false threads=1 [profile]",
    "private_q p3-B cuhelib ciphertexts=10",
]
WITHOUT_RECORDS = {"boostcom-fig-6", "cipherbench-client"}
# Its one ratio at the quick scale needs the last cell of the list above.
WITHOUT_A_RATIO = {"boostcom-fig-13"}


@cache
def reference():
    return current(Store(home.data(), REFERENCE).records())


def table(name, records=None):
    found = EXHIBITS[name].draw(Results(REFERENCE, records or reference())).table
    return [dict(zip(found.columns, row, strict=True)) for row in found.rows]


def test_twins_share_a_drawing():
    twins = [entry for entry in catalogue.entries() if entry.same_as]
    assert len(twins) == 30
    assert all(EXHIBITS[entry.id].draw is EXHIBITS[entry.same_as].draw for entry in twins)


@pytest.mark.parametrize("name", DECLARED + GENERATED)
def test_a_diagram_names_real_files_and_its_words_fit_their_boxes(name):
    with style.house_style():
        drawing = EXHIBITS[name].draw(Results("empty", {}))
        drawing.figure.draw_without_rendering()
    assert all((home.data() / row[-1]).exists() for row in drawing.table.rows)
    (axes,) = drawing.figure.axes
    boxes = [
        p.get_window_extent() for p in axes.patches if hasattr(p, "get_boxstyle") and p.get_fill()
    ]
    centred = (t for t in axes.texts if (t.get_ha(), t.get_va()) == ("center", "center"))
    for box, text in zip(boxes, centred, strict=True):
        assert all(box.contains(*corner) for corner in text.get_window_extent().corners()), text
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_the_compacted_slots_are_the_digits_of_the_convolution():
    steps = small_runs.compaction()
    sums = steps["input"].values.reshape(4, 4) @ [7, 3, 9, 5]
    assert steps["sums"].values[steps["sums"].kinds == LIVE].tolist() == sums.tolist()
    assert (steps["packed"].kinds == LIVE).all()
    assert (steps["packed"].values.reshape(4, 4) @ 4 ** np.arange(4)).tolist() == sums.tolist()


def test_fusion_and_laziness_leave_the_inputs_and_the_result():
    separate, fused = ((row["Loads"], row["Stores"]) for row in table("thesis-fig-5.4")[:2])
    assert (separate, fused) == (("10", "6"), ("6", "2"))
    counts = [
        [int(row[k]) for k in ("Loads", "Stores", "Draws")] for row in table("thesis-fig-5.5")
    ]
    assert counts == [[4, 2, 2], [4, 1, 0], [1, 1, 2]]


def test_a_packed_value_is_cut_into_distinct_powers_of_two():
    for bits in range(20, 61):
        assert sum(fields(bits)) == bits
        assert len(set(fields(bits))) == len(fields(bits)) == bits.bit_count()


def test_the_pictured_layouts_imply_the_counted_transfers():
    parameters = load_parameters("toy-bfv")
    drawing = EXHIBITS["multigpu-fig-3"].draw(Results("empty", {}))
    owners = (
        [int(t.get_text()) for t in a.texts if t.get_text().isdigit()]
        for a in drawing.figure.axes[:2]
    )
    there = np.zeros((4, 4), int)
    np.add.at(there, tuple(owners), parameters.degree // 8)
    np.fill_diagonal(there, 0)
    assert np.array_equal(there + there.T, small_runs.repartition_values("toy-bfv", 4))


def test_the_traced_stages_agree_with_the_sizes():
    sizes = Sizes.at_levels(load_parameters("neo-C"), klss=True)[-1]
    stages = dict(small_runs.stages("hmult", "neo-C", klss=True))
    assert stages["inner_product"]["multiply"] == sizes.products
    transforms = (limbs.get(way, 0) for limbs in stages.values() for way in ("forward", "inverse"))
    assert sum(transforms) == sizes.transforms


def test_the_reordered_matrices_multiply_to_the_conversion_and_the_inner_product():
    generator = np.random.default_rng(0)
    stored, weights = generator.integers(99, size=(3, 6, 4)), generator.integers(99, size=(3, 5))
    converted = (layouts.bconv_rows(stored) @ weights).T.reshape(5, 6, 4)
    assert np.array_equal(converted, np.einsum("sbn,st->tbn", stored, weights))
    matrices = layouts.ip_matrices(stored, digits=2)
    for limb, position, digit, item in np.ndindex(matrices.shape):
        assert matrices[limb, position, digit, item] == stored[limb, 3 * digit + item, position]


def test_the_pictured_lanes_are_the_operands_of_the_fp64_instruction():
    """PTX's m16n8k4: lane 4g + t has term t of rows g and g + 8 of A, and of column g of B."""
    of_w, of_m = layouts.fragment_lanes()
    w, m = circulant(np.arange(16)), np.arange(256).reshape(16, 16)
    a, b = np.zeros((16, 4), int), np.zeros((4, 8), int)
    for lane in range(32):
        g, t = divmod(lane, 4)
        a[[g, g + 8], t], (b[t, g],) = w[of_w == lane], m[of_m == lane]
    assert np.array_equal(a @ b, w[:, ::4] @ m[::4, ::2])


def test_the_torus_has_the_hops_of_its_rings():
    for row in table("gme-fig-5"):
        y, x = int(row["Row"]), int(row["Column"])
        assert int(row["Hops from router 0"]) == min(y, 3 - y) + min(x, 5 - x)


def test_the_calls_that_tables_name_exist():
    backend = (home.data() / "impls/engine/include/cipherbench/backend.hpp").read_text()
    named = {call for row in table("multigpu-tab-1") for call in row["Call of Backend"].split(", ")}
    assert named <= set(re.findall(r"virtual void (\w+)", backend))


def timelines():
    """The reference has one timeline of the query. Its parts, put end to end, make the other."""
    real = reference()[FULL("private_q")]
    blocking, overlapped = EXHIBITS["thesis-fig-4.7"].cells("paper")
    wait = real.counters["conditions_to_s"]
    later = {k: s + wait for k, s in real.counters.items() if k.startswith(("arithmetic", "sel"))}
    return {
        blocking: real.model_copy(update={"cell": blocking, "counters": real.counters | later}),
        overlapped: real.model_copy(update={"cell": overlapped}),
    }


def test_only_the_non_blocking_query_overlaps_its_parts():
    spans = {
        (r["Comparison"], r["Part"]): (float(r["From (ms)"]), float(r["To (ms)"]))
        for r in table("thesis-fig-4.7", timelines())
    }
    assert spans["Blocking", "conditions"][1] <= spans["Blocking", "arithmetic"][0]
    assert spans["Non-blocking", "conditions"][1] > spans["Non-blocking", "arithmetic"][0]


def test_a_query_recorded_without_its_timeline_is_not_drawn():
    exhibit = EXHIBITS["thesis-fig-4.7"]
    assert exhibit.draw(Results("newer", timelines())).figure is not None
    bare = {c: r.model_copy(update={"counters": {}}) for c, r in timelines().items()}
    assert exhibit.draw(Results("older", bare)).figure is None


def test_the_quick_scale_draws_every_exhibit_in_twenty_minutes_of_the_records_time():
    records, functions = reference(), {id(e.draw): e for e in EXHIBITS.values()}
    wanted = {cell for e in EXHIBITS.values() for cell in e.cells("quick")}
    assert sorted(map(str, wanted - records.keys())) == NOT_IN_THE_REFERENCE
    quick = {cell: records[cell] for cell in wanted & records.keys()}
    assert sum(record.wall_s for record in quick.values()) < 20 * 60
    for exhibit in (e for e in functions.values() if e.cells("paper")):
        assert set() < set(exhibit.cells("quick")) <= set(exhibit.cells("paper")), exhibit.id
        drawing = exhibit.draw(Results("quick", quick))
        origins = {row[drawing.table.columns.index("Origin")] for row in drawing.table.rows}
        assert bool(origins - {"quoted", ""}) != (exhibit.id in WITHOUT_RECORDS), exhibit.id
        is_drawn = (home.data() / f"figures/h100/{exhibit.id}.svg").exists()
        assert bool(drawing.figure) == (is_drawn and exhibit.id not in WITHOUT_A_RATIO), exhibit.id
