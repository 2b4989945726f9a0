"""Each operation under each level of compression, measured and modelled, and the platform."""

from functools import partial
from itertools import product

from cipherbench.claims.catalogue import published
from cipherbench.claims.verdicts import AgainstBest, Finding
from cipherbench.exhibits.base import (
    Drawing,
    Exhibit,
    Results,
    against_best,
    fair_gain,
    gain,
    guests,
    measured,
)
from cipherbench.exhibits.compression import model
from cipherbench.exhibits.compression.cells import (
    BASELINE,
    CEILING,
    CHAINED,
    IN_KERNELS,
    JUDGED_SET,
    LAZY,
    LEVELS,
    OPERATIONS,
    TENSORFHE,
    TUNED,
    WIDTHS,
    WORDS,
    Series,
    as_series,
    at_other_widths,
    claim,
    copy_rate,
    fits,
    rivals,
    sets_at,
)
from cipherbench.parameters import load_parameters
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, quantity, shown

_FIRST_CLAIM = 43
_COLUMNS = {"32-bit words": WORDS, **LEVELS, "TensorFHE": TENSORFHE, "tuned": TUNED}


def _applies(series: Series, params: str, operation: str) -> bool:
    return fits(series, params) and (series is not LAZY or operation in CHAINED)


_PRINTED = [
    (operation, column)
    for operation, column in product(OPERATIONS, (*LEVELS, "TensorFHE"))
    if _applies(_COLUMNS[column], JUDGED_SET, operation)
]
CLAIMS = {place: claim(number) for number, place in enumerate(_PRINTED, _FIRST_CLAIM)}
"""The thesis's speedups by operation and column. They are numbered along its table's rows."""


def _cells(scale: Scale) -> list[Cell]:
    timed = (
        series.cell(operation, params)
        for params in sets_at(scale)
        for operation in OPERATIONS
        for series in (BASELINE, *_COLUMNS.values(), *as_series(guests(operation)).values())
        if _applies(series, params, operation)
    )
    return [CEILING, *timed]


def _modelled(results: Results, operation: str, series: Series, params: str) -> float | None:
    if not _applies(series, params, operation):
        return None
    seconds = model.on_its_hardware(results, params, operation, series)
    baseline = results.ok(BASELINE.cell(operation, params))
    return baseline.median_s / seconds if baseline and baseline.median_s and seconds else None


def _measured(results: Results, operation: str, series: Series, params: str) -> float | None:
    return fair_gain(results, BASELINE.cell(operation, params), series.cell(operation, params))


def _limits(results: Results, operation: str, series: Series) -> list[str]:
    """Say what bounds a modelled speedup: the share of memory, and work that is only put off."""
    baseline_s = results.records[BASELINE.cell(operation, JUDGED_SET)].median_s or 0
    memory_s = model.memory_s(load_parameters(JUDGED_SET), operation, copy_rate(results) or 0)
    sentences = [
        f"Moving the baseline's bytes accounts for {min(1, memory_s / baseline_s):.0%} of its time"
        " on this card, and only that part can shrink."
    ]
    now, finally_ = (
        model.on_its_hardware(results, JUDGED_SET, operation, series, finished=finished)
        for finished in (False, True)
    )
    if finally_ and finally_ != now:
        sentences.append(
            "Like the thesis, we leave out the work that is put off. With it, the model gives"
            f" {quantity(baseline_s / finally_, 'x')}."
        )
    return sentences


def _finding(results: Results, operation: str, column: str) -> Finding | str:
    """TensorFHE needs no new hardware, so it is measured. The other columns are modelled."""
    series = _COLUMNS[column]
    is_modelled = series is not TENSORFHE
    ratio = partial(_modelled if is_modelled else _measured, results, operation, series)
    if not (value := ratio(JUDGED_SET)):
        other = "the measured speed of a copy" if is_modelled else "the same on tensorfhe"
        return f"This claim needs {operation} on hundred_x with the set {JUDGED_SET}, and {other}."
    others = at_other_widths(ratio)
    cells = [BASELINE.cell(operation, params) for params in (JUDGED_SET, *others)]
    source = "Our model of the thesis's hardware gives" if is_modelled else "Our TensorFHE ran at"
    sentences = [
        f"{source} {quantity(value, 'x')} the speed of hundred_x with {WIDTHS[JUDGED_SET]}-bit"
        f" primes, against {CLAIMS[operation, column].as_published} in the thesis."
    ]
    if others:
        sentences.append(f"The ratio is {' and '.join(others.values())}.")
    if not is_modelled:
        cells += [series.cell(operation, params) for params in (JUDGED_SET, *others)]
        return Finding(value, "measured", tuple(measured(results, cells)), " ".join(sentences))
    cells.append(CEILING)
    sentences += _limits(results, operation, series)
    if in_kernels := _measured(results, operation, series, JUDGED_SET):
        cells.append(own := series.cell(operation, JUDGED_SET))
        sentences.append(
            f"Without that hardware, our kernels measured {quantity(in_kernels, 'x')}"
            f" at {WIDTHS[JUDGED_SET]} bits."
        )
        if results.records[own].costs.deferred_polynomials:
            sentences.append("Those kernels leave out the work that lazy evaluation puts off.")
    return Finding(value, "modelled", tuple(measured(results, cells)), " ".join(sentences))


