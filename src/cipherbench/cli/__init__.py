"""The `cipherbench` command."""

import gc
import os
import signal
import subprocess
import sys
from collections.abc import Sequence

from cipherbench import rebuild
from cipherbench.cli.arguments import make_parser
from cipherbench.errors import CipherbenchError


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    if argv is None:  # The process is ours: its collections can pass over what it has imported.
        gc.freeze()
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = make_parser().parse_args(words)
    try:
        if arguments.measures and not rebuild.is_current():
            rebuild.rebuild()
            again = [sys.executable, "-P", "-m", "cipherbench", *words]
            if argv is not None:  # The process is the caller's, and must get its answer.
                return subprocess.call(again)
            os.execv(sys.executable, again)
        return int(arguments.command(arguments))
    except CipherbenchError as error:
        print(f"cipherbench: {error}", file=sys.stderr)
        return error.exit_code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except OSError as error:
        print(f"cipherbench: {error}", file=sys.stderr)
        return CipherbenchError.exit_code
    except KeyboardInterrupt:
        print("cipherbench: interrupted; the finished cells are stored", file=sys.stderr)
        return 128 + signal.SIGINT
