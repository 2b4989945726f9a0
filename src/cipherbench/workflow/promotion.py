"""Moves a platform's records into the committed reference."""

from collections import defaultdict

from cipherbench import home
from cipherbench.errors import BadInput
from cipherbench.exhibits import EXHIBITS
from cipherbench.host.machine import LIMITED
from cipherbench.measure.staleness import stale_cells
from cipherbench.records import Cell, Record, hosts_of
from cipherbench.store import REFERENCE, Store, current
from cipherbench.workflow.planning import cells_of
from cipherbench.workflow.transfer import PassOver, add_record, read_or_error


def _check(record: Record) -> None:
    """Raises BadInput unless the record is fit for the reference."""
    if record.status == "wrong_result":
        raise BadInput(f"{record.cell}: gave a wrong result; mend that before promoting the rest")
    if record.disturbance or record.is_on_other_primes:
        flaw = "was disturbed" if record.disturbance else "is on primes that its set no longer has"
        raise BadInput(f"{record.cell}: {flaw}; run `cipherbench reproduce` there again")
    commit, gpu = record.provenance.commit, record.platform.gpu or ""
    if record.cell.kind != "model" and ("H100" not in gpu or gpu.startswith(LIMITED)):
        raise BadInput(f"{record.cell}: the reference needs an H100, not {record.platform}")
    if record.debug or commit == "unknown" or commit.endswith("-dirty"):
        raise BadInput(
            f"{record.cell}: the reference needs a release build of committed sources,"
            f" not {record.provenance.build_type} at {commit}"
        )


def _outranked(incoming: dict[Cell, Record], reference: Store) -> dict[str, list[Cell]]:
    """Find the cells whose reference record is the better one, by the reason why it is."""
    held = reference.latest(incoming)
    stale_held, stale_incoming = stale_cells(held.values()), stale_cells(incoming.values())
    found = defaultdict(list)
    for cell, old in held.items():
        new = incoming[cell]
        was_stale, is_stale = cell in stale_held, cell in stale_incoming
        reasons = {
            "a wrong result of the same sources": (
                old.status == "wrong_result" and old.version == new.version
            ),
            "a record of the scale paper": (old.scale, new.scale) == ("paper", "quick"),
            "a current record, where this one is stale": is_stale and not was_stale,
            "a newer record": is_stale == was_stale and old.provenance.time > new.provenance.time,
        }
        if reason := next((text for text in reasons if reasons[text]), ""):
            found[reason].append(cell)
    return found


def promote(source: Store, pass_over: PassOver) -> tuple[Store, int]:
    """Make a platform's verified records of exhibit cells the reference for those cells.

    A better record in the reference stays. Raises BadInput, and changes nothing, if any of the
    platform's is wrong or otherwise unfit.
    """
    checkout = home.checkout()
    if checkout is None:
        raise BadInput("promoting changes the repository: run it from a checkout's own .venv")
    reference, wanted = Store(checkout, REFERENCE), set(cells_of(EXHIBITS.values(), "paper"))
    chosen = {
        cell: record
        for cell, record in current(source.records()).items()
        if cell in wanted and record.status in ("ok", "wrong_result")
    }
    if not chosen:
        raise BadInput(f"platform = {source.name}: has no verified record that an exhibit uses")
    for record in chosen.values():
        _check(record)
    reference.check_joins(hosts_of(chosen.values()))
    for reason, cells in _outranked(chosen, reference).items():
        others = f" and {len(cells) - 1} more" if len(cells) > 1 else ""
        pass_over(BadInput(f"{cells[0]}{others}: the reference has {reason}"))
        for cell in cells:
            del chosen[cell]
    kept = {path: r.cell for r in chosen.values() if (path := add_record(reference, r, pass_over))}
    replaced = set(kept.values())
    for path in set(reference.paths()) - kept.keys():
        if isinstance(old := read_or_error(path), Record) and old.cell in replaced:
            path.unlink()
    return reference, len(kept)
