"""Layers of integer weights, for networks in which every value is a ciphertext of its own."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cipherbench.arguments import instance, integers_within
from cipherbench.errors import BadInput
from cipherbench.fhe.data_operations import D
from cipherbench.fhe.evaluator import Ciphertext, State
from cipherbench.fhe.levelled import LevelledEvaluator
from cipherbench.fhe.modular import Integers, centred, multiply_mod

PADDING = -1
MAX_WEIGHT = 2**31


@dataclass(frozen=True, eq=False)
class Filters:
    """The windows take the groups of filters in turn, and results are indexed [window][filter].

    A dense layer is one window, and pooling is one filter of ones. Raises BadInput.
    """

    windows: Integers
    """Indexed [window][tap]: a ciphertext of the batch, or -1 for a zero."""
    weights: Integers
    """Indexed [group][filter][tap]."""
    biases: Integers | None = None
    """Indexed [group][filter]."""

    def __post_init__(self) -> None:
        given = {"windows": (self.windows, 2), "weights": (self.weights, 3)}
        given |= {} if self.biases is None else {"biases": (self.biases, 2)}
        for name, (x, axes) in given.items():
            is_integral = isinstance(x, np.ndarray) and x.dtype.kind in "iu"
            if not is_integral or x.ndim != axes or not x.size:
                raise BadInput(f"{name}: must be an array of signed integers with {axes} axes")
            # It keeps copies, so that a later change cannot escape these checks or the noise bound.
            own = integers_within(name, x, -(2**63), 2**63 - 1)
            own.flags.writeable = False
            object.__setattr__(self, name, own)
        if self.windows.shape[1] != self.weights.shape[2]:
            taps = f"windows of {self.windows.shape[1]} and filters of {self.weights.shape[2]} taps"
            raise BadInput(f"{taps}: they must match")
        if self.biases is not None and self.biases.shape != self.weights.shape[:2]:
            raise BadInput(f"biases of shape {self.biases.shape}: give one for each filter")
        if self.weights.min() < -MAX_WEIGHT or self.weights.max() > MAX_WEIGHT:
            raise BadInput("weights: must be within 2^31 of zero")

    @property
    def results(self) -> int:
        return len(self.windows) * int(self.weights.shape[1])

    @cached_property
    def gain(self) -> int:
        """The most that a result can be, over the largest of its terms."""
        return int(np.abs(self.weights).sum(axis=2).max())

    def apply(self, values: Integers, modulus: int) -> Integers:
        """In the clear, on residues indexed [ciphertext] and then in any way."""
        groups, each, taps = self.weights.shape
        weights = (self.weights % modulus).reshape(groups, each, taps, *[1] * (values.ndim - 1))
        padded = np.concatenate([values, np.zeros_like(values[:1])])
        own = np.arange(len(self.windows)) % groups
        sums = np.zeros((len(own), each, *values.shape[1:]), np.int64)
        for tap in range(taps):
            terms = multiply_mod(padded[self.windows[:, tap], None], weights[own, :, tap], modulus)
            sums = (sums + terms) % modulus
        if self.biases is not None:  # An integer is the first coefficient of an extension slot.
            constants = sums[..., 0] if values.ndim == 3 else sums
            constants[:] = (constants + self.biases[own, :, None] % modulus) % modulus
        return sums.reshape(-1, *values.shape[1:])


class FilteringEvaluator(LevelledEvaluator[D]):
    """Adds a whole layer as one call, for BGV and BFV."""

    def convolve(self, x: Ciphertext, filters: Filters) -> Ciphertext:
        """Raises BadInput or NoiseExhausted."""
        self.check(x)
        instance("filters", filters, Filters)
        if self.parameters.scheme == "ckks":
            raise BadInput("filters have integer weights, and take BGV or BFV")
        if filters.windows.min() < PADDING or filters.windows.max() >= x.batch:
            raise BadInput(f"windows: must be from -1 to {x.batch - 1}, as the batch is {x.batch}")
        noise = x.state.noise * filters.gain + self.parameters.plain_modulus // 2
        state = self._fit(x.state._replace(noise=noise))
        data = self._convolve(x.data, filters, state)
        return Ciphertext(data, filters.results, state, self.owner)

    @abstractmethod
    def _convolve(self, x: D, filters: Filters, result: State) -> D: ...


def shifts(
    filters: Filters, factor: int, modulus: int, units: dict[int, int]
) -> NDArray[np.uint64]:
    """Each bias times `factor`, centred, and then modulo each prime times that prime's unit."""
    biases = np.zeros(filters.weights.shape[:2]) if filters.biases is None else filters.biases
    scaled = centred(multiply_mod(biases.astype(np.int64) % modulus, factor, modulus), modulus)
    limbs = [multiply_mod(scaled % q, unit, q) for q, unit in units.items()]
    return np.stack(limbs, axis=2).astype(np.uint64)
