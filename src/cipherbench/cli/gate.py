"""`gate` and `calibrate`."""

import math
import sys
import time
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from cipherbench.cli import flags
from cipherbench.cli.measuring import parse_entrant, parse_pairs, say
from cipherbench.errors import BadInput
from cipherbench.files import outputs, printable
from cipherbench.gate import calibration, counts, declaration, kept, revisions, timing
from cipherbench.gate.decision import MAX_PAIRS, MIN_PAIRS
from cipherbench.gate.declaration import Baseline, Declaration, FloorCheck, GatePlan, Timed
from cipherbench.gate.findings import GateFinding, GateVerdict, Report
from cipherbench.gate.kept import KeptRun
from cipherbench.gate.revisions import Revision
from cipherbench.gate.sampling import Pairing
from cipherbench.host import machine
from cipherbench.measure.lock import exclusive
from cipherbench.measure.runner import TIMEOUT_S
from cipherbench.store import this_platform
from cipherbench.tables import counted
from cipherbench.workflow.settings import duration

_PAIRS, _POOL_PAIRS = 20, 100
_UNTRACED = "none of these workloads has counts"
_ONE_ENGINE = "both sides have the same built-in workloads: drop --base, to check the stored counts"


def _progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def _whole(lowest: int, highest: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not (text.isdecimal() and lowest <= int(text) <= highest):
            raise ArgumentTypeError(f"{text}: must be a whole number from {lowest} to {highest}")
        return int(text)

    return number


def _share(text: str) -> float:
    try:
        share = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        share = math.nan
    if not 0 <= share < 1:
        raise ArgumentTypeError(f"{text}: must be a share below 100%, such as 5% or 0.05")
    return share


def _plan(arguments: Namespace) -> GatePlan:
    cell = {name: getattr(arguments, name) for name in ("workload", "params", "variant")}
    if not any([*cell.values(), arguments.set, arguments.over]):
        path = arguments.file or declaration.default_file()
        declared = declaration.read_declaration(path)
    elif arguments.file or not all(cell.values()):
        raise BadInput("give either --file, or all of --workload, --params and --variant")
    else:
        baselines = [Baseline(variant=v, options=o) for v, o in map(parse_entrant, arguments.over)]
        entry = Timed(**cell, options=parse_pairs(arguments.set), speedup_over=baselines)
        path, declared = None, Declaration(cells=[entry])
    return declaration.make_plan(declared, path, arguments.margin, arguments.device)


def _sides(arguments: Namespace, plan: GatePlan, timed: bool = True) -> tuple[Revision, Revision]:
    devices = {entrant.job.variant.device for entrant in plan.entrants.values()}
    with_cuda = timed and "gpu" in devices and machine.gpu() is not None
    return revisions.base_and_head(arguments.base, arguments.cache, with_cuda)


def _sample(arguments: Namespace, pairing: Pairing) -> None:
    pairs = arguments.pairs
    with exclusive(pairing.device):
        start = time.monotonic()
        for done in range(1, pairs + 1):
            if not pairing.wanted:
                break
            pairing.add_round(arguments.timeout)
            left = duration((time.monotonic() - start) / done * (pairs - done))
            _progress(f"[{done}/{pairs} pairs, {left} left]")


def _against_base(arguments: Namespace, plan: GatePlan) -> tuple[dict[str, str], list[GateFinding]]:
    timed = not arguments.counts and any(plan.checks or [arguments.device])
    base, head = _sides(arguments, plan, timed)
    facts = {"Base": f"{base.commit} ({base.build})", "Head": f"{head.commit} ({head.build})"}
    findings = counts.against_base(plan, base)
    if not timed:
        return facts, findings
    facts |= {"Platform": str(this_platform()), "Pairs": f"{arguments.pairs} of each cell"}
    pairing = Pairing(plan, base, head, arguments.seed)
    _sample(arguments, pairing)
    pairing.check_unpaired(arguments.timeout)
    findings = timing.findings_of(plan, pairing) + findings
    if pairing.busy_rounds:
        facts["Host"] = (
            f"busy in {pairing.busy_rounds} of the rounds, in which CPU cells took one thread"
            " unless they name a number"
        )
    if arguments.keep:
        run = KeptRun(
            time=datetime.now(UTC),
            commit=head.commit,
            committed=head.committed,
            base=base.commit,
            build=head.build,
            platform=this_platform(),
            verdict=Report(facts, findings).verdict,
            readings=timing.readings_of(plan, pairing),
        )
        _progress(f"Kept in {printable(run.write(arguments.out / arguments.keep))}")
    return facts, findings


def _counts_file(arguments: Namespace) -> Path:
    beside = (arguments.file or declaration.default_file()).with_suffix(".counts.json")
    if arguments.update and not arguments.baseline:
        if arguments.variant:
            raise BadInput("--update with a cell named by flags needs --baseline FILE")
        if not arguments.file and not beside.resolve().is_relative_to(Path.cwd()):
            raise BadInput(f"--update would rewrite {beside}: give --file or --baseline")
    return Path(arguments.baseline or beside)


def gate(arguments: Namespace) -> int:
    """Test whether this revision is slower than a base, or does more work."""
    if not (arguments.base or arguments.counts):
        raise BadInput("give --base REF_OR_WHEEL, or --counts to check the counts against a file")
    if arguments.base and (arguments.update or arguments.baseline):
        raise BadInput("--update and --baseline go with --counts, and not with --base")
    if arguments.keep and arguments.counts:
        raise BadInput("--keep keeps times, and so does not go with --counts")
    if arguments.keep:
        outputs.destination(arguments.out / arguments.keep / "run")
    named = {outputs.GATE_MARKDOWN: arguments.markdown, outputs.GATE_JUNIT: arguments.junit}
    files = {output: arguments.out / name for output, name in named.items() if name}
    outputs.check_all(files)
    plan = _plan(arguments)
    if arguments.base:
        facts, findings = _against_base(arguments, plan)
    elif arguments.update:
        counts.update_file(plan, path := _counts_file(arguments))
        say(f"Wrote the counts of {counted(len(plan.counted), 'cell')} to {path}")
        return 0
    else:
        path = _counts_file(arguments)
        facts, findings = {"Base": str(path)}, counts.against_file(plan, path)
    if not (findings or plan.counted):
        findings.append(GateFinding("any cell", "counts", GateVerdict.LEFT_OUT, _UNTRACED))
    elif all(finding.verdict == GateVerdict.MISSING for finding in findings):
        reason = "none has them on both sides" if findings else _ONE_ENGINE
        findings.append(GateFinding("any cell", "counts", GateVerdict.FAILED, reason))
    if not (arguments.file or arguments.variant):
        facts["Cells"] = str(declaration.default_file())
    report = Report(facts, findings, arguments.allow_inconclusive)
    say(report.text())
    for output, file in files.items():
        output.write(file, report.junit() if output is outputs.GATE_JUNIT else report.markdown())
    return report.exit_code


def collect(arguments: Namespace) -> int:
    """Collect a pool of pairs on unchanged code, or add to one."""
    deadline, path = time.monotonic() + arguments.budget, arguments.out / arguments.pool
    plan = _plan(arguments)
    # A floor tests the head alone, and a pool says how well two revisions are told apart.
    plan.checks = [check for check in plan.checks if not isinstance(check, FloorCheck)]
    pairing = Pairing(plan, *_sides(arguments, plan), arguments.seed)
    pool = calibration.collect(
        path, plan, pairing, arguments.pairs, deadline, arguments.timeout, _progress
    )
    rest = "; the budget is spent, so run again to resume" * (pool.size < arguments.pairs)
    say(f"{path} has {pool.size} pairs of {', '.join(pool.pairs)}{rest}")
    return 0


def table(arguments: Namespace) -> int:
    """Resample pools, and print the false alarms and the slowdowns caught as Markdown."""
    pools = [calibration.read_pool(arguments.out / path) for path in arguments.pools]
    tables = (calibration.markdown(pool, arguments.pairs, arguments.seed) for pool in pools)
    say("\n".join(tables).rstrip())
    return 0


def _resampling_flags(parser: ArgumentParser, pairs: int, seed: int | None) -> None:
    number, seeds = _whole(MIN_PAIRS, MAX_PAIRS), _whole(0, 2**32 - 1)
    parser.add_argument("--pairs", type=number, default=pairs, help=f"default: {pairs}")
    parser.add_argument("--seed", type=seeds, default=seed, help="of the random draws")


def _pairing_flags(parser: ArgumentParser, pairs: int, needs_base: bool) -> None:
    parser.set_defaults(measures=True)
    add = parser.add_argument
    add("--base", required=needs_base, metavar="REF_OR_WHEEL", help="a commit, or a built wheel")
    add("--file", type=Path, metavar="YAML", help="the cells (default: ./gate.yaml, else ours)")
    add("--workload", help="with --params and --variant: one cell, instead of a file")
    add("--params", metavar="SET_OR_FILE")
    add("--variant", help="the implementation to measure")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="as for run")
    entrant = "VARIANT[:KEY=VALUE,...]"
    add("--over", action="append", default=[], metavar=entrant, help="also its speedup over this")
    add("--margin", type=_share, metavar="SHARE", help="such as 5%%; replaces the declared ones")
    add("--device", choices=["cpu", "gpu"], help="time only the cells of such variants")
    _resampling_flags(parser, pairs, None)
    add("--timeout", type=flags.seconds, default=TIMEOUT_S, metavar="TIME", help="for one sample")
    where = "where bases are kept (default: %(default)s)"
    add("--cache", type=Path, default=revisions.default_cache(), metavar="DIR", help=where)


