"""The libraries of cuhelib's steps that are under test: on the emulator, and on a card."""

import pytest

from cipherbench import home
from cipherbench.variants import find_variant

EMULATED = home.LIBRARIES / "libcuhelib_emulated.so"
_NO_CARD = find_variant("boostcom").obstacle()
LIBRARIES = [
    pytest.param(
        str(EMULATED),
        id="emulated",
        marks=pytest.mark.skipif(
            not EMULATED.exists(), reason="needs the CUDA emulator, which `make test` builds"
        ),
    ),
    pytest.param(
        str(home.LIBRARIES / "libcuhelib.so"),
        id="gpu",
        marks=[pytest.mark.gpu, pytest.mark.skipif(bool(_NO_CARD), reason=f"cuhelib {_NO_CARD}")],
    ),
]


def options(**changed):
    return find_variant("cuhelib").with_defaults(changed)
