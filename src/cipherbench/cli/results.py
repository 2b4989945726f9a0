"""`report` and `results`."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from cipherbench import exhibits, report
from cipherbench.cli import flags
from cipherbench.errors import BadInput, CannotMeasure
from cipherbench.files import printable
from cipherbench.store import Store, existing_store, platform_names
from cipherbench.workflow import promotion, transfer


class _PassedOver:
    """Names each file that is left out, and counts them."""

    count = 0

    def __call__(self, error: BadInput) -> None:
        self.count += 1
        print(f"cipherbench: passed over {printable(error)}", file=sys.stderr)


def _draw(store: Store) -> None:
    report.draw(store)
    print(report.announcement(store), flush=True)


def _draw_beside(arguments: Namespace) -> int:
    if arguments.targets:
        raise BadInput("--beside: draws whole platforms, so it takes no system or exhibit")
    first, second = (
        existing_store(arguments.out, name) for name in (arguments.platform, arguments.beside)
    )
    if first == second:
        raise BadInput(
            f"--beside {second.name}: must differ from --platform, which it stands beside"
        )
    path = report.draw_beside(first, second)
    print(f"{first.name} beside {second.name}: {printable(path.resolve())}")
    return 0


def draw(arguments: Namespace) -> int:
    """Draw tables, figures and the report from stored records only."""
    if arguments.beside is not None:
        return _draw_beside(arguments)
    names = [arguments.platform] if arguments.platform else platform_names(arguments.out)
    stores = [existing_store(arguments.out, name) for name in names]
    if not arguments.targets:
        for store in stores:
            _draw(store)
        return 0
    chosen = exhibits.select(arguments.targets)
    paths = [path for store in stores for path in report.draw_some(store, chosen)]
    if not paths:
        raise CannotMeasure(
            f"{' '.join(arguments.targets)}: is not measured; run `cipherbench reproduce`"
        )
    print(*map(printable, paths), sep="\n")
    return 0


def export(arguments: Namespace) -> int:
    """Pack a platform's records into a zip file, or add them to an archive of records."""
    store = existing_store(arguments.out, arguments.platform)
    records, files = transfer.export_records(
        store, arguments.file, _PassedOver(), with_profiles=arguments.profiles
    )
    extra = f" and {files} files of profiles" if arguments.profiles else ""
    print(f"Wrote {records} records{extra} to {printable(arguments.file)}")
    return 0


def import_(arguments: Namespace) -> int:
    """Merge records from another host."""
    passed_over = _PassedOver()
    added = transfer.import_records(arguments.out, arguments.paths, arguments.platform, passed_over)
    for name, count in added.items():
        print(f"{name}: {count} new records")
    return BadInput.exit_code if passed_over.count else 0


def promote(arguments: Namespace) -> int:
    """Make an H100 platform's records the committed reference, and redraw it."""
    source = existing_store(arguments.out, arguments.platform)
    reference, count = promotion.promote(source, _PassedOver())
    print(f"Promoted {count} records to {printable(reference.records_folder)}")
    _draw(reference)
    return 0


def register(commands: Any) -> None:
    sub = flags.command(commands, "report", draw)
    about = "draw only these, and leave the report as it is (default: all)"
    sub.add_argument("targets", nargs="*", metavar="SYSTEM_OR_EXHIBIT", help=about)
    flags.platform(sub, "all that have records")
    about = "also write a page with this platform beside --platform, or beside this machine"
    sub.add_argument("--beside", metavar="NAME", help=about)

    group = commands.add_parser("results", help="Move records between hosts.")
    actions = group.add_subparsers(required=True, metavar="ACTION")
    sub = flags.command(actions, "export", export)
    sub.add_argument("file", type=Path, metavar="ZIP")
    sub.add_argument("--profiles", action="store_true", help="include Nsight's files")
    flags.platform(sub)
    sub = flags.command(actions, "import", import_)
    sub.add_argument("paths", type=Path, nargs="+", metavar="ZIP_OR_FOLDER")
    flags.platform(sub, "named after the host that measured them")
    sub = flags.command(actions, "promote", promote)
    sub.add_argument("platform", nargs="?", metavar="PLATFORM", help="default: this machine")
