"""The body of each rule. A job is a process of its own that carries out one order."""

import json
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from cipherbench import exhibits, report
from cipherbench.errors import CannotMeasure, CipherbenchError, WrongResult
from cipherbench.exhibits.base import Results
from cipherbench.files import write_atomically
from cipherbench.host import machine, plugins, rebuild
from cipherbench.measure.cleanup import end_with_parent
from cipherbench.measure.containers import images
from cipherbench.measure.containers.sandbox import Sandbox
from cipherbench.measure.job import job_for
from cipherbench.measure.profilers import traces
from cipherbench.records import WRONG, Record
from cipherbench.report import drawing, tidy
from cipherbench.store import NodeStore, Store, this_platform
from cipherbench.workflow import cluster, freshness, outcomes
from cipherbench.workflow.measuring import measure_batch
from cipherbench.workflow.orders import JobOrder
from cipherbench.workflow.planning import Plan, make_plan
from cipherbench.workflow.progress import Progress


def _image(order: JobOrder, output: Path) -> None:
    """An image that does not build has its reason noted, and costs only its own cells."""
    (job,) = images.contain([job_for(order.cells[0], order.run.settings.data)], order.run.notes)
    found = job.sandbox
    facts = {"id": found.image.id} if isinstance(found, Sandbox) else {"failure": str(found)}
    write_atomically(output, json.dumps(facts) + "\n")


def _measuring_store(order: JobOrder) -> Store:
    if not order.run.settings.cluster:
        return order.store
    store, host = NodeStore(order.store.root, order.platform), this_platform()
    print(f"Platform {store.name}: {host}", flush=True)
    if order.run.settings.gpu and not host.gpu:
        raise CannotMeasure("this node shows no NVIDIA GPU; to go without, set gpu=false")
    store.join(host)
    return store


def _measure(order: JobOrder, output: Path) -> None:
    """A cell that fails does not stop the others. The manifest tells the run's end about it."""
    run, store = order.run, _measuring_store(order)
    progress, planned = Progress(run), dict[str, float]()

    def measure(plan: Plan) -> Iterator[Record]:
        planned.update({str(cell): due.expected_s for cell, due in plan.due.items()})
        return measure_batch(store, plan, progress.left_s, run.settings.timeout, run.notes)

    if run.settings.cluster:
        groups = (group for group in order.groups if progress.left_s > 0)
        records: Iterable[Record] = (
            r for group in groups for r in cluster.measure_sides(store, group, run.policy, measure)
        )
    else:
        records = measure(make_plan(store, order.cells, run.policy)) if progress.left_s > 0 else ()
    for record in records:
        progress.note(record, planned[str(record.cell)])
    if progress.left_s <= 0:
        done = {cell.cell for cell in progress.manifest.measured}
        progress.manifest.unfinished = [c for c in map(str, order.cells) if c not in done]
    write_atomically(output, progress.manifest.model_dump_json(indent=1) + "\n")


def _trace(order: JobOrder, output: Path) -> None:
    """Profile one cell whose file was asked for by name, whatever record it has."""
    run, store = order.run, _measuring_store(order)
    policy = replace(run.policy, refresh_before=run.began)
    # It is tried even if it is known to be blocked, so that its record gives the reason.
    plan = make_plan(store, order.cells, policy, remote_gpu=bool(machine.gpu()))
    if plan.need_gpu:
        raise CannotMeasure(f"{order.cells[0]}: needs an NVIDIA GPU and its driver")
    for record in measure_batch(store, plan, timeout_s=run.settings.timeout, notes=run.notes):
        said = f"{record.cell}: {outcomes.summary(record)}"
        if not traces.of_record(store.profiles_folder, record):
            raise (WrongResult if record.status in WRONG else CannotMeasure)(said)
        print(said)


def _drawing(
    draw: Callable[[JobOrder, Results], Iterable[Path]],
) -> Callable[[JobOrder, Path], None]:
    """Make a step that draws, and notes what it drew from."""

    @plugins.snapshot()
    def step(order: JobOrder, output: Path) -> None:
        results = report.read_results(order.store, order.run.settings.data)
        mark = freshness.fingerprint(order.store, results)
        freshness.note_drawn(order.store, order.name, mark, draw(order, results))

    return step


def _one_exhibit(order: JobOrder, results: Results) -> list[Path]:
    return drawing.draw(order.store, results, exhibits.select([order.subject]))[1]


def _one_figure(order: JobOrder, results: Results) -> list[Path]:
    paths = _one_exhibit(order, results)
    if not any(path.suffix == ".pdf" for path in paths):
        lacks = tidy.completeness(results.usable(), exhibits.select([order.subject])[0], "").reason
        why = f"It lacks {lacks}" if lacks else "It is a table"
        raise CannotMeasure(f"{order.subject} has no figure on {order.platform}. {why}.")
    return paths


_STEPS: dict[str, Callable[[JobOrder, Path], None]] = {
    "image": _image,
    "measure": _measure,
    "trace": _trace,
    "exhibits": _drawing(lambda o, results: report.draw_system(o.store, results, o.subject)),
    "table": _drawing(_one_exhibit),
    "figure": _drawing(_one_figure),
    "report": _drawing(lambda order, results: report.write_report(order.store, results)),
}


def carry_out(order_path: Path, output: Path) -> None:
    """Run one job, whose first output is `output`. Raises CipherbenchError."""
    end_with_parent()
    order, output = JobOrder.model_validate(json.loads(order_path.read_bytes())), output.absolute()
    os.chdir(order.run.settings.start)
    try:
        rebuild.require_current()
        _STEPS[order.step](order, output)
    except CipherbenchError as error:  # Snakemake would end with 1, whatever the cause.
        write_atomically(order.run.notes / f"exit-{error.exit_code}", "")
        raise
