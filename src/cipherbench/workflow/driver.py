"""Plans a run for the rules, and says how it ended.

A job on a cluster parses the Snakefile again, so nothing is planned until a rule asks for it.
"""

import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import chdir, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from cipherbench import exhibits, report
from cipherbench.claims.catalogue import SYSTEMS
from cipherbench.errors import BadInput, CipherbenchError
from cipherbench.exhibits.base import Exhibit
from cipherbench.files import printable, write_atomically
from cipherbench.host import machine, plugins, rebuild, sources
from cipherbench.measure.containers import docker, images
from cipherbench.measure.job import job_for
from cipherbench.measure.profilers import traces
from cipherbench.records import Cell
from cipherbench.store import REFERENCE, Store, existing_store, this_platform
from cipherbench.workflow import batches, cluster, freshness, manifests, messages
from cipherbench.workflow.batches import Batch
from cipherbench.workflow.orders import SCRATCH, JobOrder, Run
from cipherbench.workflow.planning import Plan, cells_of, make_plan
from cipherbench.workflow.settings import read_configuration

_FIRST = 1_000_000


@contextmanager
def refusing() -> Iterator[None]:
    """End Snakemake with our message and exit code, where it would print a traceback."""
    try:
        yield
    except CipherbenchError as error:
        print(f"cipherbench: {error}", file=sys.stderr, flush=True)
        sys.stdout.flush()
        os._exit(error.exit_code)  # Snakemake would catch SystemExit from a rule's function.


