"""What make, CI and the images ask: `python -m cipherbench_toolchain QUESTION`.

facts           Print all that a choice depends on, so that make can tell when to build again.
download MAJOR  Download the pinned nvcc of this CUDA, and print its path.
built           Print the installed build's choice. Fail if it wanted CUDA code and has none.
"""

import json
import os
import shutil
import sys
import sysconfig
from pathlib import Path

from cipherbench_toolchain import compilers, downloads, targets
from cipherbench_toolchain.choice import Choice

_SETTINGS = ("CUDACXX", "CUDAHOSTCXX", "CUDAFLAGS", "NVCC_APPEND_FLAGS", "NVCC_PREPEND_FLAGS")


def _facts() -> None:
    tools = filter(None, [*compilers.installed_nvccs(), shutil.which(compilers.default_host())])
    print(targets.wanted(), [(tool, Path(tool).stat().st_mtime) for tool in tools])
    print([os.environ.get(name) for name in _SETTINGS])


def _built() -> None:
    facts = Path(sysconfig.get_path("platlib"), "cipherbench/lib/build.json")
    choice = Choice.from_json(json.dumps(json.loads(facts.read_bytes())["cuda"]))
    print(f"The build has {choice}." if choice.compiler is None else f"The build took {choice}.")
    sys.exit(bool(choice.archs and choice.compiler is None))


def main(*words: str) -> None:
    match words:
        case ["facts"]:
            _facts()
        case ["download", major]:
            print(downloads.nvcc(int(major), Path("requirements")))
        case ["built"]:
            _built()
        case _:
            sys.exit(__doc__)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except (compilers.UnusableError, targets.BadSettingError) as error:
        sys.exit(f"cipherbench: {error}")
