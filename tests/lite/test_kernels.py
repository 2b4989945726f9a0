"""The benchmarks' kernels against their oracles, on a card and on the emulator."""

from functools import cache

import numpy as np
import pytest

from cipherbench.errors import CannotMeasure
from cipherbench.lite.arena import Arena
from cipherbench.lite.benchmarks import BENCHMARKS, IRREGULAR, LITE_WORKLOADS
from cipherbench.lite.layouts import Role
from cipherbench.lite.ordinary_layouts import layouts_for
from cipherbench.lite.sparse import Entries
from cipherbench.lite.transfers import Crossing, Direct
from cipherbench.measure.verify import check_outputs
from cipherbench.variants import find_variant
from cipherbench.workloads.base import Budget

VARIANTS = ["plain", "lite", "tuned", "plain kernels=ordinary", "lite kernels=ordinary"]
# Each value of each option, at least once for each variant that has it.
OPTIONS = [
    "lite shuffle=naive padding=full mode=xex unit_bytes=512",
    "lite shuffle=masked mode=xe tweak=physical atomics=lock",
    "lite shuffle=direct mode=ecb",
    "lite protect=inputs padding=full",
    "lite protect=outputs unit_bytes=4096",
    "tuned mode=xex unit_bytes=16 tweak=physical",
    "tuned mode=xe unit_bytes=65536 tables=narrow atomics=lock",
    "tuned mode=ecb crossing=true",
    "tuned protect=inputs unit_bytes=256",
    "tuned protect=outputs",
]
# The thesis's ladder, each with whether it leaves only ciphertext in memory.
RUNGS = {
    "cipher=false shuffle=naive padding=full": False,
    "shuffle=none": False,
    "rounds=2 unit_bytes=4096": False,
    "unit_bytes=4096 tweak=physical": True,
    "shuffle=naive padding=full tweak=physical": True,
    "shuffle=masked mode=xex unit_bytes=512 atomics=lock": True,
    "shuffle=direct mode=xe": True,
    "protect=inputs padding=full": False,
    "protect=outputs": False,
}
# Several tiles, batches or chunks, each with a ragged end; then the least that is allowed.
SIZES = [
    ("spmv", {"rows": 9001, "columns": 70001, "entries": 30000}),
    ("spmv", {"rows": 3, "columns": 5000, "entries": 4000}),
    ("mm", {"m": 261, "k": 277, "n": 131}),
    ("tpacf", {"points": 1030, "sets": 1}),
    ("gridding", {"samples": 1201, "side": 35}),
    *(("gridding", {"samples": 301, "side": side}) for side in (9, 13, 17)),
    ("mri_q", {"samples": 5403, "side": 5}),
    ("mri_q", {"samples": 9, "side": 13}),
    ("lbm", {"x": 37, "y": 9, "z": 8, "iterations": 2}),
    ("sad", {"width": 80, "height": 16, "reach": 13}),
    ("sad", {"width": 128, "height": 32, "reach": 3}),
    ("stencil", {"x": 130, "y": 61, "z": 12, "iterations": 2}),
    ("histo", {"pixels": 20003, "bins": 40001}),
    ("fw", {"vertices": 259, "arcs": 900}),
    ("bc", {"vertices": 4500, "arcs": 18000, "sources": 1}),
    ("mis", {"shape": "power_law", "vertices": 4500, "arcs": 16000}),
    ("pagerank", {"shape": "power_law", "vertices": 4500, "arcs": 12000, "iterations": 2}),
    ("sssp", {"vertices": 9000, "arcs": 45000, "source": 4321}),
    ("color", {"shape": "grid", "vertices": 4500, "arcs": 16000}),
    ("aes_stream", {"blocks": 40001}),
    ("spmv", {"rows": 1, "columns": 1, "entries": 1}),
    ("mm", {"m": 1, "k": 1, "n": 1}),
    ("tpacf", {"points": 1, "sets": 1}),
    ("gridding", {"samples": 1, "side": 8}),
    ("mri_q", {"samples": 1, "side": 1}),
    ("sad", {"width": 16, "height": 16, "reach": 0}),
    ("histo", {"pixels": 1, "bins": 1}),
    ("aes_stream", {"blocks": 1}),
    *((name, {"x": 3, "y": 3, "z": 3, "iterations": 1}) for name in ("lbm", "stencil")),
    *((name, {"vertices": 1, "arcs": 0}) for name in IRREGULAR),
]
BRIEF = {"bc": {"sources": 3}, "pagerank": {"iterations": 4}}


@pytest.fixture(params=[True, pytest.param(False, marks=pytest.mark.gpu)], ids=["emulated", "gpu"])
def emulated(request):
    return request.param


@cache
def problem(name, **sizes):
    benchmark = LITE_WORKLOADS[name](**BRIEF.get(name, {}) | sizes)
    return benchmark, benchmark.seeded()