def register(commands: Any) -> None:
    sub = flags.command(commands, "gate", gate)
    _pairing_flags(sub, _PAIRS, needs_base=False)
    add = sub.add_argument
    add("--counts", action="store_true", help="check only the counts, and time nothing")
    add(
        "--baseline", type=Path, metavar="JSON", help="the counts (default: beside the cells' file)"
    )
    add("--update", action="store_true", help="with --counts: rewrite the baseline")
    add("--allow-inconclusive", action="store_true", help="exit with 0 instead of 4 for that")
    add("--markdown", type=Path, metavar="FILE", help="also write the result for a pull request")
    add("--junit", type=Path, metavar="FILE", help="also write the result as JUnit XML")
    about = f"also keep the times in a folder, for `history` (default: {kept.FOLDER})"
    add("--keep", type=Path, nargs="?", const=kept.FOLDER, metavar="DIR", help=about)

    group = commands.add_parser("calibrate", help="Measure how well the gate works on a machine.")
    actions = group.add_subparsers(required=True, metavar="ACTION")
    sub = flags.command(actions, "collect", collect)
    sub.add_argument("pool", type=Path, metavar="POOL", help="a JSON file")
    _pairing_flags(sub, _POOL_PAIRS, needs_base=True)
    sub.add_argument(
        "--budget", type=flags.seconds, default=math.inf, metavar="TIME", help="stop by then"
    )
    sub = flags.command(actions, "table", table)
    sub.add_argument("pools", type=Path, nargs="+", metavar="POOL")
    _resampling_flags(sub, _PAIRS, 0)