class Driver:
    """One run of the workflow. The paths that it gives are relative to the folder of results."""

    def __init__(self, config: Mapping[str, object], workflow: Any) -> None:
        # Under OMP_PROC_BIND, loading the engine has pinned this thread, which jobs would inherit.
        os.sched_setaffinity(0, machine.CPUS)
        with refusing():
            given = read_configuration(config)
            name = given.platform or ("cluster" if given.cluster else this_platform().name)
            self.store = Store(given.out.absolute(), name)
        paths = {"out": self.store.root, "data": given.data and given.start / given.data}
        self.settings = given.model_copy(update=paths | {"platform": name})
        self._workflow = workflow
        self._marks: dict[str, str] = {}
        self._announced: list[Store] = []
        self._bare_run = Run(began=datetime.now(UTC), settings=self.settings)
        if given.quiet:
            messages.quieten_snakemake(self._bare_run)

    @contextmanager
    def _planning(self) -> Iterator[None]:
        with refusing(), chdir(self.settings.start), plugins.snapshot():
            yield

    # What is asked for

    @cached_property
    def _named_files(self) -> list[Path]:
        return [Path(target) for target in self._workflow.dag_settings.targets]

    @cached_property
    def _exhibits(self) -> list[Exhibit]:
        """Those whose cells are measured: of the files that are named, or else of `targets`."""
        chosen = exhibits.select(self.settings.targets)
        known, named = exhibits.all_exhibits(), []
        for path in self._named_files:
            is_a_file = len(path.parts) > 2
            if is_a_file and (path.parts[1] != self.store.name or path.parts[2] == "profiles"):
                continue
            is_an_exhibit = is_a_file and path.parts[0] != "results" and path.stem in known
            named += [known[path.stem]] if is_an_exhibit else chosen
        return list({e.id: e for e in named}.values()) if self._named_files else chosen

    @cached_property
    def _cells(self) -> list[Cell]:
        return cells_of(self._exhibits, self.settings.scale, self.settings.cluster)

    # Measuring

    @cached_property
    def _folder(self) -> Path:
        """Where this run's orders go. It waits here for any other run in the same folder."""
        if self._workflow.non_local_exec and not self.settings.cluster:
            raise BadInput("--config: cluster = false: must be true when other hosts run the jobs")
        rebuild.require_current()
        if self._workflow.dryrun:
            return SCRATCH / "preview"
        self._lock = FileLock(self.store.root / SCRATCH / "lock", thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            print(f"waiting for another run in {printable(self.store.root)}", file=sys.stderr)
            self._lock.acquire()
        shutil.rmtree(self._bare_run.notes, ignore_errors=True)
        return SCRATCH / "orders"

    @cached_property
    def _plan(self) -> Plan:
        settings, cells = self.settings, self._cells
        _ = self._folder  # Wait for any other run, which may measure some of these cells.
        if cells:
            self.store.check_joins([] if settings.cluster else [this_platform()])
        if settings.containers and not settings.cluster:
            docker.engine()
        plan = self._plan_since(cells, self._unfinished_refresh())
        if settings.refresh and not plan.due:  # The last refresh was stopped only after its end.
            plan = self._plan_since(cells, None)
        if settings.refresh and plan.due and not self._workflow.dryrun:
            write_atomically(self._refresh_note, str(plan.policy.refresh_before))
        if self._exhibits:
            messages.say_plan(self.store, plan, self._exhibits, settings, self._workflow.dryrun)
        return plan

    @cached_property
    def _refresh_note(self) -> Path:
        """It has the time at which a refresh of these exhibits began, until that is finished."""
        asked = [self.settings.scale, *(exhibit.id for exhibit in self._exhibits)]
        return self.store.root / SCRATCH / "refresh" / self.store.name / sources.combined(asked)

    def _unfinished_refresh(self) -> datetime | None:
        note = self._refresh_note
        return datetime.fromisoformat(note.read_text()) if note.exists() else None

    def _plan_since(self, cells: list[Cell], began: datetime | None) -> Plan:
        settings, run = self.settings, self._bare_run
        policy = (
            replace(run.policy, refresh_before=began or run.began)
            if settings.refresh
            else run.policy
        )
        return make_plan(self.store, cells, policy, settings.gpu if settings.cluster else None)

    @cached_property
    def _run(self) -> Run:
        due = self._plan.due.values()
        total_s = sum(each.expected_s for each in due)
        known = {"cells": len(due), "expected_s": total_s}
        return self._bare_run.model_copy(
            update=known | {"refresh_before": self._plan.policy.refresh_before}
        )

    @cached_property
    def _groups(self) -> list[batches.Group]:
        absent = set(self._plan.need_gpu)
        cells = [c for c in self._cells if c not in absent]
        return batches.groups_of(cells, exhibits.all_exhibits().values())

    def _unsettled(self) -> list[batches.Group]:
        return cluster.unsettled(self.store, self._groups) if self.settings.cluster else []

    @cached_property
    def _batches(self) -> dict[str, tuple[Batch, list[Cell]]]:
        """By name, each that has work, with its due cells in the sweep's order."""
        if not (self._plan.due or self._unsettled()):
            return {}
        places = {cell: place for place, cell in enumerate(self._plan.due)}
        half_done, found = {group.wanted[0] for group in self._unsettled()}, {}
        for batch in batches.pack(self._groups, self.settings.cells_per_job):
            cells = [cell for group in batch.groups for cell in group.wanted]
            due = sorted(places.keys() & cells, key=places.__getitem__)
            if due or not half_done.isdisjoint(cells):
                found[batch.name] = batch, due
        return found

    def _order(self, step: str, platform: str, subject: str, is_due: bool, **work: Any) -> str:
        order = JobOrder(run=self._run, step=step, platform=platform, subject=subject, **work)
        path = self._folder / platform / f"{order.name}.json"
        order.write(self.store.root / path, is_due)
        return str(path)

    def _for_this_job(self, step: str, platform: str, subject: str) -> str | None:
        """On a cluster's node, name the order that the main process has written."""
        path = SCRATCH / "orders" / platform / f"{step}-{subject}.json"
        return None if self._workflow.is_main_process else str(path)

    def manifests(self, platform: str) -> list[str]:
        """Name those of the batches that have work, if this is the platform that measures."""
        with self._planning():
            due = self._batches.values() if platform == self.store.name else ()
            return [f"results/{platform}/manifests/{b.stage}/{b.name}.json" for b, _ in due]

    def batch_order(self, name: str) -> str:
        if written := self._for_this_job("measure", self.store.name, name):
            return written
        with self._planning():
            batch, cells = self._batches.get(name, (None, []))
            groups = batch.groups if batch and self.settings.cluster else []
            return self._order(
                "measure", self.store.name, name, bool(batch), cells=cells, groups=groups
            )

    @cached_property
    def _images(self) -> dict[Cell, str]:
        """The image of each cell that will start. A cluster's nodes each build their own."""
        if not self.settings.containers or self.settings.cluster:
            return {}
        starting = (due.job for due in self._plan.due.values() if due.expected_s)
        return {job.cell: images.name_for(job) for job in starting}

    def image_files(self) -> list[str]:
        """Every batch waits for every image, so that no build takes a part of the budget."""
        with self._planning():
            names = sorted(set(self._images.values()))
        return [f"results/{self.store.name}/images/{name}.json" for name in names]

    def image_order(self, name: str) -> str:
        with self._planning():
            cells = [cell for cell, image in self._images.items() if image == name][:1]
            if not cells:
                raise BadInput(
                    f"image = {name}: no cell that is due runs in it, with containers=true"
                )
            return self._order("image", self.store.name, name, True, cells=cells)

    def trace_order(self, stem: str) -> str:
        if written := self._for_this_job("trace", self.store.name, stem):
            return written
        with self._planning():
            known = cells_of(exhibits.all_exhibits().values(), "paper")
            cells = [c for c in known if c.kind in traces.LEFT and traces.stem(c) == stem]
            if not cells:
                raise BadInput(f"{stem}: no exhibit has this profile; the report lists them")
            record = self.store.latest(cells).get(cells[0])
            is_kept = record and traces.of_record(self.store.profiles_folder, record)
            job = job_for(cells[0], self.settings.data)
            is_due = not (record and is_kept) or bool(self._run.policy.why_due(job, record))
            return self._order("trace", self.store.name, stem, is_due, cells=cells)

    @staticmethod
    def priority(batch: str) -> int:
        """Batches run in the sweep's order, which has the headline exhibits first."""
        return _FIRST - int(batch.partition("-")[0])

    def resources(self) -> dict[str, int | str]:
        """Give what a job that measures takes, besides every core."""
        return (
            cluster.ask_for_whole_nodes(self.settings.gpu) if self.settings.cluster else {"gpu": 1}
        )

    # Drawing

    def drawing_order(self, step: str, platform: str, subject: str) -> str:
        with self._planning():
            if step in ("figure", "table"):
                exhibits.select([subject])
            return self._order(step, platform, subject, not self._is_drawn(step, platform, subject))

    def _is_drawn(self, step: str, platform: str, subject: str) -> bool:
        if platform not in self._marks:
            _ = self._folder
            is_ours = platform == self.store.name
            store = self.store if is_ours else existing_store(self.store.root, platform)
            results = report.read_results(store, self.settings.data)
            self._marks[platform] = freshness.fingerprint(store, results)
        store = Store(self.store.root, platform)
        return freshness.is_drawn(store, f"{step}-{subject}", self._marks[platform])

    @cached_property
    def _reported(self) -> list[Store]:
        """This platform if it has records, and the reference if this one has no GPU's."""
        if not self.settings.draw:
            return []
        own = [self.store] if self._plan.due or self.store.paths() else []
        has_gpu = self.settings.cluster or this_platform().gpu
        is_enough = own and (has_gpu or not any(e.id in exhibits.EXHIBITS for e in self._exhibits))
        reference = Store(self.store.root, REFERENCE)
        return (
            own if is_enough or own == [reference] or not reference.paths() else [*own, reference]
        )

    def everything(self) -> list[str]:
        """Name the default targets."""
        pending = self.manifests(self.store.name)
        with self._planning():
            self._announced = self._reported
            jobs = [("report", "page"), *(("exhibits", system) for system in SYSTEMS)]
            drawn = (self._is_drawn(step, s.name, on) for s in self._reported for step, on in jobs)
            if not pending and all(drawn):  # Snakemake calls no hook when it has nothing to do.
                if not self._workflow.dryrun:
                    messages.say_reports(self._reported)
                self._announced = []
            return [*pending, *(f"results/{store.name}/report.html" for store in self._reported)]

    def finish(self, has_failed: bool) -> None:
        """Say how the run ended, and end Snakemake with our exit code if that is not 0."""
        with self._planning():
            if not has_failed:
                messages.say_reports(self._announced)
            code = messages.say_outcome(self._run, self._unsettled(), has_failed)
            is_cut_short = has_failed or any(m.unfinished for m in manifests.of_run(self._run))
            if self.settings.refresh and not is_cut_short:
                self._refresh_note.unlink(missing_ok=True)
        if code:
            sys.exit(code)
