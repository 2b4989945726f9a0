"""Looks round inside a container, and prints what it finds as JSON: `inspector.py [NCU_FLAG...]`.

With flags for Nsight Compute, it also looks at the GPU. It runs alone in any image, and imports
nothing of ours.
"""

import ctypes
import json
import shutil
import subprocess
import sys
from importlib.metadata import distributions


def _printed(*command: str) -> str:
    if not shutil.which(command[0]):
        return ""
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    return done.stdout + done.stderr


def _packages() -> dict[str, dict[str, str]]:
    listing = _printed("dpkg-query", "--show", "--showformat=${Status}\t${Package}\t${Version}\n")
    rows = (line.split("\t") for line in listing.splitlines())
    found = {
        "python": {d.metadata["Name"].lower(): d.version for d in distributions()},
        "debian": {row[1]: row[2] for row in rows if row[0].endswith(" installed")},
    }
    return {kind: dict(sorted(versions.items())) for kind, versions in found.items()}


def _gpu_fault() -> str:
    try:
        status = ctypes.CDLL("libcuda.so.1").cuInit(0)
    except OSError:
        return "the driver's libcuda.so.1 is not in it"
    return f"CUDA starts with error {status} in it" if status else ""


def main(*ncu_flags: str) -> None:
    found: dict[str, object] = {"packages": _packages()}
    if ncu_flags:
        found |= {"gpu_fault": _gpu_fault(), "metrics": _printed("ncu", *ncu_flags)}
    print(json.dumps(found))


if __name__ == "__main__":
    main(*sys.argv[1:])
