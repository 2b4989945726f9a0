"""Builds a plug-in inside its image: `seal NAME FOLDER` leaves `program` and `backend.so` there."""

import shlex
import shutil
import sys
from pathlib import Path

from cipherbench.errors import CipherbenchError
from cipherbench.variants import find_variant, toolchain


def seal(name: str, target: Path) -> None:
    variant = find_variant(name)
    # What the host compiled was linked with the host's libraries.
    shutil.rmtree(variant.folder / toolchain.BUILD_FOLDER, ignore_errors=True)
    command = shlex.join(variant.built_command())
    target.mkdir()
    (target / "program").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    (target / "program").chmod(0o755)
    if variant.library:
        (target / "backend.so").symlink_to(variant.built_library())


if __name__ == "__main__":
    try:
        seal(sys.argv[1], Path(sys.argv[2]))
    except CipherbenchError as error:
        advice = "A Dockerfile in its folder can install what it needs; see docs/containers.md"
        sys.exit(f"cipherbench: {sys.argv[1]} {str(error).rstrip('. ')}. {advice}")
