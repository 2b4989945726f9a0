"""What memory encryption in hardware would cost: modelled PSSM, and measured re-encryption."""

from collections.abc import Callable
from operator import add

from cipherbench.claims.catalogue import claim
from cipherbench.claims.catalogue import published as printed
from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, gain, sharing
from cipherbench.exhibits.lite import bars, pssm
from cipherbench.exhibits.lite.bars import Series
from cipherbench.exhibits.lite.cells import (
    MEAN,
    OPTIMISED,
    PAPER,
    SETS,
    Reading,
    Readings,
    combine,
    counted,
    is_quick,
    ordinary,
    rung,
    rung_cells,
    sets_at,
    timing,
    utilisation,
    whole_run,
    with_baselines,
    with_mean,
)
from cipherbench.exhibits.lite.findings import Remark, against_tuned, finding, remark, tuned_cells
from cipherbench.lite.benchmarks import BENCHMARKS
from cipherbench.records import Cell, Scale

_WORST = "worst"
_IDLE_PERCENT = 5
_PSSM = Series("PSSM, modelled (%)", "PSSM (modelled)", origin="modelled")
_CROSSING = Series("re-encryption, measured (%)", "Re-encryption (measured)")
_LITE = Series("lite, measured (%)", "lite (reimplementation)", "lite")
_BOTH = Series(
    "PSSM, modelled, and re-encryption (%)", "PSSM (modelled) + re-encryption", origin="modelled"
)
_ON_THE_GPU = Series("re-encryption of inputs, measured (%)")
_MODEL = (
    "PSSM is a design for memory encryption in hardware. Its cost is modelled from the unencrypted"
    " kernel's counters, as docs/lite.md explains."
)
_ONE_PROBLEM = sharing(lambda cell: (cell.workload, cell.params))


def _plain(name: str, params: str) -> Cell:
    return whole_run(ordinary(name, "plain", params))


def _crossed(name: str, params: str) -> Cell:
    return timing(name, params, "tuned", crossing=True)


def _hardware_cells(name: str, params: str) -> list[Cell]:
    profiled = ordinary(name, "plain", params)
    cells = _plain(name, params), _crossed(name, params), profiled, counted(profiled)
    return list(dict.fromkeys(cells))


def _dram_percent(results: Results, name: str, params: str) -> Reading:
    return utilisation(results, ordinary(name, "plain", params), "dram_percent")


def _pssm(results: Results, name: str, params: str) -> Reading:
    record = results.ok(counted(ordinary(name, "plain", params)))
    counters = record.counters if record else {}
    return combine(
        lambda busy: pssm.overhead({**counters, "dram_percent": busy}),
        _dram_percent(results, name, params),
    )


def _crossing(results: Results, name: str, params: str) -> Reading:
    """Read all four re-encryptions, in percent of an unprotected run with its transfers."""
    cells = _plain(name, params), _crossed(name, params)
    plain, crossed = map(results.ok, cells)
    if not (plain and crossed and plain.median_s and gain(results, *cells)):
        return Reading(None, cells)
    if not plain.platform.has_cpu_of(crossed.platform):
        return Reading(None, cells)
    whole = plain.median_s + (plain.costs.upload_s or 0) + (plain.costs.download_s or 0)
    return Reading(100 * sum(crossed.components_s.values()) / whole, cells)


def _on_the_gpu(results: Results, name: str, params: str) -> Reading:
    """Read the GPU's re-encryption of the inputs, in percent of the unencrypted kernel's time."""
    cells = _plain(name, params), _crossed(name, params)
    plain, crossed = map(results.ok, cells)
    if not (plain and crossed and plain.median_s and gain(results, *cells)):
        return Reading(None, cells)
    return Reading(100 * crossed.components_s["device in"] / plain.median_s, cells)


def _both(results: Results, name: str, params: str) -> Reading:
    return combine(add, _pssm(results, name, params), _on_the_gpu(results, name, params))


def _each(results: Results, params: str, read: Callable[[Results, str, str], Reading]) -> Readings:
    return with_mean({name: read(results, name, params) for name in BENCHMARKS})


def _with_worst(readings: Readings) -> Readings:
    return readings | {_WORST: combine(max, *(readings[name] for name in BENCHMARKS))}


def _host_threads(results: Results) -> Remark | None:
    records = (results.ok(_crossed(name, PAPER)) for name in BENCHMARKS)
    counts = [record.effective.threads for record in records if record and record.effective]
    if not counts:
        return None
    threads = "one thread" if max(counts) == 1 else f"up to {max(counts)} threads"
    return Remark(f"Our host re-encrypted on {threads}.")


def _idle_memory(results: Results) -> Remark:
    shares = [_dram_percent(results, name, PAPER) for name in BENCHMARKS]
    idle = sum(share.value is not None and share.value < _IDLE_PERCENT for share in shares)
    text = (
        f"The model charges only for DRAM traffic, and {idle} of the {len(shares)} kernels used"
        f" under {_IDLE_PERCENT}% of DRAM's bandwidth."
    )
    return Remark(text, tuple(cell for share in shares for cell in share.cells))


def _crossing_cells(scale: Scale) -> list[Cell]:
    return [c for p in sets_at(scale) for name in BENCHMARKS for c in _hardware_cells(name, p)]


