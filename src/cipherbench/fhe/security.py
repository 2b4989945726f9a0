"""The warning about a parameter set that is too weak to protect data."""

import warnings

from cipherbench.parameters import Parameters

_warned: set[str] = set()
"""The digests of the sets that this process has warned of."""


class InsecureParameters(UserWarning):
    """A parameter set has under 128 bits of security."""


def warn_if_insecure(parameters: Parameters) -> None:
    """Warns once for each set, at the line that called this function's caller."""
    label = parameters.security
    if label.startswith("insecure") and parameters.digest not in _warned:
        message = f"the parameter set {parameters.name} is {label}: do not use it on private data"
        warnings.warn(message, InsecureParameters, stacklevel=3)
        _warned.add(parameters.digest)
