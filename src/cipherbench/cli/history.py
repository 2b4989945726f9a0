"""`history`."""

import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

from cipherbench.cli import flags
from cipherbench.cli.measuring import say
from cipherbench.errors import BadInput
from cipherbench.exhibits import style
from cipherbench.files import printable, write_atomically
from cipherbench.gate import history_drawing, kept
from cipherbench.gate.history import History, by_platform
from cipherbench.gate.history_drawing import PANELS

_FOLDER = "history"


def _draw(found: History, stem: Path) -> None:
    say(history_drawing.summary(found).text())
    write_atomically(Path(f"{stem}.csv"), history_drawing.values(found).csv())
    say(f"Table: {printable(stem)}.csv")
    for page, start in enumerate(range(0, len(found.tracks), PANELS), 1):
        name = f"{stem}-{page}" if page > 1 else stem
        with style.house_style():
            figure = history_drawing.figure(found, found.tracks[start : start + PANELS])
            for suffix, content in style.render(figure).items():
                write_atomically(Path(f"{name}.{suffix}"), content)
        say(f"Plot: {printable(name)}.svg")


def history(arguments: Namespace) -> int:
    """Plot the times and speedups that the gate has kept over commits, and mark their steps."""
    runs, faults = kept.read_runs(arguments.out / arguments.folder)
    histories = by_platform(runs)
    for name, found in histories.items():
        say(f"Platform {name}")
        _draw(found, arguments.out / _FOLDER / name)
    if not (histories or faults):
        faults.append(f"{arguments.folder}: none of its runs timed a cell")
    for fault in faults:
        print(f"cipherbench: {fault}", file=sys.stderr)
    return BadInput.exit_code if faults else 0


def register(commands: Any) -> None:
    sub = flags.command(commands, "history", history)
    about = "the folder of `gate --keep` (default: %(default)s)"
    sub.add_argument("folder", nargs="?", type=Path, default=kept.FOLDER, metavar="DIR", help=about)
