"""Neo's exhibits: the model against the tracer, and claims from made-up records."""

import math
from collections import Counter

import pytest

from cipherbench import Recipe, TracingEvaluator, home, load_parameters
from cipherbench.claims import catalogue
from cipherbench.claims.verdicts import judge
from cipherbench.exhibits import EXHIBITS, neo
from cipherbench.exhibits.base import Results
from cipherbench.exhibits.neo.model import Sizes, traffic, valid_share
from cipherbench.measure.job import jobs_for
from cipherbench.records import Cell, Kernel
from cipherbench.store import REFERENCE, Store, current
from cipherbench.workflow.planning import cells_of

EVERY = (*neo.EXHIBITS, *neo.ADDED)
CELLS = cells_of(EVERY, "paper")


@pytest.mark.parametrize(("name", "klss"), [("B", False), ("C", False), ("C", True), ("D", True)])
@pytest.mark.parametrize("level", [0, 14, 35])
def test_the_model_counts_what_the_tracer_does(name, klss, level):
    parameters = load_parameters(f"neo-{name}")
    tracer = TracingEvaluator(parameters, Recipe(klss=klss))
    x, sizes = tracer.encrypt([1], level), Sizes.at_levels(parameters, klss)[level]
    trace, counts = tracer.trace(lambda: tracer.switch_key(x, 1)), Counter()
    for node in trace.graph:
        counts[node.operation] += node.limbs * node.terms
    products = sum(c.sources * c.targets for step in sizes.conversions.values() for c in step)
    exactness = 2 * len(sizes.key_digits) * (sizes.auxiliary - 1)
    assert (counts["convert"], counts["multiply"]) == (products + exactness, sizes.products)
    assert trace.counts["transforms"] == sizes.transforms


def test_the_traffic_of_a_small_key_switch_by_hand():
    sizes = Sizes(limbs=2, special=1, digits=(1, 1), auxiliary=3, key_digits=(2, 1))
    assert traffic(sizes, 4, as_matrices=True) == {"BConv": 8 + 18 + 6 + 4, "IP": 24, "NTT": 96}
    assert traffic(sizes, 4, as_matrices=False) == {"BConv": 3 * 28 + 4, "IP": 78, "NTT": 96}


def test_the_inner_product_passes_the_threshold_at_four_levels():
    levels = Sizes.at_levels(load_parameters("neo-C"), klss=True)
    shares = [valid_share(len(s.key_digits), len(s.digits)) for s in levels]
    assert [level for level, share in enumerate(shares) if share > 80] == [28, 29, 30, 31]


def test_every_cell_is_one_that_a_record_can_have():
    assert [job.cell for job in jobs_for(CELLS)] == CELLS


def made_up(tensor_wins_at):
    """Times grow away from alpha-tilde 7, dnum 6 and 36 bits. INT8 and tensorfhe take double."""
    real = current(Store(home.data(), REFERENCE).records())
    timed, records = real[Cell(workload="hmult", params="gme", variant="tuned")], {}
    for cell in CELLS:
        get = cell.options.get
        seconds = 1 + abs(get("alpha_tilde", 5) - 7) + (cell.params != "neo-C-dnum6")
        seconds += get("word_size_t", 48) / 100
        if get("ip_cores") == "tensor":
            seconds *= 0.9 if get("level", 35) in tensor_wins_at else 1.1
        slow = 2 if cell.variant == "tensorfhe" or not get("fp64", True) else 1
        kernels = [
            Kernel(stage="NTT 4 split", name="radix16_kernel", launches=1, seconds=slow),
            *(Kernel(stage=s, name="k", launches=1, seconds=1) for s in ("mod_down", "IP merge")),
        ]
        fields = {"median_s": seconds, "interval_s": (seconds, seconds), "kernels": kernels}
        records[cell] = timed.model_copy(
            update=fields | {"cell": cell, "counters": {"levels_left": 9}}
        )
    return Results("made-up", records)


@pytest.mark.parametrize(
    ("levels", "threshold"), [((30, 31), (81.25, "reproduced")), ((30,), (math.inf, "missed"))]
)
def test_the_claims_follow_from_the_records(levels, threshold):
    results = made_up(levels)
    found = {k: f for exhibit in EVERY for k, f in exhibit.draw(results).findings.items()}
    verdicts = {
        int(c.id[-2:]): (round(found[c.id].value, 2), judge(c, found[c.id])[0])
        for c in catalogue.claims()
        if c.id in found and c.id[-2:] not in ("01", "02", "03", "05", "06")
    }
    assert verdicts == {
        4: (2, "missed"),
        7: (2, "reproduced"),
        8: (2, "reproduced"),
        9: (8, "reproduced"),
        10: (25, "reproduced"),
        11: (100, "reproduced"),
        12: threshold,
        13: (6, "missed"),
        14: (7, "missed"),
        15: (36, "missed"),
    }


@pytest.mark.parametrize("name", [exhibit.id for exhibit in EVERY])
def test_nothing_is_measured_without_records(name):
    empty = EXHIBITS[name].draw(Results("empty", {}))
    assert [row for row in empty.table.rows if "measured" in row] == []
    assert all(isinstance(f, str) or f.origin == "derived" for f in empty.findings.values())
