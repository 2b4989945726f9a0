"""Logistic regression by Nesterov's accelerated gradient, on encrypted samples.

It follows Han, Hong, Cheon and Park, "Logistic Regression on Homomorphic Encrypted Data at Scale".
A sample is its features times its label of 1 or -1. A mini-batch is BLOCKS ciphertexts with WIDTH
slots for each sample, laid out by diagonals, so that the weights are one short, repeated vector.
"""

from collections.abc import Sequence

import numpy as np

from cipherbench.circuits.ckks import chebyshev
from cipherbench.circuits.ckks.deep import Deep
from cipherbench.circuits.ckks.refresh_plan import RefreshPlan
from cipherbench.circuits.ckks.relu import Reals
from cipherbench.circuits.ckks.rotations import KEY_BYTES, Fold, doubling
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Plaintext

BLOCKS, WIDTH = 8, 32
FEATURES = BLOCKS * WIDTH
LEVELS = 6
"""Of an iteration: the margins, a mask, two for the cubic, the gradient, and the update."""
WEIGHT_BOUND, MARGIN_BOUND = 4, 16
"""The first is on the size of a look-ahead weight plus that of its lead over the weight."""


class Trainer:
    """Trains a batch of models. One ciphertext holds both of a model's vectors.

    They are the look-ahead weights, and their lead over the weights. The state is half their sum
    followed by half their difference, so that one bootstrapping refreshes both. A rotation
    separates them without a mask, but leaves every second copy of the lead negated.

    `loss_slope` has the Chebyshev coefficients of a cubic in the margin over MARGIN_BOUND.
    """

    def __init__(
        self,
        evaluator: Evaluator,
        loss_slope: Sequence[float],
        key_bytes: float = KEY_BYTES,
        *,
        hoist: bool = True,
    ) -> None:
        slots = evaluator.parameters.slots
        levels = max(RefreshPlan(evaluator.parameters).levels // LEVELS, 1) * LEVELS
        self.deep = Deep(
            evaluator,
            slots=2 * FEATURES,
            real=True,
            bound=WEIGHT_BOUND / 2,
            levels=levels,
            key_bytes=key_bytes,
            hoist=hoist,
        )
        self._loss_slope, self._samples = loss_slope, slots // WIDTH
        rotations, self._steps = self.deep.rotations, range(0, FEATURES, WIDTH)
        rotations.declare(self._steps)
        rotations.declare(-step for step in self._steps)
        self._gather = Fold(rotations, doubling(1, WIDTH))
        self._scatter = Fold(rotations, (-step for step in doubling(1, WIDTH)))
        self._over_samples = Fold(rotations, doubling(FEATURES, slots))
        self._updates: dict[tuple[float, float], list[Plaintext]] = {}
        self._mask = evaluator.encode((np.arange(slots) % WIDTH == 0) / MARGIN_BOUND)

    def start(self, models: int) -> Ciphertext:
        return self.deep.encrypt(np.zeros((models, 2 * FEATURES)))

    def encrypt(self, samples: Reals) -> Ciphertext:
        """A mini-batch for each model, indexed [model][sample][feature]."""
        blocks = samples.reshape(len(samples), self._samples, BLOCKS, WIDTH)
        sample = np.arange(self._samples)
        rows = [blocks[:, sample, (sample + j) % BLOCKS] for j in range(BLOCKS)]
        slots = np.reshape(rows, (-1, self._samples * WIDTH))
        return self.deep.evaluator.encrypt(slots, self.deep.level)

    def step(
        self, state: Ciphertext, samples: Ciphertext, rate: float, momentum: float
    ) -> Ciphertext:
        """Give the next state. It bootstraps first if it must, as only the state is narrow."""
        e = self.deep.evaluator
        ahead, lead = self._vectors(state)
        xs = e.align([ahead, self._gradient(ahead, samples), lead])
        (state,) = e.dot_plain(xs, self._update(rate / self._samples, momentum))
        return e.assume(e.rescale(state), WEIGHT_BOUND / 2)

    def last_step(self, state: Ciphertext, samples: Ciphertext, rate: float) -> Ciphertext:
        """Give the weights after one more step."""
        e = self.deep.evaluator
        ahead, _ = self._vectors(state)
        xs = [ahead, self._gradient(ahead, samples)]
        weights = e.linear_combination(xs, (1, rate / self._samples))
        return e.assume(e.rescale(weights), WEIGHT_BOUND)

    def _vectors(self, state: Ciphertext) -> tuple[Ciphertext, Ciphertext]:
        e, state = self.deep.evaluator, self.deep.reserve(state, LEVELS)
        turned = self.deep.rotations.rotate(state, FEATURES)
        return e.add(state, turned), e.subtract(state, turned)

    def _gradient(self, ahead: Ciphertext, samples: Ciphertext) -> Ciphertext:
        """Give the direction of descent, summed over the samples.

        The samples keep their scale as they drop levels, and the cubic makes up for it.
        """
        e, rotations = self.deep.evaluator, self.deep.rotations
        samples = self._dropped(samples, ahead.level)
        pairs = zip(rotations.each(ahead, self._steps), e.split(samples, BLOCKS), strict=True)
        margins = self._gather(e.multiply_add(list(pairs)))
        margins = e.rescale(self._scatter(e.multiply_plain(margins, self._mask)))
        samples = self._dropped(samples, margins.level - chebyshev.depth(self._loss_slope))
        scale = e.product_scale(samples.level - 1) / samples.state.scale
        slopes = e.assume(chebyshev.evaluate(e, margins, self._loss_slope, scale), 2)
        terms = e.multiply_add([(e.stack([slopes] * BLOCKS), samples)])
        total = rotations.summed(e.split(terms, BLOCKS), [-step for step in self._steps])
        return self._over_samples(total)

    def _dropped(self, x: Ciphertext, level: int) -> Ciphertext:
        while x.level > level:
            x = self.deep.evaluator.drop(x)
        return x

    def _update(self, pace: float, momentum: float) -> list[Plaintext]:
        """Give the factors of the look-ahead, the gradient and the lead in the next state.

        The next lead is momentum (lead + pace gradient), and the next look-ahead is that plus the
        look-ahead and pace gradient. So the lead is twice in the sum, and not in the difference.
        """
        if (pace, momentum) not in self._updates:
            lead = np.repeat([momentum, 0], FEATURES)
            factors = np.full(2 * FEATURES, 0.5), pace * (0.5 + lead), lead
            self._updates[pace, momentum] = list(map(self.deep.encode, factors))
        return self._updates[pace, momentum]
