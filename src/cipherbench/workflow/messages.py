"""What a run says before its first job and after its last."""

import logging
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from cipherbench import report
from cipherbench.errors import CipherbenchError
from cipherbench.exhibits.base import Exhibit
from cipherbench.store import Store, this_platform
from cipherbench.workflow import manifests, outcomes
from cipherbench.workflow.batches import Group
from cipherbench.workflow.manifests import MeasuredCell
from cipherbench.workflow.orders import Run
from cipherbench.workflow.planning import Plan
from cipherbench.workflow.settings import Configuration, duration

_SKIPS_SHOWN = 20


def _say(*lines: str) -> None:
    sys.stdout.writelines(f"{line}\n" for line in lines)
    sys.stdout.flush()


def quieten_snakemake(run: Run) -> None:
    """Keep its messages off the terminal, unless they are errors that no job has explained."""

    def is_shown(record: logging.LogRecord) -> bool:
        return record.levelno >= logging.ERROR and not any(run.notes.glob("exit-*"))

    for handler in logging.getLogger("snakemake.logging").handlers:
        if not isinstance(handler, logging.FileHandler):
            handler.addFilter(is_shown)


def say_plan(
    store: Store, plan: Plan, chosen: Sequence[Exhibit], settings: Configuration, in_full: bool
) -> None:
    """Say how many cells will be measured for each reason, and `in_full` which they are."""
    expected = duration(sum(due.expected_s for due in plan.due.values()))
    _say(
        f"Platform {store.name}" + ("" if settings.cluster else f": {this_platform()}"),
        f"Plan: {len(plan.due)} cells to measure at {settings.scale} scale, in about {expected};"
        f" {len(plan.done)} {'is' if len(plan.done) == 1 else 'are'} already measured.",
    )
    by_reason = defaultdict(list)
    for cell, due in plan.due.items():
        by_reason[due.reason].append(cell)
    for reason, cells in by_reason.items():
        _say(
            f"  {len(cells)}{', each' if cells[1:] else ''} because {reason}",
            *(f"    {cell}" for cell in cells if in_full),
        )
    if plan.need_gpu:
        _say(f"Skipping {len(plan.need_gpu)} cells that need an NVIDIA GPU.")
    if plan.blocked:
        names = ", ".join(sorted({cell.variant for cell in plan.blocked}))
        _say(f"Skipping {len(plan.blocked)} cells of {names} that this machine cannot run.")
    skipped = [f"Skipping {text}" for exhibit in chosen for text in exhibit.skipped]
    _say(*skipped[: None if in_full else _SKIPS_SHOWN])
    if not in_full and len(skipped) > _SKIPS_SHOWN:
        _say(f"The tables list {len(skipped) - _SKIPS_SHOWN} more invalid combinations.")


def say_reports(stores: Iterable[Store]) -> None:
    _say(*map(report.announcement, stores))


def _without_card(cells: Sequence[MeasuredCell]) -> list[str]:
    """One line for all the cells that could not use a card that is there."""
    causes = [c.summary.partition(" cannot use the GPU: ")[2] for c in cells]
    return [
        f"cipherbench: {count} cells could not use the GPU: {cause.rstrip('.')}."
        " To go without it, set CUDA_VISIBLE_DEVICES empty."
        for cause, count in reversed(Counter(causes).most_common())
    ]


def say_outcome(run: Run, unsettled: Sequence[Group], has_failed: bool) -> int:
    """Name what a run has lost or left, and return its exit code."""
    found = list(manifests.of_run(run))
    cells = [cell for manifest in found for cell in manifest.measured]
    if rest := sum(len(manifest.unfinished) for manifest in found):
        _say(f"The budget is spent with {rest} cells to go; run again to resume.")
    if disturbed := sum(cell.is_disturbed for cell in cells):
        _say(
            f"{disturbed} of the times were disturbed and back no ratio; run again on a quiet host."
        )
    failed = [cell for cell in cells if outcomes.exit_code([cell.status], may_skip=True)]
    lost = [f"Lost {c.cell}: {c.summary}" for c in failed if c.status != "card_unusable"]
    lost += [
        f"The ratios of {group.wanted[0]} mix jobs: a side could not be measured again."
        for group in unsettled
    ]
    lost += _without_card([cell for cell in failed if cell.status == "card_unusable"])
    sys.stderr.writelines(f"{line}\n" for line in lost)
    codes = {outcomes.exit_code((cell.status for cell in cells), may_skip=True)}
    if has_failed:  # Notes of jobs that succeeded when they were tried again do not count.
        codes |= {int(path.name.removeprefix("exit-")) for path in run.notes.glob("exit-*")}
    if has_failed or unsettled:
        codes.add(CipherbenchError.exit_code)
    return min(codes - {0}, default=0)
