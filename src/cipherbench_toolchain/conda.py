"""Installs packages from conda-forge: `conda.py PREFIX [--no-deps] SPEC...`.

It is a script, run by a Python that has py-rattler.
"""

import asyncio
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import rattler


async def install(prefix: str, *words: str) -> None:
    specs = [rattler.MatchSpec(word) for word in words if word != "--no-deps"]
    with TemporaryDirectory(dir=Path(prefix).parent, prefix="partial-") as cache:
        index, host = rattler.Gateway(cache_dir=Path(cache)), rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, index, virtual_packages=host)
        if "--no-deps" in words:
            records = [record for record in records if any(spec.matches(record) for spec in specs)]
        await rattler.install(records, prefix, cache_dir=Path(cache), show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(*sys.argv[1:]))
