"""Keeps a checkout's build in step with its sources, so that a record names what it ran."""

import os
import subprocess
import sys
from pathlib import Path

from filelock import FileLock

from cipherbench import home
from cipherbench.errors import CannotMeasure
from cipherbench.host import sources
from cipherbench_toolchain.choice import KEPT_VARIABLE, REQUIRED_VARIABLE
from cipherbench_toolchain.targets import ARCHS_VARIABLE


def is_current() -> bool:
    checkout = home.checkout()
    return checkout is None or sources.checkout_digest(checkout) == home.build().sources


def require_current() -> None:
    """Raises CannotMeasure if the build is out of date, for a process that must not rebuild."""
    if not is_current():
        raise CannotMeasure("the sources have changed since the last build: run `make build`")


def rebuild() -> None:
    """Build again with the same settings. This process still has the old engine loaded."""
    build, cuda = home.build(), home.build().cuda
    print("The sources have changed since the last build: rebuilding.", file=sys.stderr)
    environment = os.environ | {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ.get("PATH", "")]),
        # A build that wanted CUDA code and got none tries again.
        KEPT_VARIABLE: cuda.to_json() if cuda.compiler or not cuda.archs else "",
        ARCHS_VARIABLE: ";".join(cuda.archs),
        REQUIRED_VARIABLE: "1" if cuda.compiler else "0",
        "CIPHERBENCH_EMULATOR": build.emulator,
    }
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    settings = [f"build-dir={build.folder}", f"cmake.build-type={build.type}"]
    install += ["--no-build-isolation", "--no-deps", *(f"--config-settings={s}" for s in settings)]
    with FileLock(f"{build.folder}.lock"):
        failed = subprocess.call([*install, "-e", build.checkout], env=environment, stdout=2)
    home.build.cache_clear()
    if failed or not is_current():
        raise CannotMeasure(f"the build failed; fix it, or run `make build` in {build.checkout}")
