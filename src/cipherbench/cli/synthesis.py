"""`cipherbench synthesise`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from cipherbench.cli import flags
from cipherbench.files import check_name
from cipherbench.gme import synthesis


def synthesise(arguments: Namespace) -> int:
    """Synthesise GME's units with Yosys, and print their areas and delays as JSON."""
    check_name(arguments.liberty)
    print(synthesis.synthesise(arguments.liberty, arguments.node).model_dump_json(indent=1))
    return 0


def register(commands: Any) -> None:
    sub = flags.command(commands, "synthesise", synthesise)
    sub.add_argument("liberty", type=Path, metavar="LIBERTY", help="a cell library's .lib file")
    sub.add_argument("--node", type=int, required=True, metavar="NM", help="its process, in nm")