def arena_for(entrant, emulated, benchmark, inputs):
    name, *pairs = entrant.split()
    variant = find_variant(name).on("lite")
    try:
        library = variant.library_path(emulated)
    except CannotMeasure as error:
        pytest.skip(f"{name} {error}")
    options = variant.with_defaults(dict(pair.split("=") for pair in pairs))
    layout = layouts_for(options)[benchmark.name](benchmark.model_dump(), inputs)
    return Arena(library, benchmark.name, layout, options)


def check_answer(route, benchmark, inputs):
    expected = benchmark.solve(inputs)
    error, scale = benchmark.tolerance(inputs, expected)
    check_outputs(route.receive()[None], expected, Budget(error, scale=scale), 1, "")


def run(entrant, emulated, benchmark, inputs, launches=1):
    """Checks the answer, and returns the arena as the kernel left it."""
    arena = arena_for(entrant, emulated, benchmark, inputs)
    route = (Crossing if "crossing=true" in entrant else Direct)(arena)
    route.send()
    for _ in range(launches):
        arena.runner.launch()
    check_answer(route, benchmark, inputs)
    return arena


def looks_encrypted(arena):
    """No block of the whole arena repeats, and its bytes are as even as chance makes them."""
    stored = np.empty_like(arena.image)
    arena.runner.download(0, stored)
    blocks, mean = stored.view("V16"), len(stored) / 256
    chi_square = ((np.bincount(stored, minlength=256) - mean) ** 2).sum() / mean
    return len(np.unique(blocks)) == len(blocks) and chi_square < 450  # Once in 10^12 by chance.


@pytest.mark.parametrize("name", BENCHMARKS)
@pytest.mark.parametrize("variant", VARIANTS)
def test_a_kernel_is_right_twice_and_leaves_only_ciphertext(emulated, variant, name):
    arena = run(variant, emulated, *problem(name), launches=2)
    assert looks_encrypted(arena) == ("plain" not in variant)
    if "plain" not in variant:  # Local memory is device memory too.
        assert arena.runner.statistics()["local_bytes"] == 0
    for key, array in arena.layout.arrays.items():
        if array.role is Role.INPUT:
            stored = arena.image[arena.places[key].span][: 4 * array.length]
            assert np.array_equal(arena.download(key), stored)


@pytest.mark.parametrize("name", [*BENCHMARKS, "aes_stream"])
@pytest.mark.parametrize("entrant", OPTIONS)
def test_every_option_gives_the_answer(emulated, entrant, name):
    arena = run(entrant, emulated, *problem(name))
    if "lock" in entrant:
        assert arena.runner.statistics()["locks"]
    if name in ("mis", "stencil") and "crossing" not in entrant:
        assert looks_encrypted(arena) == ("protect" not in entrant and "ecb" not in entrant)


@pytest.mark.parametrize("name", BENCHMARKS)
@pytest.mark.parametrize("rung", RUNGS)
def test_every_rung_of_the_ladder_gives_the_answer(emulated, rung, name):
    arena = run(f"lite kernels=ordinary {rung}", emulated, *problem(name))
    assert looks_encrypted(arena) == RUNGS[rung]


@pytest.mark.parametrize("variant", VARIANTS[3:])
def test_a_new_graph_takes_its_own_number_of_rounds(emulated, variant):
    def path(joins):
        arcs = [(v, v + 1, 1) for v in range(joins)] + [(v + 1, v, 1) for v in range(joins, 8)]
        return from_arcs("sssp", 9, arcs)

    arena = run(variant, emulated, *path(2), launches=2)
    fewer, (benchmark, inputs) = arena.runner.statistics()["launches"], path(8)
    for key, array in layouts_for(arena.options)["sssp"](
        benchmark.model_dump(), inputs
    ).arrays.items():
        if array.role is Role.INPUT:
            at, stored = arena.places[key].offset, array.values.view(np.uint8)
            if arena.places[key].encrypted:
                stored = arena.domain.encrypt(stored, arena.address + at)
            arena.runner.upload(at, stored)
    arena.runner.launch()
    assert arena.result(arena.download("result")).tolist() == list(range(9))
    assert arena.runner.statistics()["launches"] == fewer + 2 * 6


@pytest.mark.parametrize("name", BENCHMARKS)
def test_tuned_fits_a_geforce(emulated, name, monkeypatch):
    monkeypatch.setenv("CIPHERBENCH_AS_GEFORCE", "1")
    shape = run("tuned", emulated, *problem(name)).runner.statistics()
    assert shape["shared_bytes"] <= 99 * 1024
    assert shape["locks"]


# The ordinary fw has no tiles, and the probes have no ordinary kernels.
ORDINARY_SIZES = [
    (name, {"vertices": 19, "arcs": 60} if sizes.get("vertices") == 259 else sizes)
    for name, sizes in SIZES
    if name in BENCHMARKS
]


@pytest.mark.parametrize(
    ("variant", "name", "sizes"),
    [(v, *case) for v in VARIANTS for case in (ORDINARY_SIZES if "ordinary" in v else SIZES)],
    ids=str,
)
def test_other_sizes(emulated, variant, name, sizes):
    run(variant, emulated, *problem(name, **sizes))


