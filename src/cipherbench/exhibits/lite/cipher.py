"""The speed and the latency of AES on the GPU."""

from cipherbench.exhibits.base import Drawing, Exhibit, Results, fewer
from cipherbench.exhibits.lite.cells import LARGE, finding, timing
from cipherbench.records import Cell, Record, Scale
from cipherbench.tables import Table, shown
from cipherbench.variants import Value

_ROUNDS = 10
_STREAMS: dict[str, tuple[str, dict[str, Value]]] = {
    "copy": ("plain", {}),
    "decrypt": ("tuned", {"protect": "inputs"}),
    "encrypt": ("tuned", {"protect": "outputs"}),
    "decrypt and encrypt": ("tuned", {}),
    "decrypt, narrow tables": ("tuned", {"protect": "inputs", "tables": "narrow"}),
    "decrypt, 16-byte units": ("tuned", {"protect": "inputs", "unit_bytes": 16}),
    "decrypt, host addresses": ("tuned", {"protect": "inputs", "tweak": "physical"}),
    "decrypt words": ("lite", {"protect": "inputs"}),
}
_LATENCIES = {
    "thesis-claim-26": "slowest cold round",
    "thesis-claim-27": "warm round",
    "thesis-claim-28": "cold block",
    "thesis-claim-29": "warm block",
}


def _stream(what: str) -> Cell:
    variant, options = _STREAMS[what]
    return timing("aes_stream", LARGE, variant, **options)


def _chain(variant: str) -> Cell:
    return timing("aes_chain", LARGE, variant)


def _cells(scale: Scale) -> list[Cell]:
    return [*map(_stream, _STREAMS), _chain("lite"), _chain("tuned")]


def _cycles(record: Record | None) -> dict[str, float]:
    if record is None:
        return {}
    counts = record.counters
    warm = counts["warm_cycles"] / counts["warm_blocks"]
    values = counts["cold_round_cycles"], warm / _ROUNDS, counts["cold_block_cycles"], warm
    return dict(zip(_LATENCIES.values(), values, strict=True))


def _draw(results: Results) -> Drawing:
    table = Table(["Variant", "Figure", "Origin", "Value", "Unit", "Memory"])
    for what in _STREAMS:
        if (r := results.ok(_stream(what))) and r.median_s and r.costs.result_bytes:
            speed = shown(r.costs.result_bytes / r.median_s, 1e9)
            table.add(r.cell.variant, what, "measured", speed, "GB/s", r.security)
    for variant in ("lite", "tuned"):
        for what, cycles in _cycles(results.ok(_chain(variant))).items():
            table.add(variant, what, "measured", shown(cycles), "cycles", "")
    ours = _cycles(results.ok(_chain("lite")))
    text = "A round waits for 16 lookups, which depend on the round before."
    findings = {
        claim: finding(results, ours.get(what), [_chain("lite")], text)
        for claim, what in _LATENCIES.items()
    }
    return Drawing(table, findings=findings)


AES = Exhibit(
    "cipherbench-aes",
    "AES on the GPU",
    _draw,
    cells=fewer(_cells, lambda cell: cell in (_stream("copy"), _stream("decrypt"), _chain("lite"))),
    method="A speed is the size of a 512 MiB buffer, counted once, over the time to copy it through"
    " the cipher. For latency, one thread encrypts a chain of blocks, of which the last is checked."
    " The first block follows a flush of the caches, and the warm figures are means over the second"
    " half of the chain. tuned's tables are in shared memory before its first block.",
)
