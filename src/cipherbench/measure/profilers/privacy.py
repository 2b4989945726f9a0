"""Keeps environment variables, which may be secrets, out of the files that Nsight leaves."""

import os
import re
import subprocess
from contextlib import suppress
from functools import cache

_KEPT = re.compile(
    r"HOME|PATH|TMPDIR|USER|PYTHON(HOME|PATH)|CIPHERBENCH_\w+"
    r"|(CUDA|GOMP|LD|MALLOC|OMP|OPENBLAS)_\w+|NVIDIA_(DRIVER_CAPABILITIES|VISIBLE_DEVICES)"
)
_ALSO_KEPT = "CIPHERBENCH_PROFILE_VARIABLES"
_NEW_PROCESS_TABLE = ["unshare", "--pid", "--fork", "--kill-child", "--mount-proc"]


def without_variables() -> list[str]:
    """Start a command without the user's other variables, which a report would hold.

    It runs in the C locale, since Nsight Compute writes its numbers as the locale has them.
    """
    asked = os.environ.get(_ALSO_KEPT, "").replace(",", " ").split()
    private = (name for name in os.environ if not (_KEPT.fullmatch(name) or name in asked))
    return ["env", *(f"--unset={name}" for name in private), "LC_ALL=C"]


@cache
def without_other_processes() -> tuple[str, ...]:
    """Start a command that sees no other process. It is empty if this host does not allow that.

    Nsight Systems copies the environment of every process that it can see into its report.
    """
    for start in (_NEW_PROCESS_TABLE, [*_NEW_PROCESS_TABLE, "--map-current-user"]):
        with suppress(OSError):
            if subprocess.run([*start, "true"], capture_output=True).returncode == 0:
                return tuple(start)
    return ()