def from_arcs(name, vertices, arcs, **settings):
    benchmark = BENCHMARKS[name](vertices=vertices, arcs=len(arcs), **settings)
    tails, heads, weights = np.array(arcs).T
    ends = tails.astype(np.int32), heads.astype(np.int32)
    return benchmark, benchmark.arrange(Entries((vertices, vertices), *ends, weights))


@pytest.mark.parametrize("variant", VARIANTS)
def test_sums_of_weights_do_not_overflow(emulated, variant):
    big, far = 2**31 - 2, 5 if "ordinary" in variant else 130  # In another tile, if there are any.
    heavy = [(0, 1, big), (1, 2, big), (0, 2, 5), (1, 3, big), (0, 3, 7), (far, 0, 0)]
    for name in ("fw", "sssp"):
        run(variant, emulated, *from_arcs(name, far + 1, heavy))
    signed = [(0, far, -big), (far, 2, big), (2, 3, big), (far, 3, 9), (4, 2, -1)]
    run(variant, emulated, *from_arcs("fw", far + 1, signed))


@pytest.mark.parametrize("variant", VARIANTS)
def test_more_paths_than_single_precision_counts(emulated, variant):
    layers = [(4 * n + i, 4 * n + 4 + j, 1) for n in range(70) for i in range(4) for j in range(4)]
    run(variant, emulated, *from_arcs("bc", 284, layers, sources=1))


@pytest.mark.parametrize(
    "entrant", ["lite", "lite kernels=ordinary", "tuned", "tuned atomics=lock"]
)
def test_no_update_is_lost_when_all_meet_in_one_block(emulated, entrant):
    star = [(v, v % 3, 1) for v in range(3, 900)]
    run(entrant, emulated, *from_arcs("pagerank", 900, star, iterations=1))


@pytest.mark.parametrize("name", BENCHMARKS)
def test_only_full_padding_enlarges_the_inputs(emulated, name):
    def sizes(entrant):
        arena = arena_for(entrant, emulated, *problem(name))
        inputs = (key for key, array in arena.layout.arrays.items() if array.role is Role.INPUT)
        return sum(arena.places[key].size for key in inputs)

    assert sizes("tuned") == sizes("lite") == sizes("plain")
    assert sizes("lite padding=full") == sizes("plain") * (4 if name in IRREGULAR else 1)


def test_the_floor_counts_blocks_and_units_of_each_access(emulated):
    counted = run("plain", emulated, *problem("aes_stream", blocks=2099)).runner.count()
    assert counted == {"aes_blocks": 2 * 2099, "aes_tweaks": 2 * 66}


def test_the_floor_counts_every_load_of_a_tile(emulated):
    m, k, n = 48, 32, 64
    arena = run("plain kernels=ordinary", emulated, *problem("mm", m=m, k=k, n=n))
    assert arena.runner.count()["aes_blocks"] == (2 * m * k * n / 16 + m * n) / 4


def test_lanes_that_meet_in_a_block_need_it_once_on_a_card(emulated):
    def blocks(last_bin):
        benchmark, _ = problem("histo", pixels=4096, bins=20000)
        pixels = np.repeat(np.uint32([0, last_bin]), [1024, 3072])
        arena = run("plain kernels=ordinary", emulated, benchmark, {"pixels": pixels})
        return arena.runner.count()["aes_blocks"]

    # Only the far bin takes atomics on global memory. The emulator's lanes make those apart.
    assert blocks(19999) - blocks(0) == (3072 if emulated else 3072 / 32)


def test_lanes_that_add_to_one_element_together_lose_nothing(emulated):
    benchmark, _ = problem("histo", pixels=2048, bins=20000)
    far = 19990 + np.random.default_rng(0).integers(10, size=1024, dtype=np.uint32)
    pixels = np.append(np.zeros(1024, np.uint32), far)
    run("lite kernels=ordinary", emulated, benchmark, {"pixels": pixels})


@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_counted_run_leaves_the_answer(emulated, name):
    benchmark, inputs = problem(name)
    arena = arena_for("plain kernels=ordinary", emulated, benchmark, inputs)
    (route := Direct(arena)).send()
    counted = arena.runner.count()
    check_answer(route, benchmark, inputs)
    assert counted["aes_blocks"] >= counted["aes_tweaks"] > 0


@pytest.mark.parametrize("shuffle", ["naive", "masked", "delayed"])
def test_a_traced_warp_adds_rightly_and_its_calls_end_in_order(emulated, shuffle):
    traced = run(f"lite shuffle={shuffle}", emulated, *problem("warp_trace"))
    ends = traced.runner.count()
    calls = [ends[f"{call}_cycles"] for call in ("fetch_a", "fetch_b", "open_a", "open_b")]
    assert calls == sorted(calls)
    assert calls[0] < calls[-1]


@pytest.mark.parametrize("variant", ["lite", "tuned"])
def test_the_timed_chain_is_aes(emulated, variant):
    counted = run(variant, emulated, *problem("aes_chain")).runner.count()
    assert 0 < counted["cold_round_cycles"] < counted["cold_block_cycles"]
    assert counted["warm_cycles"] > 10 * counted["warm_blocks"] == 320
