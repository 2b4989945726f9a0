"""The `cipherbench` command."""

import gc
import os
import signal
import subprocess
import sys
import traceback
import warnings
from collections.abc import Sequence
from contextlib import suppress

from cipherbench.cli.arguments import make_parser
from cipherbench.errors import CipherbenchError
from cipherbench.fhe.security import InsecureParameters
from cipherbench.host import rebuild
from cipherbench.measure.cleanup import Terminated, ending_on_signals


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    if argv is None:  # The process is ours: its collections can pass over what it has imported.
        gc.freeze()
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = make_parser().parse_args(words)
    try:
        with ending_on_signals(), warnings.catch_warnings():
            warnings.simplefilter("ignore", InsecureParameters)  # Records and tables are labelled.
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
    except (KeyboardInterrupt, Terminated) as stop:
        with suppress(OSError):  # After SIGHUP the terminal may be gone.
            print("cipherbench: interrupted; the finished cells are stored", file=sys.stderr)
        return 128 + (stop.signal if isinstance(stop, Terminated) else signal.SIGINT)
    except (Exception, SystemExit) as error:  # Python would exit with 1, which means a regression.
        print(f"cipherbench: {_unexpected(error)}", file=sys.stderr)
        return CipherbenchError.exit_code


def _unexpected(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    what = "".join(traceback.format_exception_only(error)).strip()
    return f"unexpected error in {place.filename}, line {place.lineno}: {what}"
