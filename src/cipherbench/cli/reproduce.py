"""`reproduce`, and the `step` that each job of its workflow runs."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from cipherbench import exhibits
from cipherbench.cli import flags
from cipherbench.measure.containers import docker
from cipherbench.store import Store
from cipherbench.workflow import launch, steps

_PASSED_ON = ("scale", "refresh", "budget", "timeout", "platform", "data", "containers")


def reproduce(arguments: Namespace) -> int:
    """Measure what this platform lacks or has stale, then draw every table and figure."""
    # These refuse what cannot work before Snakemake has made any folder.
    exhibits.select(arguments.targets)
    Store(arguments.out, arguments.platform or "local")
    if arguments.containers and arguments.workflow == "local":
        docker.engine()
    profile = launch.find_profile(arguments.workflow)
    config = {name: getattr(arguments, name) for name in _PASSED_ON}
    config |= {"targets": arguments.targets, "draw": not arguments.no_draw}
    return launch.run(profile, arguments.out, config, ["--dry-run"] if arguments.dry_run else [])


def step(arguments: Namespace) -> int:
    """Carry out one job of the workflow. Snakemake runs this."""
    steps.carry_out(arguments.order, arguments.output)
    return 0


def register(commands: Any) -> None:
    sub = flags.command(commands, "reproduce", reproduce, measures=True)
    sub.add_argument("targets", nargs="*", metavar="SYSTEM_OR_EXHIBIT", help="default: all")
    sub.add_argument(
        "--budget", type=flags.seconds, metavar="TIME", help="stop measuring after this long"
    )
    sub.add_argument("--refresh", action="store_true", help="measure current cells again too")
    sub.add_argument("--no-draw", action="store_true", help="only measure")
    sub.add_argument(
        "-n", "--dry-run", action="store_true", help="only say what would be measured, and why"
    )
    sub.add_argument(
        "--workflow",
        default="local",
        metavar="PROFILE",
        help="where Snakemake runs the jobs: local (default), slurm, or a profile's folder",
    )

    sub = commands.add_parser("step", description=step.__doc__)  # Without help, it is not listed.
    sub.set_defaults(command=step, measures=False)
    sub.add_argument("order", type=Path)
    sub.add_argument("output", type=Path)
