"""LITE's design: its data paths, its calls, and one warp's timelines."""

from cipherbench.claims.catalogue import published
from cipherbench.exhibits import style
from cipherbench.exhibits.base import Drawing, Exhibit, Results, measured
from cipherbench.exhibits.drawing import descriptions, diagrams, grids
from cipherbench.exhibits.drawing.grids import Span
from cipherbench.exhibits.lite.cells import PAPER, timing
from cipherbench.lite.benchmarks.probes import WarpTrace
from cipherbench.records import Cell
from cipherbench.tables import Table
from cipherbench.variants import find_variant

_LANES = WarpTrace().lanes
_CALLS = ("fetch_a", "fetch_b", "open_a", "open_b")
_CLOCKS = (
    "From the workload warp_trace on lite: the warp reads its clock after each call, in the last of"
    " several rounds. The AES tables are then in the cache, and the data is not."
)


def _trace(shuffle: str) -> Cell:
    options = find_variant("lite").on("lite").without_defaults({"shuffle": shuffle})
    return timing("warp_trace", PAPER, "lite", **options)


def _ends(results: Results, *shuffles: str) -> dict[str, list[float]]:
    """The cycle at which each call returns, for all of these or for none."""
    records = measured(results, map(_trace, shuffles))
    ends = ([r.counters[f"{call}_cycles"] for call in _CALLS] for r in records)
    return dict(zip(shuffles, ends, strict=True)) if len(records) == len(shuffles) else {}


def _drawn(
    results: Results, panels: dict[str, list[Span]], shuffles: list[str], key: dict[int, str]
) -> Drawing:
    table = Table(["Shuffle", "Row", "Origin", "From (cycles)", "To (cycles)", "What happens"])
    if not panels:
        return Drawing(table)
    figure, grid = style.new_figure(7.5, 3.6, 2, 1, sharex=True)
    for [axes], shuffle, (title, spans) in zip(grid, shuffles, panels.items(), strict=True):
        grids.timeline(axes, spans, title)
        for s in spans:
            table.add(shuffle, s.row, "measured", f"{s.start:g}", f"{s.end:g}", key[s.tint])
    axes.set_xlabel("cycles")
    grids.key(figure, key)
    style.origin_line(figure, "Measured in one warp, on:", measured(results, map(_trace, shuffles)))
    return Drawing(table, figure)


def _draw_masked(results: Results) -> Drawing:
    panels, titles = {}, {"naive": "Naive: the whole warp", "masked": "Masked: whole groups of 4"}
    for shuffle, (end, *_) in _ends(results, *titles).items():
        panels[titles[shuffle]] = [
            Span(f"lanes 0 to {_LANES - 1}", 0, end, f"{end:g} cycles", 0),
            Span(f"lanes {_LANES} to 31", 0, end, "", 1 if shuffle == "naive" else grids.UNUSED),
        ]
    key = {0: "load, shuffle and decrypt", 1: "only take part in the shuffle", grids.UNUSED: "idle"}
    return _drawn(results, panels, list(titles), key)


def _draw_delayed(results: Results) -> Drawing:
    titles = {"masked": "Each load decrypts at once", "delayed": "Delayed: both loads start first"}
    panels = {}
    for shuffle, ends in _ends(results, *titles).items():
        a, b, *opened = zip([0, *ends], ends, strict=False)
        calls = [("A", a, 1), ("B", b, 1), ("A", opened[0], 2), ("B", opened[1], 2)]
        chosen = calls if shuffle == "delayed" else [("A", a, 0), ("B", b, 0)]
        panels[titles[shuffle]] = [Span(row, *times, "", tint) for row, times, tint in chosen]
    key = {
        0: "load, wait, shuffle and decrypt",
        1: "start the load",
        2: "wait, shuffle and decrypt",
    }
    return _drawn(results, panels, list(titles), key)


def _draw_calls(results: Results) -> Drawing:
    return descriptions.calls(
        "impls/lite/include/lite/memory.cuh",
        {
            "encrypt": "The ciphertext of a word, with the help of its group of four lanes",
            "decrypt": "Loads a word, and gives its plaintext in the same way",
            "encrypt_v4": "The ciphertext of 16 bytes, for the address at which they will lie",
            "decrypt_v4": "Loads 16 bytes, and gives their plaintext",
        },
    )


def _draw_enclaves(results: Results) -> Drawing:
    printed = published("thesis-tab-2.1")
    table = Table(["System", "Origin", *printed.pop("aspects")])
    for system, values in printed.items():
        table.add(system, "quoted", *values)
    for name in ("lite", "tuned"):
        options = find_variant(name).on("lite").options
        modes, arrays = (", ".join(options[key].choices) for key in ("mode", "protect"))
        table.add(name, "derived", "yes", "no", "none", modes, arrays, "not tested", "a header")
    return Drawing(table)


EXHIBITS = (
    Exhibit(
        "thesis-tab-2.1",
        "GPU enclaves and memory encryption",
        _draw_enclaves,
        method="The thesis's assessment. The choices of our two variants are from their manifests.",
        deviations=(
            "Ours take no hardware support, and so cannot protect their key or their code as LITE"
            " assumes.",
        ),
    ),
    diagrams.exhibit(
        "thesis-fig-3.2",
        "AES-XTS on one block of device memory",
        method="The default mode of a domain. Decryption takes the same mask, and AES in reverse"
        " under K.",
        deviations=(
            "The tweak is the number of the block's data unit, as in IEEE 1619, and its place in"
            " the unit enters through the power of x.",
        ),
    ),
    diagrams.exhibit(
        "thesis-fig-3.3",
        "From the host's memory to a GPU's registers",
        method="The two routes that inputs take. Results come back the same way.",
        deviations=(
            "The memory engine of (a) is hardware that we lack, so its cost is modelled. Every"
            " other step runs.",
        ),
    ),
    Exhibit(
        "thesis-tab-3.1",
        "LITE's four calls",
        _draw_calls,
        method="Read from the header. They are members of lite::Memory.",
        deviations=(
            "The mode and the kind of address belong to the domain, and not to each call.",
        ),
    ),
    Exhibit(
        "thesis-fig-3.4",
        "One load by part of a warp, with the naive and the masked shuffle",
        _draw_masked,
        cells=lambda scale: [_trace("naive"), _trace("masked")],
        method=_CLOCKS,
        deviations=("The clock times the whole call. What each lane does in it is from the code.",),
    ),
    Exhibit(
        "thesis-fig-3.5",
        "Two independent loads, with and without the delayed shuffle",
        _draw_delayed,
        cells=lambda scale: [_trace("masked"), _trace("delayed")],
        method=_CLOCKS,
    ),
)
