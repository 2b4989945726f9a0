"""Where this installation keeps its libraries and data, and what it was built from."""

from functools import cache
from pathlib import Path

from pydantic import BaseModel

from cipherbench import _engine
from cipherbench_toolchain.choice import Choice

LIBRARIES = Path(_engine.__file__).parent / "lib"


class Build(BaseModel):
    """The facts that the build embedded."""

    type: str
    compiler: str
    flags: str
    cuda_flags: str
    cuda_archs: str
    cuda: Choice
    emulator: str
    checkout: str
    folder: str
    commit: str
    sources: str
    """The digest of the checkout that it was built from."""
    digests: dict[str, str]
    """Of each native library's sources."""

    def flags_for(self, device: str) -> str:
        """Return the compilers' flags for a variant on this device, as its records give them."""
        for_nvcc = " ".join(self.cuda_flags.split()) if device == "gpu" else ""
        return f"{self.flags}; nvcc {for_nvcc}" if for_nvcc else self.flags


@cache
def build() -> Build:
    return Build.model_validate_json((LIBRARIES / "build.json").read_bytes())


def checkout() -> Path | None:
    """The source tree, if this is an editable install."""
    return Path(build().checkout) if build().checkout else None


def data() -> Path:
    """The folder that holds `params`, `impls` and the reference `results`."""
    return checkout() or LIBRARIES.parent / "share"
