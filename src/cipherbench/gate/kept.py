"""The results that a gate keeps for `history`: a folder with one file for each run."""

from pathlib import Path
from typing import Literal

from pydantic import AwareDatetime, PositiveFloat

from cipherbench.errors import BadInput
from cipherbench.files import MIB, Strict, validate, write_atomically
from cipherbench.gate.counts import read_json
from cipherbench.records import Platform, slug

FOLDER = Path("gate-history")
MAX_RUNS = 20_000
_PATTERN = "gate-*.json"
_MAX_BYTES = 4 * MIB


class Estimate(Strict):
    """A geometric mean over the pairs, with its one-sided bounds."""

    value: PositiveFloat
    low: PositiveFloat
    high: PositiveFloat


class Reading(Strict):
    """A cell's time in seconds, or its speedup over another cell."""

    cell: str
    measure: str
    head: Estimate
    change: Estimate | None = None
    """The head's value over the base's, unless the base lacks the cell."""
    margin: float
    at_least: PositiveFloat | None = None
    was_busy: bool = False
    """Whether a busy host changed how a CPU cell was timed, which changes its value too."""


class KeptRun(Strict):
    format: Literal[1] = 1
    time: AwareDatetime
    commit: str
    committed: AwareDatetime | None = None
    base: str
    build: str
    platform: Platform
    verdict: str
    readings: list[Reading]

    def write(self, folder: Path) -> Path:
        path = folder / f"gate-{self.time:%Y%m%dT%H%M%S.%f}-{slug(self.commit)}.json"
        write_atomically(path, self.model_dump_json(indent=1) + "\n", replace=False)
        return path


def read_runs(folder: Path) -> tuple[list[KeptRun], list[str]]:
    """Read the runs in a folder and those below it, and say what is wrong with any other.

    Raises BadInput if there are none, or too many.
    """
    if not (paths := sorted(folder.rglob(_PATTERN))):
        raise BadInput(f"{folder}: has no kept results; `cipherbench gate --keep` writes them")
    if len(paths) > MAX_RUNS:
        raise BadInput(f"{folder}: has {len(paths)} results, and may have {MAX_RUNS}")
    runs, faults = [], []
    for path in paths:
        try:
            runs.append(validate(KeptRun, read_json(path, _MAX_BYTES), path))
        except BadInput as error:
            faults.append(str(error))
    return runs, faults
