"""What a TEE in hardware would cost: PSSM, which is modelled, and crossing between domains."""

from collections.abc import Callable

from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer, sharing
from cipherbench.exhibits.lite import bars, pssm
from cipherbench.exhibits.lite.cells import (
    MEAN,
    PAPER,
    SETS,
    Values,
    and_mean,
    counted,
    finding,
    is_quick,
    overhead,
    sets_at,
    timing,
)
from cipherbench.lite.benchmarks import BENCHMARKS
from cipherbench.records import Cell, Scale

_NAMES = [*BENCHMARKS, MEAN]
_PSSM, _CROSSING = "PSSM, modelled (%)", "re-encryption, measured (%)"
_LITE, _TUNED = "lite, measured (%)", "tuned, measured (%)"
_BOTH = "PSSM, modelled, and re-encryption (%)"
_MODEL = "PSSM is modelled from the unencrypted kernel's counters, as docs/lite.md explains."
_ONE_PROBLEM = sharing(lambda cell: (cell.workload, cell.params))


def _plain(name: str, params: str) -> Cell:
    return timing(name, params, "plain")


def _crossed(name: str, params: str) -> Cell:
    return timing(name, params, "tuned", crossing=True)


def _hardware_cells(name: str, params: str) -> list[Cell]:
    return [_plain(name, params), _crossed(name, params), counted(_plain(name, params))]


def _pssm(results: Results, name: str, params: str) -> float | None:
    record = results.ok(counted(_plain(name, params)))
    return pssm.overhead(record.counters) if record and "dram_percent" in record.counters else None


def _crossing(results: Results, name: str, params: str) -> float | None:
    """All four steps, over an unprotected run with its transfers."""
    plain, crossed = results.ok(_plain(name, params)), results.ok(_crossed(name, params))
    if not (plain and crossed and plain.median_s and plain.platform.cpu == crossed.platform.cpu):
        return None
    whole = plain.median_s + (plain.costs.upload_s or 0) + (plain.costs.download_s or 0)
    return 100 * sum(crossed.components_s.values()) / whole


def _both(results: Results, name: str, params: str) -> float | None:
    """With the GPU's re-encryption of the inputs, over the kernel alone."""
    plain, crossed = results.ok(_plain(name, params)), results.ok(_crossed(name, params))
    modelled = _pssm(results, name, params)
    if not (plain and crossed and plain.median_s) or modelled is None:
        return None
    return modelled + 100 * crossed.components_s["device in"] / plain.median_s


def _each(results: Results, params: str, of: Callable[[Results, str, str], float | None]) -> Values:
    return and_mean([of(results, name, params) for name in BENCHMARKS])


def _crossing_cells(scale: Scale) -> list[Cell]:
    return [c for p in sets_at(scale) for name in BENCHMARKS for c in _hardware_cells(name, p)]


def _draw_crossing(results: Results) -> Drawing:
    panels = {
        p: {_PSSM: _each(results, p, _pssm), _CROSSING: _each(results, p, _crossing)} for p in SETS
    }
    cells, crossings = _crossing_cells("paper"), panels[PAPER][_CROSSING]
    timed = [cell for cell in _crossing_cells("quick") if cell.kind == "timing"]
    profiled = [cell for cell in _crossing_cells("quick") if cell.kind != "timing"]
    worst = None if crossings[-1] is None else 1 + max(filter(None, crossings)) / 100
    text = "The host re-encrypts on all its cores, and the GPU with tuned's tables."
    findings = {
        "thesis-claim-01": finding(results, crossings[-1], timed, text),
        "thesis-claim-02": finding(results, worst, timed, text),
        "thesis-claim-03": finding(
            *(results, panels[PAPER][_PSSM][-1], profiled),
            "Metadata costs nothing where the data stays in the H100's L2.",
            "modelled",
        ),
    }
    origin = "PSSM is modelled from measured counters. Re-encryption is measured."
    figure = bars.figure(results, _NAMES, panels, cells, "overhead (%)", origin)
    return Drawing(bars.table(results, _NAMES, panels, cells, "modelled"), figure, findings)


def _against_cells(scale: Scale) -> list[Cell]:
    own = (timing(n, p, v) for p in sets_at(scale) for n in BENCHMARKS for v in ("lite", "tuned"))
    return [*_crossing_cells(scale), *own]


def _draw_against(results: Results) -> Drawing:
    def software(params: str, variant: str) -> Values:
        return and_mean([overhead(results, timing(n, params, variant)) for n in BENCHMARKS])

    panels = {
        p: {
            _LITE: software(p, "lite"),
            _TUNED: software(p, "tuned"),
            _BOTH: _each(results, p, _both),
            _PSSM: _each(results, p, _pssm),
        }
        for p in SETS
    }
    cells = _against_cells("paper")
    ours = [timing(name, PAPER, variant) for name in BENCHMARKS for variant in ("plain", "lite")]
    findings = {
        "thesis-claim-30": finding(
            results, panels[PAPER][_LITE][-1], ours, "Measured on a card; the thesis simulates it."
        ),
        "thesis-claim-31": finding(
            *(results, panels[PAPER][_BOTH][-1], _crossing_cells("quick")),
            "Most of it is the re-encryption kernel, which is measured. PSSM is modelled.",
            "modelled",
        ),
    }
    origin = "PSSM is modelled from counters. The rest is measured, with lite a reimplementation."
    figure = bars.figure(results, _NAMES, panels, cells, "overhead (%)", origin, left_out=[_PSSM])
    return Drawing(bars.table(results, _NAMES, panels, cells, "modelled"), figure, findings)


CROSSING = Exhibit(
    "thesis-fig-3.1",
    "Memory protection in hardware, and crossing between domains",
    _draw_crossing,
    cells=fewer(_crossing_cells, is_quick),
    sides=_ONE_PROBLEM,
    method="The inputs go from the CPU's domain to one for transit, and on the GPU to its own. The"
    " result comes back the same way, and is checked. The four steps are timed by the wall clock,"
    " over plain's kernel with its transfers from and to pageable memory. A mean is that of the"
    f" slowdowns, geometric, less one. {_MODEL}",
    deviations=("The thesis names neither its benchmarks here nor its cipher's implementation.",),
)
AGAINST_PSSM = Exhibit(
    "thesis-fig-3.11",
    "LITE against PSSM with re-encryption",
    _draw_against,
    cells=fewer(_against_cells, is_quick),
    sides=_ONE_PROBLEM,
    method="Over the unencrypted kernel's time. As in the thesis, PSSM pays for one kernel that"
    f" re-encrypts the inputs, and for nothing on the host. {_MODEL}",
    deviations=(
        "The thesis simulates everything, for at most 10^9 instructions. We measure whole runs,"
        " and model only PSSM.",
    ),
)
