"""`compare`."""

import hashlib
import sys
from argparse import Namespace
from itertools import chain
from pathlib import Path
from typing import Any

from cipherbench.cli import flags, profiles
from cipherbench.cli.measuring import measure_now, parse_entrant, parse_pairs, say
from cipherbench.errors import BadInput
from cipherbench.exhibits import comparison, style
from cipherbench.files import printable
from cipherbench.measure.containers import images
from cipherbench.measure.job import Job, catalogue, make_job
from cipherbench.records import Record, slug
from cipherbench.report.drawing import write_files
from cipherbench.store import local_store
from cipherbench.variants import Value
from cipherbench.workflow import outcomes


def _job(arguments: Namespace, workload: str, entrant: str, defaults: dict[str, Value]) -> Job:
    name, own = parse_entrant(entrant)
    options = defaults | parse_pairs(arguments.set) | own
    facts = catalogue.describe(workload)
    usual = None if arguments.input and facts.input_replaces_set else facts.compared_on
    params = arguments.params or usual
    return make_job(workload, params, name, options, operands=arguments.input, data=arguments.data)


def _jobs(arguments: Namespace, workload: str) -> list[Job]:
    """The baseline takes an option that all the others ask of it and have left unchanged."""
    baseline, *others = (_job(arguments, workload, entrant, {}) for entrant in arguments.variants)
    asked = {
        name: value
        for name, value in others[0].variant.asks_of(baseline.variant).items()
        if all(name in j.variant.baseline_options and name not in j.cell.options for j in others)
    }
    return [_job(arguments, workload, arguments.variants[0], asked) if asked else baseline, *others]


def _file_name(arguments: Namespace, groups: list[list[Record]]) -> str:
    """Name a comparison by its words, and by a digest of all that tells it from another.

    Only a repeat, perhaps on changed sources, has the same name and replaces the earlier files.
    """
    workloads = [group[0].cell.workload for group in groups]
    words = [*workloads, groups[0][0].cell.params, *arguments.variants, *arguments.set]
    cells = [(str(r.cell), r.provenance.parameters, r.provenance.inputs) for g in groups for r in g]
    facts = cells, arguments.workload or workloads, arguments.scale, arguments.containers
    return f"{slug(' '.join(words))[:200]}-{hashlib.sha256(repr(facts).encode()).hexdigest()[:10]}"


def compare(arguments: Namespace) -> int:
    """Measure variants side by side, and write a table and a plot."""
    if len(arguments.variants) < 2:
        raise BadInput(f"variants = {arguments.variants[0]}: give a baseline and at least one more")
    workloads = list(dict.fromkeys(arguments.workload or ["hmult"]))
    jobs = [_jobs(arguments, name) for name in workloads]
    store = local_store(arguments.out, arguments.platform)
    if arguments.containers:
        contained = iter(images.contain([job for group in jobs for job in group]))
        jobs = [[next(contained) for _ in group] for group in jobs]
    groups = []
    for group in jobs:
        records = []
        for job in group:
            records.append(measure_now(store, job, arguments).record)
            print(f"{job.cell}: {outcomes.summary(records[-1])}", file=sys.stderr)
        groups.append(records)

    stem: Path = store.folder("comparisons") / _file_name(arguments, groups)
    with style.house_style():
        drawing = comparison.draw(groups)
        write_files(
            drawing.table, style.render(drawing.figure) if drawing.figure else {}, stem, stem
        )
    say(drawing.table.text())
    say(f"Table: {printable(stem)}.csv")
    if drawing.figure:
        say(f"Plot: {printable(stem)}.svg")
    done = list(zip(chain(*jobs), chain(*groups), strict=True))
    codes = {outcomes.exit_code((record.status for _, record in done), may_skip=False)}
    for job in (job for job, record in done if arguments.profile and record.ok):
        profile = measure_now(store, profiles.job_to_trace(job), arguments).record
        codes.add(profiles.show(store, profile, sys.stdout))
    return min(codes - {0}, default=0)


def register(commands: Any) -> None:
    sub = flags.command(commands, "compare", compare, measures=True)
    sub.add_argument(
        "variants", nargs="+", metavar="VARIANT[:KEY=VALUE,...]", help="baseline first"
    )
    sub.add_argument("--workload", action="append", help="may be repeated (default: hmult)")
    sub.add_argument(
        "--params",
        metavar="SET_OR_FILE",
        help="default: gme-48, lite-paper, or the workload's own",
    )
    flags.cell(sub)