def _draw_crossing(results: Results) -> Drawing:
    readers = {_PSSM: _pssm, _CROSSING: _crossing}
    panels = {
        p: {series: _with_worst(_each(results, p, read)) for series, read in readers.items()}
        for p in SETS
    }
    crossings, threads = panels[PAPER][_CROSSING], _host_threads(results)
    slowest = max(BENCHMARKS, key=lambda name: crossings[name].value or 0)
    mean, worst, model = "thesis-claim-01", "thesis-claim-02", "thesis-claim-03"
    findings = {
        mean: finding(
            results, mean, crossings[MEAN], "Re-encryption added {} to the mean run", threads
        ),
        worst: finding(
            results,
            worst,
            combine(lambda percent: 1 + percent / 100, crossings[_WORST]),
            f"The worst slowdown from re-encryption was that of {slowest}, at {{}}",
            threads,
        ),
        model: finding(
            results,
            model,
            panels[PAPER][_PSSM][MEAN],
            "Our model of PSSM adds {} to the kernels' time",
            _idle_memory(results),
            origin="modelled",
        ),
    }
    published = {
        (_CROSSING, MEAN): claim(mean).value,
        (_CROSSING, _WORST): printed("thesis-fig-3.1")["worst_overhead_percent"],
        (_PSSM, MEAN): claim(model).value,
    }
    note = "PSSM is modelled from measured counters. Re-encryption is measured."
    figure = bars.figure(results, bars.by_set(panels, published), "Overhead (%)", note)
    return Drawing(bars.table(results, panels, published), figure, findings)


def _against_cells(scale: Scale) -> list[Cell]:
    hardware = (cell for name in BENCHMARKS for cell in _hardware_cells(name, PAPER))
    software = with_baselines(rung_cells(BENCHMARKS, [OPTIMISED]))
    return list(dict.fromkeys([*hardware, *software, *tuned_cells(BENCHMARKS)]))


def _which_is_cheaper(lite: Reading, hardware: Reading) -> Remark | None:
    if lite.value is None or hardware.value is None:
        return None
    agreement, cost = ("As", "more") if lite.value < hardware.value else ("Unlike", "less")
    text = f"{agreement} in the thesis, PSSM with re-encryption costs {cost}: we model it at {{}}."
    return remark(text, hardware)


def _draw_against(results: Results) -> Drawing:
    panel = {
        _LITE: rung(results, BENCHMARKS, OPTIMISED),
        _BOTH: _each(results, PAPER, _both),
        _PSSM: _each(results, PAPER, _pssm),
        _ON_THE_GPU: _each(results, PAPER, _on_the_gpu),
    }
    means = {series: readings[MEAN] for series, readings in panel.items()}
    software, hardware = "thesis-claim-30", "thesis-claim-31"
    parts = "Taken alone, the measured re-encryption adds {} and the modelled PSSM adds {}."
    findings = {
        software: finding(
            results,
            software,
            means[_LITE],
            "Over all the benchmarks, LITE added {} to the kernels' time",
            _which_is_cheaper(means[_LITE], means[_BOTH]),
        ),
        hardware: finding(
            results,
            hardware,
            means[_BOTH],
            "PSSM with re-encryption of the inputs adds {} to the kernels' time",
            remark(parts, means[_ON_THE_GPU], means[_PSSM]),
            origin="modelled",
        ),
    }
    published = {(_LITE, MEAN): claim(software).value, (_BOTH, MEAN): claim(hardware).value}
    note = "PSSM is modelled from counters, and the rest is measured. The thesis simulates both."
    drawn = {PAPER: {series: panel[series] for series in (_BOTH, _LITE)}}
    figure = bars.figure(results, bars.by_set(drawn, published), "Overhead (%)", note)
    best = {software: against_tuned(results, means[_LITE].cells)}
    return Drawing(bars.table(results, {PAPER: panel}, published), figure, findings, best)


CROSSING = Exhibit(
    "thesis-fig-3.1",
    "The cost of memory encryption in hardware, and of re-encrypting data for it",
    _draw_crossing,
    cells=fewer(_crossing_cells, is_quick),
    sides=_ONE_PROBLEM,
    method="When the CPU and the GPU have different keys, the host re-encrypts the inputs for"
    " transit, and the GPU re-encrypts them under its own key. The result comes back the same way,"
    " and is checked. We time these four steps by the wall clock, and divide them by the time of"
    " the unencrypted kernel with its transfers from and to pageable memory. The mean is the"
    f" overhead of the geometric mean slowdown. {_MODEL}",
    deviations=(
        "The thesis's text names neither the benchmarks nor the AES code of this figure. We use our"
        " 15 kernels, all of the host's cores, and tuned's cipher on the GPU.",
        "The thesis simulates PSSM, whereas we estimate it with a formula.",
    ),
)
AGAINST_PSSM = Exhibit(
    "thesis-fig-3.11",
    "LITE against encryption in hardware (PSSM) with re-encryption",
    _draw_against,
    cells=fewer(_against_cells, is_quick),
    sides=_ONE_PROBLEM,
    method="Each overhead is a share of the unencrypted kernel's time. As in the thesis, PSSM pays"
    f" for one kernel that re-encrypts the inputs, and for nothing on the host. {_MODEL}",
    deviations=(
        "The thesis simulates both designs, for at most a billion instructions. We measure whole"
        " runs, and model only PSSM.",
        f"{bars.FEW_SEARCHES} Only its re-encryption is set against the whole run.",
    ),
)
