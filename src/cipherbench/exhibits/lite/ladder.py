"""Where LITE's overhead comes from, on kernels that are built as the thesis's suites build them."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import NamedTuple

from cipherbench.claims.catalogue import claim
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer
from cipherbench.exhibits.lite import bars
from cipherbench.exhibits.lite.bars import Panel, Plot, Series
from cipherbench.exhibits.lite.cells import (
    CIPHER_ALONE,
    DIRECT,
    FULL_PADDING,
    INPUTS_ONLY,
    LARGE,
    MASKED,
    MEAN,
    NAIVE,
    NO_CIPHER,
    OPTIMISED,
    OUTPUTS_ONLY,
    PAPER,
    Rung,
    rung,
    rung_cells,
    sets_at,
    with_baselines,
)
from cipherbench.exhibits.lite.cipher import AES_RATE
from cipherbench.exhibits.lite.ideal import IDEAL, ideal_cipher
from cipherbench.lite.benchmarks import IRREGULAR, REGULAR
from cipherbench.records import Cell, Scale

Rungs = Mapping[Series, Rung]


class _Suite(NamedTuple):
    title: str
    names: Iterable[str]
    rungs: Rungs
    claims: Mapping[Series, str]
    """Those that hold the published mean of a series."""
    params: str = PAPER


def _rung(label: str) -> Series:
    return Series(f"{label} (%)", label)


_PREPARATION = "shuffles or padding alone, in clear"
_LITE = Series("LITE (%)", "optimised LITE")
_CIPHER, _NAIVE = _rung("cipher alone, in clear"), _rung("naive shuffle")
_FULL = _rung("full padding")
_INPUTS, _OUTPUTS = _rung("inputs only"), _rung("outputs only")
_REGULAR = _Suite(
    "Regular benchmarks",
    REGULAR,
    {
        Series("shuffles alone, in clear (%)", _PREPARATION): NAIVE | NO_CIPHER,
        _CIPHER: CIPHER_ALONE,
        _NAIVE: NAIVE,
        _rung("masked shuffle"): MASKED,
        _LITE: OPTIMISED,
        _rung("direct loads"): DIRECT,
    },
    {_CIPHER: "thesis-claim-11", _NAIVE: "thesis-claim-06", _LITE: "thesis-claim-04"},
)
_IRREGULAR = _Suite(
    "Irregular benchmarks",
    IRREGULAR,
    {
        Series("padding alone, in clear (%)", _PREPARATION): FULL_PADDING | NO_CIPHER,
        _FULL: FULL_PADDING,
        _LITE: OPTIMISED,
        _INPUTS: INPUTS_ONLY,
        _OUTPUTS: OUTPUTS_ONLY,
    },
    {
        _FULL: "thesis-claim-18",
        _LITE: "thesis-claim-05",
        _INPUTS: "thesis-claim-22",
        _OUTPUTS: "thesis-claim-23",
    },
)
_BY_ROUNDS: Rungs = {
    _rung("no cipher, in clear"): NO_CIPHER,
    **{_rung(f"{n} of 10 rounds, insecure"): {"rounds": n} for n in (1, 2, 5)},
    _LITE: OPTIMISED,
}
_LARGER = _Suite("Regular benchmarks, larger inputs", REGULAR, {_LITE: OPTIMISED}, {}, LARGE)
_LADDER = _REGULAR, _IRREGULAR, _LARGER
_SWEEP = tuple(
    suite._replace(rungs=_BY_ROUNDS, claims={_LITE: suite.claims[_LITE]})
    for suite in (_REGULAR, _IRREGULAR)
)


def _cells(suites: Iterable[_Suite], scale: Scale) -> list[Cell]:
    wanted = (suite for suite in suites if suite.params in sets_at(scale))
    timed = (c for s in wanted for c in rung_cells(s.names, list(s.rungs.values()), s.params))
    return [*with_baselines(timed), AES_RATE]


def _panel(results: Results, suite: _Suite) -> Panel:
    measured = {s: rung(results, suite.names, own, suite.params) for s, own in suite.rungs.items()}
    return measured | {IDEAL: ideal_cipher(results, suite.names, suite.params)}


def _draw(suites: Iterable[_Suite], results: Results) -> Drawing:
    plots = [
        Plot(
            suite.title,
            _panel(results, suite),
            {(series, MEAN): claim(id_).value for series, id_ in suite.claims.items()},
        )
        for suite in suites
    ]
    note = (
        "The ideal cipher is derived, and has no bar where it could hide entirely. All other bars"
        " are measured on our reimplementation."
    )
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
        " control, and a mean is the overhead of the geometric mean slowdown. The"
        f" cipher is AES-XTS, whose blocks share a tweak in each 4 KiB. {method} The ideal cipher"
        " makes one pass of AES over each block of each access of a warp. It runs as fast as tuned"
        " decrypts a stream, overlaps the kernel perfectly, and needs no tweak or shuffle.",
        deviations=(
            bars.OUR_KERNELS,
            bars.FEW_SEARCHES,
            "One build serves every rung, so a rung without the cipher keeps the cipher's registers"
            " and the branches that choose a rung.",
            "A time covers all launches of a run, with the gaps between them.",
        ),
    )


LADDER = _exhibit(
    "cipherbench-ladder",
    "LITE's overhead on ordinary kernels, with each part of its work",
    _LADDER,
    "A series that leaves memory in clear does only a part of the work, and its answer is checked"
    f" like the others. The larger inputs, those of {LARGE}, do not fit in the L2 cache.",
)
ROUNDS = _exhibit(
    "cipherbench-rounds",
    "How cheap a cipher would have to be for LITE's published overheads",
    _SWEEP,
    "With fewer than ten rounds, a kernel does that share of the cipher's work and drops the"
    " result, so memory stays in clear.",
)
