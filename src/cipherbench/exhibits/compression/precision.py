"""What comparing fewer digits saves, and what it costs in accuracy."""

from collections.abc import Callable, Mapping

from cipherbench.circuits.precision import DIGITS
from cipherbench.claims.catalogue import published
from cipherbench.claims.verdicts import Finding
from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.exhibits.compression.cells import (
    CPU,
    KEPT,
    NETWORK,
    OPERATIONS,
    SMALL_SET,
    share,
)
from cipherbench.records import STAND_IN, Cell, Record, Scale
from cipherbench.tables import Table

_AGREEMENT = (
    "from the integer network, on 1000 held-out images. An encrypted run at each precision has"
    " matched that network exactly."
)
_SCALING = (
    "Each layer's sums are scaled so that the largest in the training images fills the digits. The"
    " thesis does not say how full its digits are, and the errors depend on that."
)


def _cells(scale: Scale) -> list[Cell]:
    return [CPU.cnn(SMALL_SET, kept) for kept in (KEPT if scale == "paper" else [DIGITS, 1])]


def _table(
    results: Results, exhibit: str, rows: Mapping[str, tuple[str, Callable[[Record], object]]]
) -> Table:
    """Each row has its origin and its value in a record, and is followed by the thesis's."""
    table = Table(["Row", "Origin", *(f"{share(kept)} of digits" for kept in KEPT), "Notes"])
    records = [results.ok(cell) for cell in _cells("paper")]
    notes = STAND_IN * any(r and r.provenance.data == STAND_IN for r in records)
    for title, (origin, value) in rows.items():
        if any(records):
            table.add(title, origin, *(value(r) if r else "" for r in records), notes)
        table.add(title, "quoted", *published(exhibit)[title], "")
    return table


def _count(operation: str) -> Callable[[Record], int]:
    return lambda r: r.comparisons.operations.get(operation, 0) if r.comparisons else 0


def _wrong(record: Record) -> str:
    assert record.comparisons
    return f"{100 * record.comparisons.wrong / record.comparisons.made:.2g}"


def _accuracy(record: Record) -> float:
    assert record.accuracy
    return 100 * record.accuracy.right / record.accuracy.images


def _draw_operations(results: Results) -> Drawing:
    counts = {name.upper(): ("derived", _count(name)) for name in OPERATIONS}
    return Drawing(_table(results, "thesis-tab-5.7", {**counts, "Wrong (%)": ("measured", _wrong)}))


def _draw_accuracy(results: Results) -> Drawing:
    rows = {"Accuracy (%)": ("measured", lambda record: f"{_accuracy(record):.1f}")}
    finding: Finding | str = "needs cnn on MNIST, with all digits and with one"
    whole, quarter = (results.ok(CPU.cnn(SMALL_SET, kept)) for kept in (DIGITS, 1))
    if whole and quarter and STAND_IN not in (whole.provenance.data, quarter.provenance.data):
        text = f"From {_accuracy(whole):.1f}% to {_accuracy(quarter):.1f}%, on our own network."
        finding = Finding(_accuracy(whole) - _accuracy(quarter), "measured", (whole, quarter), text)
    return Drawing(_table(results, "thesis-tab-5.8", rows), findings={"thesis-claim-39": finding})


OPERATIONS_OF_A_COMPARISON = Exhibit(
    "thesis-tab-5.7",
    "The operations and errors of a comparison, by its precision",
    _draw_operations,
    cells=_cells,
    method="The counts are of the circuit that cnn runs, with a scalar counted as a plaintext. The"
    f" share of wrong comparisons is over both ReLUs, {_AGREEMENT}",
    deviations=(
        NETWORK,
        "Each of the four digits has a ciphertext of its own, so none is rotated.",
        _SCALING,
    ),
)
ACCURACY = Exhibit(
    "thesis-tab-5.8",
    "The network's accuracy, by the precision of its comparisons",
    _draw_accuracy,
    cells=_cells,
    method=f"The lowest digits go first, and the weights stay the same. Accuracy is {_AGREEMENT}",
    deviations=(NETWORK, _SCALING),
)
