"""Where LITE's overhead comes from, on kernels that are built as the thesis's suites build them."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple

from cipherbench.claims.catalogue import claim
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer
from cipherbench.exhibits.lite import bars
from cipherbench.exhibits.lite.bars import Panel, Plot, Series
from cipherbench.exhibits.lite.cells import (
    MEAN,
    PAPER,
    baseline,
    overheads,
    timing,
    with_baselines,
    with_mean,
)
from cipherbench.exhibits.lite.cipher import AES_RATE
from cipherbench.exhibits.lite.floor import least_overhead
from cipherbench.lite.benchmarks import IRREGULAR, REGULAR
from cipherbench.records import Cell, Scale
from cipherbench.variants import Value

Rungs = Mapping[Series, dict[str, Value]]
"""The options of each series."""


class _Suite(NamedTuple):
    title: str
    names: Iterable[str]
    rungs: Rungs
    claims: Mapping[Series, str]
    """Those that hold the published mean of a series."""


def _rung(label: str) -> Series:
    return Series(f"{label} (%)", label)


_LITE = Series("LITE (%)", "optimised LITE")
_CIPHER, _NAIVE = _rung("cipher alone, in clear"), _rung("naive shuffle")
_FULL = _rung("full padding")
_INPUTS, _OUTPUTS = _rung("inputs only"), _rung("outputs only")
_LEAST = Series("ideal AES (%)", "ideal AES (derived)", origin="derived")
_REGULAR = _Suite(
    "Regular",
    REGULAR,
    {
        _rung("shuffles alone, in clear"): {"cipher": False, "shuffle": "naive"},
        _CIPHER: {"shuffle": "none"},
        _NAIVE: {"shuffle": "naive"},
        _rung("masked shuffle"): {"shuffle": "masked"},
        _LITE: {},
        _rung("direct loads"): {"shuffle": "direct"},
    },
    {_CIPHER: "thesis-claim-11", _NAIVE: "thesis-claim-06", _LITE: "thesis-claim-04"},
)
_IRREGULAR = _Suite(
    "Irregular",
    IRREGULAR,
    {
        _rung("padding alone, in clear"): {"cipher": False, "padding": "full"},
        _FULL: {"padding": "full"},
        _LITE: {},
        _INPUTS: {"protect": "inputs"},
        _OUTPUTS: {"protect": "outputs"},
    },
    {
        _FULL: "thesis-claim-18",
        _LITE: "thesis-claim-05",
        _INPUTS: "thesis-claim-22",
        _OUTPUTS: "thesis-claim-23",
    },
)
_BY_ROUNDS: Rungs = {
    _rung("no cipher, in clear"): {"cipher": False},
    **{_rung(f"{n} of 10 rounds, insecure"): {"rounds": n} for n in (1, 2, 5)},
    _LITE: {},
}
_LADDER = _REGULAR, _IRREGULAR
_SWEEP = tuple(s._replace(rungs=_BY_ROUNDS, claims={_LITE: s.claims[_LITE]}) for s in _LADDER)


def _cell(name: str, **options: Value) -> Cell:
    return timing(name, PAPER, "lite", kernels="ordinary", unit_bytes=4096, **options)


def _cells(suites: Iterable[_Suite], scale: Scale) -> list[Cell]:
    timed = (_cell(name, **own) for s in suites for name in s.names for own in s.rungs.values())
    return [*with_baselines(timed), AES_RATE]


def _panel(results: Results, suite: _Suite) -> Panel:
    least = {name: least_overhead(results, baseline(_cell(name))) for name in suite.names}
    measured = {
        series: overheads(results, (_cell(name, **own) for name in suite.names))
        for series, own in suite.rungs.items()
    }
    return measured | {_LEAST: with_mean(least)}


def _draw(suites: Iterable[_Suite], results: Results) -> Drawing:
    plots = [
        Plot(
            f"{suite.title} benchmarks",
            _panel(results, suite),
            {(series, MEAN): claim(id_).value for series, id_ in suite.claims.items()},
        )
        for suite in suites
    ]
    note = "The ideal cipher is derived. All other bars are measured on our reimplementation."
    return Drawing(
        bars.table_of(results, "Group", plots), bars.figure(results, plots, "Overhead (%)", note)
    )


def _exhibit(id_: str, title: str, suites: Iterable[_Suite], method: str) -> Exhibit:
    return Exhibit(
        id_,
        title,
        partial(_draw, suites),
        cells=fewer(partial(_cells, suites), lambda c: c.workload == "mm" or c == AES_RATE),
        method="These kernels are structured as Parboil's and Pannotia's are, and differ from their"
        " unencrypted control only in their accessor. Each bar is the time that is added to that"
        f" control on {PAPER}, and a mean is the overhead of the geometric mean slowdown. The"
        f" cipher is AES-XTS, whose blocks share a tweak in each 4 KiB. {method} The ideal cipher"
        " makes one pass of AES over each block of each access of a warp. It runs as fast as tuned"
        " decrypts a stream, overlaps the kernel perfectly, and needs no tweak or shuffle.",
        deviations=(
            "We wrote the kernels from their algorithms, and most inputs are seeded stand-ins.",
            "A time covers all launches of a run, with the gaps between them.",
        ),
    )


LADDER = _exhibit(
    "cipherbench-ladder",
    "LITE's overhead on ordinary kernels, with each part of its work",
    _LADDER,
    "A series that leaves memory in clear does only a part of the work, and its answer is checked"
    " like the others.",
)
ROUNDS = _exhibit(
    "cipherbench-rounds",
    "How cheap a cipher would have to be for LITE's published overheads",
    _SWEEP,
    "With fewer than ten rounds, a kernel does that share of the cipher's work and drops the"
    " result, so memory stays in clear.",
)
