"""The steps that the Snakefile wires together.

Every job parses the Snakefile again, so nothing is planned or read until a step asks for it.
"""

import sys
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path

from pydantic import PositiveInt

from cipherbench import exhibits, home
from cipherbench.errors import BadInput, CannotMeasure, CipherbenchError
from cipherbench.files import Strict, validate, write_atomically
from cipherbench.host import plugins, rebuild
from cipherbench.records import Cell, Record, Scale
from cipherbench.report import draw_after_sweep, draw_and_say
from cipherbench.store import REFERENCE, NodeStore, Store, this_platform
from cipherbench.workflow import batches, cluster, sweep

_say = partial(print, flush=True)


@contextmanager
def refusing() -> Iterator[None]:
    """Ends Snakemake with our message and exit code, where it would print a traceback."""
    try:
        yield
    except CipherbenchError as error:
        print(f"cipherbench: {error}", file=sys.stderr)
        sys.exit(error.exit_code)


class Configuration(Strict):
    """The keys of `--config`. The first six mean what `reproduce`'s arguments do."""

    targets: str = ""
    """Systems and exhibits, separated by commas."""
    scale: Scale = "quick"
    refresh: bool = False
    platform: str | None = None
    out: Path = Path()
    containers: bool = False
    cells_per_job: PositiveInt = 50
    cluster: bool = False
    """Other hosts measure, so this one's hardware says nothing."""
    gpu: bool = True
    """Whether a cluster's jobs ask for a GPU."""


class Workflow:
    def __init__(self, config: Mapping[str, object]) -> None:
        self._config = settings = validate(Configuration, dict(config), "--config")
        if not rebuild.is_current():
            raise CannotMeasure("the sources have changed since the last build: run `make build`")
        self._exhibits = exhibits.select(settings.targets.replace(",", " ").split())
        name = settings.platform or ("cluster" if settings.cluster else this_platform().name)
        self._store = Store(settings.out, name)

    @cached_property
    def _cells(self) -> list[Cell]:
        return sweep.cells_of(self._exhibits, self._config.scale)

    @cached_property
    def _groups(self) -> list[batches.Group]:
        return batches.groups_of(self._cells, exhibits.all_exhibits().values())

    @cached_property
    def _batches(self) -> dict[str, list[batches.Group]]:
        return batches.pack(self._groups, self._config.cells_per_job)

    def _unsettled(self) -> list[batches.Group]:
        return cluster.unsettled(self._store, self._groups) if self._config.cluster else []

    def _plan(
        self,
        store: Store,
        cells: list[Cell],
        scale: Scale,
        outdated: Callable[[Record], bool] = sweep.Plan.outdated,
    ) -> sweep.Plan:
        """Every Job of the workflow is made here."""
        settings = self._config
        has_gpu = settings.gpu if settings.cluster else None
        return sweep.make_plan(
            store,
            cells,
            scale,
            settings.refresh,
            has_gpu=has_gpu,
            outdated=outdated,
            containers=settings.containers,
        )

    @property
    def _notes(self) -> Path:
        return self._store.folder("results") / ".markers"

    def marker(self, key: str) -> str:
        return str(self._notes / f"{key}.measure")

    def resources(self) -> dict[str, int | str]:
        """What a measuring job asks of a cluster."""
        return cluster.ask_for_whole_nodes(self._config.gpu) if self._config.cluster else {}

    def check_executor(self, is_remote: bool) -> None:
        """Raises BadInput if jobs planned for this host would go to others."""
        if is_remote and not self._config.cluster:
            raise BadInput("--config: cluster = false: must be true when other hosts run the jobs")

    @plugins.snapshot()
    def pending_markers(self) -> list[str]:
        """One for each batch with a cell that this platform lacks."""
        self._store.check_joins([] if self._config.cluster else [this_platform()])
        plan = self._plan(self._store, self._cells, self._config.scale)
        due = {job.cell for job in plan.jobs} | {group.wanted[0] for group in self._unsettled()}
        run = uuid.uuid4().hex[:6]  # Tells these from the markers that an interrupted run has left.
        return [
            self.marker(f"{name}.{run}")
            for name, batch in self._batches.items()
            if any(cell in due for group in batch for cell in group.wanted)
        ]

    def reference_records(self) -> list[Path]:
        return Store(home.data(), REFERENCE).paths()

    def measure(self, key: str) -> None:
        """One batch. A cell that fails does not stop the others, and is noted for `draw`.

        Its record would not do, since a crash does not hide a cell's earlier result.
        """
        note = self._notes / f"{key.partition('.')[0]}.lost"
        note.unlink(missing_ok=True)
        if lines := sweep.lost(self._measured(key)):
            write_atomically(note, "\n".join(lines))

    def _measured(self, key: str) -> list[Record]:
        settings, groups = self._config, self._batches.get(key.partition(".")[0])
        if groups is None:
            raise CannotMeasure(f"{key}: the sweep has changed since it was planned; run it again")
        if not settings.cluster:
            cells = [cell for group in groups for cell in group.wanted]
            plan = self._plan(self._store, cells, settings.scale)
            return sweep.run_plan(self._store, plan, _say)
        store, host = NodeStore(self._store.root, self._store.name), this_platform()
        _say(f"Platform {store.name}: {host}")
        if settings.gpu and not host.gpu:
            raise CannotMeasure("this node shows no NVIDIA GPU; to go without, set gpu=false")
        store.join(host)
        planner = partial(self._plan, store)
        each = (cluster.measure_sides(store, g, settings.scale, planner, _say) for g in groups)
        return [record for records in each for record in records]

    def draw(self) -> None:
        """Raises CannotMeasure, after drawing, if a cell was lost."""
        if self._config.cluster and self._store.paths():
            draw_and_say(self._store)
        else:
            draw_after_sweep(self._store, self._exhibits)
        lost = sweep.lost(self._store.latest(self._cells).values())
        for note in sorted(self._notes.glob("*.lost")):
            lost += note.read_text(encoding="utf-8").splitlines()
            note.unlink()
        lost += [
            f"The ratios of {group.wanted[0]} mix jobs: a side could not be measured again."
            for group in self._unsettled()
        ]
        if lost:
            raise CannotMeasure("\n".join(dict.fromkeys(lost)))
