"""The tables and figures that can be drawn.

Each paper has a folder, whose module lists the paper's `EXHIBITS` and those that we have `ADDED`.
"""

from collections.abc import Sequence
from importlib import import_module

from cipherbench.claims import catalogue
from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.exhibits import users
from cipherbench.exhibits.base import Exhibit
from cipherbench.exhibits.overview import (
    ceiling,
    client,
    deep,
    floor,
    leaderboard,
    multiplication,
    peers,
)

_PAPERS = [import_module(f"{__name__}.{system}") for system in catalogue.PAPERS]
_OVERVIEW: tuple[Exhibit, ...] = (
    multiplication.HEADLINE,
    floor.FLOOR,
    leaderboard.LEADERBOARD,
    client.CLIENT,
    peers.PEERS,
    ceiling.CEILING,
    multiplication.KERNELS,
    multiplication.OPTIONS,
    *deep.ADDED,
    *(exhibit for paper in _PAPERS for exhibit in paper.ADDED),
)
EXHIBITS: dict[str, Exhibit] = {
    exhibit.id: exhibit
    for exhibit in (*_OVERVIEW, *(e for paper in _PAPERS for e in paper.EXHIBITS))
}
_TIDY_FILES = {"measurements", "exhibits", "claims", "summary"}


def plugin_exhibits() -> dict[str, Exhibit]:
    """Raises BadInput."""
    ids = {entry.id for entry in catalogue.entries()}
    return users.load_all({*EXHIBITS, *ids, *catalogue.SYSTEMS, *_TIDY_FILES})


def all_exhibits() -> dict[str, Exhibit]:
    return EXHIBITS | plugin_exhibits()


def all_entries() -> list[catalogue.Entry]:
    """Our own exhibits, those of plug-ins, then the papers'."""
    groups = {catalogue.OVERVIEW: _OVERVIEW, catalogue.PLUGINS: tuple(plugin_exhibits().values())}
    ours = (
        catalogue.Entry(id=e.id, system=system, kind="measured", shows=e.title)
        for system, group in groups.items()
        for e in group
    )
    return [*ours, *catalogue.entries()]


def all_claims() -> list[catalogue.Claim]:
    """The papers' claims, then those that users' sweeps declare."""
    declared = (claim for exhibit in plugin_exhibits().values() for claim in exhibit.claims)
    return [*catalogue.claims(), *declared]


def of_system(system: str) -> list[Exhibit]:
    """List a system's exhibits. Only those of `plugins` load a user's files."""
    if system == catalogue.PLUGINS:
        return list(plugin_exhibits().values())
    if system == catalogue.OVERVIEW:
        return list(_OVERVIEW)
    return [EXHIBITS[entry.id] for entry in catalogue.entries() if entry.system == system]


def select(targets: Sequence[str]) -> list[Exhibit]:
    """The exhibits among these systems and ids, or all; headlines first."""
    entries, wanted = all_entries(), {target.lower() for target in targets}
    for unknown in wanted - {*catalogue.SYSTEMS, *(entry.id.lower() for entry in entries)}:
        raise BadInput(
            f"{unknown}: must be one of the systems {', '.join(catalogue.SYSTEMS)},"
            " or an id from `cipherbench list exhibits`"
        )
    chosen = (e.id for e in entries if not wanted or wanted & {e.id.lower(), e.system})
    known = all_exhibits()
    built = [known[name] for name in chosen]
    if not built:
        raise CannotMeasure(
            f"{', '.join(targets)}: has no exhibit; see `cipherbench list exhibits`"
        )
    return sorted(built, key=lambda exhibit: not exhibit.headline)
