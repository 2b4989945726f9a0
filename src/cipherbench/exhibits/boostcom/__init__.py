"""BoostCom, as its conference paper and the fourth chapter of the thesis present it."""

from dataclasses import replace

from cipherbench.claims.catalogue import entries
from cipherbench.exhibits.boostcom import (
    applications,
    breakdown,
    offload,
    rings,
    routines,
    schematics,
    sets,
)
from cipherbench.exhibits.boostcom.cells import SETS
from cipherbench.exhibits.boostcom.times import COMPARE

__all__ = ["ADDED", "COMPARE", "EXHIBITS", "SETS"]

_THESIS = (
    sets.SETS_TABLE,
    breakdown.COMPONENTS,
    breakdown.STEPS,
    rings.POWERS_OF_TWO,
    offload.OPTIMISATIONS,
    routines.TRANSFORMS,
    routines.ELEMENT_WISE,
    *applications.THESIS,
    *schematics.THESIS,
)
_TWINS = {entry.id: entry.same_as for entry in entries() if entry.same_as}
_REPRINTED = (replace(e, id=_TWINS[e.id]) for e in _THESIS if e.id in _TWINS)
EXHIBITS = (*_THESIS, *_REPRINTED, *applications.PAPER)
ADDED = (COMPARE, offload.ON_OUR_ENGINE, *applications.ADDED)