def _table(results: Results) -> Table:
    extra = (name for operation in OPERATIONS for name in guests(operation))
    columns = _COLUMNS | as_series([name for name in extra if name in results.variants])
    table = Table(["Operation", "Bits", "Origin", "hundred_x (us)", *columns, "Notes"])
    for operation in OPERATIONS:
        title = operation.upper()
        for params, bits in WIDTHS.items():
            baseline = BASELINE.cell(operation, params)
            if not results.ok(baseline):
                continue
            cells = [series.cell(operation, params) for series in columns.values()]
            gains = (shown(gain(results, baseline, cell)) for cell in cells)
            notes = results.notes([baseline, *cells])
            behind = filter(results.ok, [baseline, *cells])
            table.add(title, bits, "measured", results.time(baseline), *gains, notes, cells=behind)
            modelled = [shown(_modelled(results, operation, s, params)) for s in columns.values()]
            if any(modelled):
                table.add(title, bits, "modelled", "", *modelled, "", cells=[baseline, CEILING])
        quoted = (CLAIMS.get((operation, name)) for name in columns)
        table.add(title, "", "quoted", "", *(c.value if c else "" for c in quoted), "simulated")
    return table


def _best(results: Results, operation: str, series: Series) -> AgainstBest | None:
    """Compare what we measured, not the model, with the fastest other variant, and say so."""
    own = series.cell(operation, JUDGED_SET)
    record = results.ok(own)
    deferred = ", with work put off" if record and record.costs.deferred_polynomials else ""
    remark = "" if series is TENSORFHE else f"compression in kernel code{deferred}"
    return against_best(results, {own: rivals(series, operation)}, remark=remark)


def _draw(results: Results) -> Drawing:
    drawing = Drawing(_table(results))
    for (operation, column), printed in CLAIMS.items():
        drawing.findings[printed.id] = _finding(results, operation, column)
        drawing.against_best[printed.id] = _best(results, operation, _COLUMNS[column])
    return drawing


SPEEDUPS = Exhibit(
    "thesis-tab-5.6",
    "Each operation's speedup over the 100x library",
    _draw,
    cells=_cells,
    method="Each speedup is for one operation on freshly encrypted ciphertexts, over hundred_x, our"
    " reimplementation of the 100x library. Bits is the width of the primes. Layout packs values to"
    " the bit, + PRNG also regenerates half of a ciphertext from a seed, and + lazy also turns on"
    " fusion and lazy evaluation. Under + lazy, HADD and PMULT leave half of their result to be"
    " computed at its first use, so + PRNG is their time with all work done. The modelled rows"
    " estimate the thesis's hardware. They take the measured time of hundred_x, and subtract what"
    " the saved bytes would take at the measured speed of a copy. They add"
    f" {model.CONVERTER_CYCLES} cycles to each launch for unpacking and {model.PRNG_CYCLES} for the"
    " random generator, and assume that neither limits throughput.",
    deviations=(
        IN_KERNELS,
        "The model overstates what HMULT and HROTATE would gain on the measured card, because many"
        " of their bytes come from the L2 cache or move during arithmetic.",
        "The thesis has no column for 32-bit words. That column runs the kernels of Layout with a"
        " whole word for each value, to show what packing adds to a narrower word.",
        "TensorFHE is designed for batches, but runs on one ciphertext here.",
    ),
    headline=True,
)


def _draw_platform(results: Results) -> Drawing:
    table = Table(["Part", "Origin", "Value"])
    for part, value in published("thesis-tab-5.4").items():
        table.add(part, "quoted", value)
    for record in measured(results, [CEILING]):
        rate = shown(copy_rate(results), 1e9)
        table.add("Our GPU", "measured", record.platform.gpu, cells=[CEILING])
        table.add("Our GPU's copy (GB/s)", "measured", rate, cells=[CEILING])
    for part, cycles in (("generator", model.PRNG_CYCLES), ("converter", model.CONVERTER_CYCLES)):
        table.add(f"Our model's {part} (ns)", "derived", shown(cycles / model.CLOCK_HZ, 1e-9))
    return Drawing(table)


PLATFORM = Exhibit(
    "thesis-tab-5.4",
    "The thesis's simulated GPU, and the real one that we use",
    _draw_platform,
    method="The thesis simulates a GPU, and we run on a real one. Our model of the thesis's"
    " hardware takes the real card's copy speed. It takes the latencies of the random generator and"
    " of the converter, which unpacks values, at the simulated clock.",
)
