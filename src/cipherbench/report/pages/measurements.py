"""The entries of the page of measurements: one for the current record of each cell."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path
from urllib.parse import quote

from cipherbench.exhibits.base import Results
from cipherbench.measure.profilers import traces
from cipherbench.records import KEY_SIZES, Cell, Record
from cipherbench.report.pages.commands import command_for
from cipherbench.report.pages.exhibits import ShownExhibit
from cipherbench.report.pages.links import Link, anchor, record_address
from cipherbench.store import Store
from cipherbench.tables import counted, figures, microseconds

_PROFILERS = {"profile": "Nsight Systems", "counters": "Nsight Compute"}


@dataclass(frozen=True)
class Trace:
    """A run of a cell under a profiler, which is a cell of its own."""

    profiler: str
    anchor: str
    files: list[Link]
    """Its files that are on this machine."""
    file_name: str


@dataclass(frozen=True)
class Measurement:
    record: Record
    file: Link
    command: str
    traces: list[Trace]
    exhibits: list[ShownExhibit]
    stale: str
    """What has changed since it was measured, if anything has."""
    withheld: str
    """Why no exhibit may use it, if none may."""

    @property
    def anchor(self) -> str:
        return anchor(self.record.cell)

    @property
    def day(self) -> str:
        return f"{self.record.provenance.time.astimezone(UTC):%F}"

    @property
    def time(self) -> str:
        """Its measured or modelled time in microseconds. The other kinds of record have none."""
        seconds = self.record.median_s or self.record.counters.get("modelled_s")
        return microseconds(seconds) if seconds else ""

    @property
    def state(self) -> str:
        if not self.record.ok:
            return "failed"
        return "withheld" if self.withheld else "stale" if self.stale else "current"

    @property
    def cautions(self) -> str:
        """What must stand beside its time, apart from its security, which always does."""
        return "; ".join(text for text in self.record.cautions if text != self.record.security_now)

    @property
    def facts(self) -> list[tuple[str, str]]:
        """List what else the record says, each with its label."""
        return [(name, text) for name, text in _facts(self.record) if text]


def _listed(values: Mapping[str, float | None], unit: float, name: str) -> str:
    given = ((key, value) for key, value in values.items() if value)
    return ", ".join(f"{key} {figures(value / unit)} {name}" for key, value in given)


def _check(record: Record) -> str:
    if not record.check:
        return ""
    if record.is_oracle:
        return "nothing, as this is the oracle itself"
    check = record.check
    error = f"worst error {check.worst_error:.2g} of {check.tolerance:.2g} allowed"
    margin = "" if check.margin_bits is None else f", {check.margin_bits:.0f} bits of margin"
    is_exact = not (check.tolerance or check.worst_error)
    return f"{counted(check.values, 'value')}, {'exact' if is_exact else error}{margin}"


def _facts(record: Record) -> Iterator[tuple[str, str]]:
    costs, used, origin = record.costs, record.effective, record.provenance
    if record.interval_s:
        low, high = map(microseconds, record.interval_s)
        spread = f"{low} to {high} µs for one {record.item}"
        yield "Interval", f"{spread}, from {counted(len(record.samples_s), 'sample')}"
    if record.ceilings:
        copying, rate = record.ceilings.copy_bytes_per_s, record.ceilings.butterflies_per_s
        yield "Rates", f"copies {figures(copying / 1e9)} GB/s, {rate:.3g} butterflies a second"
    if record.cell.kind == "power" and record.ok:
        yield "Power", f"{figures(record.counters['watts'])} W"
    yield "Checked", _check(record)
    yield "Inputs", origin.data
    times = {"set-up": costs.setup_s, "upload": costs.upload_s, "download": costs.download_s}
    yield "Untimed", _listed(times, 1e-3, "ms")
    keys = {name: record.counters.get(key) for key, name in KEY_SIZES.items()}
    sizes = {"result": costs.result_bytes, "keys": costs.key_bytes, **keys}
    peaks = {"host": costs.peak_host_bytes, "device": costs.peak_device_bytes}
    yield "Memory", _listed(sizes | peaks, 1e6, "MB")
    threads = counted(used.threads, "thread") if used else ""
    build = f"{origin.build_type} build" if origin.build_type else ""
    host = f"host {origin.host}" if origin.host else ""
    yield "Ran", ", ".join(filter(None, [threads, build, host]))


def _traces(store: Store, results: Results, cell: Cell) -> Iterator[Trace]:
    """Find a cell's own run under a profiler, or for a timing those of the same work."""
    for kind, profiler in _PROFILERS.items():
        if cell.kind not in (kind, "timing"):
            continue
        if record := results.records.get(cell.model_copy(update={"kind": kind})):
            paths = traces.of_record(store.profiles_folder, record)
            files = [Link(path.suffix, quote(f"../profiles/{path.name}")) for path in paths]
            name = traces.paths(store.profiles_folder, record.cell)[0].name
            if files or record.ok:
                yield Trace(profiler, anchor(record.cell), files, name)


def measurements(
    store: Store, results: Results, files: Mapping[Cell, Path], exhibits: list[ShownExhibit]
) -> list[Measurement]:
    """List the entries in the order of their cells' names. `files` are the records' own."""
    users: dict[Cell, list[ShownExhibit]] = defaultdict(list)
    for exhibit in exhibits:
        for cell in exhibit.cells:
            users[cell].append(exhibit)
    usable, found = results.usable().records, []
    for cell in sorted(results.records, key=str):
        record = results.records[cell]
        smallest = min(users[cell], key=lambda exhibit: len(exhibit.cells), default=None)
        found.append(
            Measurement(
                record=record,
                file=Link("JSON file", record_address(store, files[cell])),
                command=command_for(record, store.name, smallest.id if smallest else None),
                traces=list(_traces(store, results, cell)),
                exhibits=users[cell],
                stale=results.stale.get(cell, ""),
                withheld=usable[cell].reason if record.ok and not usable[cell].ok else "",
            )
        )
    return found
