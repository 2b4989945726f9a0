"""The sizes of ciphertexts and keys, and how fast an addition moves them."""

from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits.base import Drawing, Exhibit, Results, guests
from cipherbench.exhibits.compression.cells import (
    BASELINE,
    CEILING,
    JUDGED_SET,
    LAYOUT,
    PRNG,
    TENSORFHE,
    WIDTHS,
    WORDS,
    Series,
    as_series,
    copy_rate,
    fits,
    sets_at,
)
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, shown

_BATCH = 16
_SHARES = ("thesis-claim-40", "thesis-claim-41", "thesis-claim-42")


def _series(params: str) -> dict[str, Series]:
    ours = {
        "hundred_x": BASELINE,
        "TensorFHE": TENSORFHE,
        "32-bit words": WORDS,
        "Layout": LAYOUT,
        "+ PRNG": PRNG,
    }
    return {title: s for title, s in ours.items() if fits(s, params)} | as_series(guests("hadd"))


def _additions(series: Series, params: str) -> list[Cell]:
    """With a generator, an addition is not bound by its bytes."""
    both = [series.cell("hadd", params), series.cell("hadd", params, batch=_BATCH)]
    return [] if series is PRNG else both


def _cells(scale: Scale) -> list[Cell]:
    timed = (
        cell
        for params in sets_at(scale)
        for s in _series(params).values()
        for cell in (s.cell("padd", params), s.cell("hmult", params), *_additions(s, params))
    )
    return [CEILING, *timed]


def _sizes(results: Results, series: Series, params: str) -> list[int | None]:
    """Of a ciphertext and of a key."""
    fresh, product = (results.ok(series.cell(name, params)) for name in ("padd", "hmult"))
    return [
        fresh.costs.result_bytes if fresh else None,
        product.costs.key_bytes if product else None,
    ]


def _ratios(results: Results, series: Series, params: str) -> list[float | None]:
    pairs = zip(_sizes(results, BASELINE, params), _sizes(results, series, params), strict=True)
    return [old / new if old and new else None for old, new in pairs]


def _of_copy(results: Results, cell: Cell) -> float | None:
    """In percent. An addition reads two ciphertexts as large as the one that it writes."""
    r, rate = results.ok(cell), copy_rate(results)
    if not (r and r.median_s and r.costs.result_bytes and rate and r.device == "gpu"):
        return None
    return 100 * 3 * r.costs.result_bytes / r.median_s / rate


def _findings(results: Results) -> dict[str, Finding | str]:
    found: dict[str, Finding | str] = {"thesis-claim-38": f"needs padd on {JUDGED_SET}"}
    found |= dict.fromkeys(_SHARES, f"needs hadd on {JUDGED_SET}, and the speed of a copy")
    if ratio := _ratios(results, PRNG, JUDGED_SET)[0]:
        records = tuple(results.records[s.cell("padd", JUDGED_SET)] for s in (BASELINE, PRNG))
        text = (
            f"With primes of {WIDTHS[JUDGED_SET]} bits, against 64-bit words. Wider ones save less."
        )
        found["thesis-claim-38"] = Finding(ratio, "measured", records, text)
    if moving := _of_copy(results, cell := BASELINE.cell("hadd", JUDGED_SET)):
        records = results.records[cell], results.records[CEILING]
        text = "Its bytes at the speed of a copy, over its time. The rest is what that leaves."
        for claim, value in zip(_SHARES, (moving * 2 / 3, moving / 3, 100 - moving), strict=True):
            found[claim] = Finding(value, "derived", records, text)
    return found


def _draw(results: Results) -> Drawing:
    sizes = ["Ciphertext (MB)", "Key (MB)", "Ciphertext, times smaller", "Key, times smaller"]
    speeds = ["HADD (% of a copy)", f"In batches of {_BATCH}"]
    table = Table(["Bits", "Series", "Origin", *sizes, *speeds])
    for params, bits in WIDTHS.items():
        for title, series in _series(params).items():
            shares = [_of_copy(results, cell) for cell in _additions(series, params)] or [None] * 2
            if any([*(held := _sizes(results, series, params)), *shares]):
                others = map(shown, (*_ratios(results, series, params), *shares))
                table.add(bits, title, "measured", *(shown(size, 1e6) for size in held), *others)
    return Drawing(table, findings=_findings(results))


SIZES = Exhibit(
    "cipherbench-compression",
    "The sizes of compressed ciphertexts and keys, and the speed of their addition",
    _draw,
    cells=_cells,
    method="A size is what the backend has allocated, with any seed: for a fresh ciphertext after a"
    " PADD, which leaves its uniform half alone, and for the relinearisation key. HADD's share"
    " counts the bytes that it moves in that layout.",
)
