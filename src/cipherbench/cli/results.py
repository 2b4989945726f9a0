"""`report` and `results`."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from cipherbench.cli import flags
from cipherbench.errors import BadInput
from cipherbench.files import printable
from cipherbench.report import draw_and_say
from cipherbench.store import Store, platform_names, this_platform
from cipherbench.workflow import transfer


class _PassedOver:
    """Names each file that is left out, and counts them."""

    count = 0

    def __call__(self, error: BadInput) -> None:
        self.count += 1
        print(f"cipherbench: passed over {printable(error)}", file=sys.stderr)


def _existing(arguments: Namespace, name: str | None) -> Store:
    store = Store(arguments.out, name or this_platform().name)
    if not store.paths():
        known = ", ".join(platform_names(arguments.out))
        raise BadInput(f"platform = {store.name}: has no records; these have: {known}")
    return store


def report(arguments: Namespace) -> int:
    """Draw tables, figures and the report from stored records only."""
    for name in [arguments.platform] if arguments.platform else platform_names(arguments.out):
        draw_and_say(_existing(arguments, name))
    return 0


def export(arguments: Namespace) -> int:
    """Pack a platform's records into a zip file, or add them to an archive of records."""
    store = _existing(arguments, arguments.platform)
    count = transfer.export_records(store, arguments.file, _PassedOver())
    print(f"Wrote {count} records to {printable(arguments.file)}")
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
    reference, count = transfer.promote(_existing(arguments, arguments.platform), _PassedOver())
    print(f"Promoted {count} records to {printable(reference.records_folder)}")
    draw_and_say(reference)
    return 0


def register(commands: Any) -> None:
    flags.platform(flags.command(commands, "report", report), "all that have records")

    group = commands.add_parser("results", help="Move records between hosts.")
    actions = group.add_subparsers(required=True, metavar="ACTION")
    sub = flags.command(actions, "export", export)
    sub.add_argument("file", type=Path, metavar="ZIP")
    flags.platform(sub)
    sub = flags.command(actions, "import", import_)
    sub.add_argument("paths", type=Path, nargs="+", metavar="ZIP_OR_FOLDER")
    flags.platform(sub, "named after the host that measured them")
    sub = flags.command(actions, "promote", promote)
    sub.add_argument("platform", nargs="?", metavar="PLATFORM", help="default: this machine")
