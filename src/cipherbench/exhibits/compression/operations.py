"""Each operation under each level of compression, measured and modelled, and the platform."""

from cipherbench.claims.catalogue import published
from cipherbench.exhibits.base import Drawing, Exhibit, Results, gain, guests, measured
from cipherbench.exhibits.compression import model
from cipherbench.exhibits.compression.cells import (
    BASELINE,
    CEILING,
    CHAINED,
    IN_KERNELS,
    LAYOUT,
    LAZY,
    LEVELS,
    OPERATIONS,
    TENSORFHE,
    TUNED,
    WIDTHS,
    WORDS,
    Series,
    as_series,
    copy_rate,
    fits,
    sets_at,
)
from cipherbench.parameters import Parameters, load_parameters
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown

_COLUMNS = {"32-bit words": WORDS, **LEVELS, "TensorFHE": TENSORFHE, "tuned": TUNED}


def _applies(series: Series, params: str, operation: str) -> bool:
    return fits(series, params) and (series is not LAZY or operation in CHAINED)


def _cells(scale: Scale) -> list[Cell]:
    timed = (
        series.cell(operation, params)
        for params in sets_at(scale)
        for operation in OPERATIONS
        for series in (BASELINE, *_COLUMNS.values(), *as_series(guests(operation)).values())
        if _applies(series, params, operation)
    )
    return [CEILING, *timed]


def _modelled(results: Results, ring: Parameters, operation: str, series: Series) -> float | None:
    record, rate = results.ok(BASELINE.cell(operation, ring.name)), copy_rate(results)
    if not (record and record.median_s and rate and series in LEVELS.values()):
        return None
    measures = record.median_s, record.costs.launches or 1, rate
    levels = {"prng": series is not LAYOUT, "lazy": series is LAZY}
    return record.median_s / model.modelled_s(ring, operation, *measures, **levels)


def _draw(results: Results) -> Drawing:
    extra = (name for operation in OPERATIONS for name in guests(operation))
    columns = _COLUMNS | as_series([name for name in extra if name in results.variants])
    table = Table(["Operation", "Bits", "Origin", "hundred_x (us)", *columns, "Notes"])
    rings = {params: load_parameters(params) for params in WIDTHS}
    for operation in OPERATIONS:
        title = operation.upper()
        for params, bits in WIDTHS.items():
            baseline = BASELINE.cell(operation, params)
            if not results.ok(baseline):
                continue
            cells = [series.cell(operation, params) for series in columns.values()]
            gains = (shown(gain(results, baseline, cell)) for cell in cells)
            notes = results.notes([baseline, *cells])
            table.add(title, bits, "measured", results.time(baseline), *gains, notes)
            modelled = [
                _modelled(results, rings[params], operation, s)
                if _applies(s, params, operation)
                else None
                for s in columns.values()
            ]
            if any(modelled):
                table.add(title, bits, "modelled", "", *map(shown, modelled), "")
        quoted = published("thesis-tab-5.6")[title]
        table.add(title, "", "quoted", "", *(quoted.get(name) for name in columns), "simulated")
    return Drawing(table)


SPEEDUPS = Exhibit(
    "thesis-tab-5.6",
    "Each operation's speedup over 100x",
    _draw,
    cells=_cells,
    method="One operation on fresh ciphertexts at the top level. Each level of compression adds to"
    " the one before it. Under + lazy, HADD and PMULT leave half of their result for its first use;"
    " + PRNG is their time with that work done. The modelled rows are for the thesis's hardware."
    " They take from the measured time of hundred_x all that the saved bytes would take at the"
    f" measured speed of a copy, and add {model.CONVERTER_CYCLES} cycles to each launch for the"
    f" converter and {model.PRNG_CYCLES} for the generator. Neither limits throughput.",
    deviations=(
        IN_KERNELS,
        "The model flatters key switching, many of whose bytes come from L2 or move during its"
        " arithmetic.",
        "The column for 32-bit words is a baseline that the thesis lacks: the kernels of Layout,"
        " with a whole word for each value.",
        "TensorFHE is built for batches, and has one ciphertext here.",
    ),
    headline=True,
)


def _draw_platform(results: Results) -> Drawing:
    table = Table(["Part", "Origin", "Value"])
    for part, value in published("thesis-tab-5.4").items():
        table.add(part, "quoted", value)
    for record in measured(results, [CEILING]):
        table.add("Our GPU", "measured", record.platform.gpu)
        table.add("Our GPU's copy (GB/s)", "measured", shown(copy_rate(results), 1e9))
    for part, cycles in (("generator", model.PRNG_CYCLES), ("converter", model.CONVERTER_CYCLES)):
        table.add(f"Our model's {part} (ns)", "derived", shown(cycles / model.CLOCK_HZ, 1e-9))
    return Drawing(table)


PLATFORM = Exhibit(
    "thesis-tab-5.4",
    "The simulated GPU, and what stands in for it",
    _draw_platform,
    method="We run on a real card. The model of thesis-tab-5.6 takes that card's speed of copying,"
    " and the two latencies at the simulated clock.",
)
