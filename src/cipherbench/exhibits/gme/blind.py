"""Tests the simulator on cells that it was not developed on, against predictions kept in git."""

import csv
from functools import cache
from pathlib import Path
from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from cipherbench.exhibits.base import Drawing, Exhibit, Results
from cipherbench.exhibits.overview.deep import cells as deep
from cipherbench.files import Strict
from cipherbench.parameters import load_parameters
from cipherbench.records import Cell, Scale
from cipherbench.tables import Table, percent_error, shown


class Prediction(Strict):
    """A row of predictions.csv. Rows are added, and never changed."""

    gpu: str
    workload: str
    params: str
    batch: PositiveInt
    test: Literal["blind", "held out"]
    """A cell that is only held out had been measured before it was predicted."""
    modelled_s: PositiveFloat
    commit: str
    """The version of the simulator that made it."""
    set_digest: str
    """Of the parameter set as it was then. A prediction lapses when its set changes."""

    @property
    def cell(self) -> Cell:
        return deep.cell(self.workload, self.params, "hundred_x", batch=self.batch)


@cache
def predictions() -> list[Prediction]:
    with Path(__file__).with_name("predictions.csv").open(encoding="utf-8", newline="") as file:
        made = [Prediction.model_validate(row) for row in csv.DictReader(file)]
    return [p for p in made if p.set_digest == load_parameters(p.params).digest]


def _cells(scale: Scale) -> list[Cell]:
    wanted = (p for p in predictions() if scale == "paper" or p.params == "gme-48")
    return list(dict.fromkeys(p.cell for p in wanted))


def _draw(results: Results) -> Drawing:
    times = ["Predicted (us)", "Measured (us)", "Error (%)"]
    table = Table(["Workload", "Set", "Batch", "Test", "Origin", *times])
    cards = {
        record.platform.gpu for cell, record in results.records.items() if cell.kind != "model"
    }
    for p in (p for p in predictions() if p.gpu in cards):
        record = results.ok(p.cell)
        is_same = record and (record.platform.gpu, record.set_digest) == (p.gpu, p.set_digest)
        real = record.median_s if record and is_same else None
        table.add(
            *(p.workload, p.params, p.batch, p.test, "modelled"),
            *(shown(p.modelled_s, 1e-6), shown(real, 1e-6)),
            percent_error(p.modelled_s, real) if real else "",
            cells=[p.cell] if real else [],
        )
    return Drawing(table)


BLIND = Exhibit(
    "cipherbench-blind",
    "Our GPU simulator's predictions for cells that it was not developed on",
    _draw,
    cells=_cells,
    method="The simulator was developed on single ciphertexts of the parameter set gme. Here it"
    " predicts hundred_x on other rings, numbers of digits and batches, for one ciphertext of the"
    " batch. A blind prediction was committed before the project had a record of its cell on that"
    " GPU. A cell that is held out had a record already, but the simulator had never run it. The"
    " predictions stay as they were made, whatever changes later, but one is left out once its"
    " parameter set has changed. A negative error means that the model is too fast."
    " Rows appear only if this platform has a GPU that was predicted.",
)
