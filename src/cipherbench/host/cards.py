"""Why this build's CUDA code cannot run on the visible card, as far as that is known untried."""

from cipherbench import home
from cipherbench.errors import CannotMeasure, CardUnusable
from cipherbench.host import machine
from cipherbench_toolchain import targets

REFUSAL = "no usable NVIDIA GPU: "
"""Starts the engine's message when CUDA refuses the card, whatever the cell."""
_BUILD_AGAIN = "build cipherbench again on this machine"


def require_card() -> None:
    """Raises CannotMeasure without a card, and CardUnusable if its driver does not answer."""
    if fault := machine.gpu_fault():
        raise CardUnusable(f"cannot use the GPU: NVIDIA's driver answers, {fault}")
    if machine.gpu() is None:
        raise CannotMeasure("needs an NVIDIA GPU and its driver")


def require_supported() -> None:
    """The same, and raises CannotMeasure for a card that is too old for the engine's kernels."""
    require_card()
    if (gpu := machine.gpu()) and targets.arch_number(gpu.capability) < targets.OLDEST_ARCH:
        raise CannotMeasure(
            f"needs compute capability 8.0 or more, and the card has {gpu.capability}"
        )


def _mismatch(gpu: machine.Gpu) -> str:
    choice = home.build().cuda
    if choice.compiler is None:
        return f"the build has {choice}" + ("" if choice.archs else f"; {_BUILD_AGAIN}")
    if obstacle := targets.driver_obstacle(choice.compiler.major, targets.branch(gpu.driver)):
        return f"{obstacle}; {_BUILD_AGAIN}, or update the driver"
    if targets.arch_number(gpu.capability) < min(map(targets.arch_number, choice.archs)):
        built = ", ".join(f"sm_{arch}" for arch in choice.archs)
        return f"the build is for {built}, and the card has {gpu.capability}; {_BUILD_AGAIN}"
    return ""


def require_fitting_build() -> None:
    """The same, and raises CardUnusable if this build's CUDA code does not suit the card."""
    require_supported()
    if (gpu := machine.gpu()) and (mismatch := _mismatch(gpu)):
        raise CardUnusable(f"cannot use the GPU: {mismatch}")
