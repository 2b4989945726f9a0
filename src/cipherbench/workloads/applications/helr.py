"""`helr`: trains logistic regression to tell MNIST's 3 from its 8, at 14 x 14 pixels."""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.polynomial.chebyshev import chebfit, chebval
from numpy.typing import NDArray
from pydantic import Field

from cipherbench.circuits.ckks import logistic
from cipherbench.circuits.ckks.logistic import BLOCKS, FEATURES, MARGIN_BOUND, WEIGHT_BOUND, WIDTH
from cipherbench.circuits.ckks.refresh_plan import RefreshPlan
from cipherbench.circuits.ckks.relu import Reals
from cipherbench.errors import BadInput, WrongResult
from cipherbench.fhe.evaluator import Evaluator
from cipherbench.parameters import Parameters
from cipherbench.workloads.applications import mnist
from cipherbench.workloads.applications.base import Result
from cipherbench.workloads.applications.deep import (
    DeepApplication,
    DeepSettings,
    planned,
    refresh_facts,
)
from cipherbench.workloads.base import Domain, Inputs, Settings, Task
from cipherbench.workloads.operands import read_operands

DIGITS = (3, 8)
MINI_BATCHES = 4
"""They take turns. Each is drawn from the training images, with repeats."""
_RATE = 0.5
_TOLERANCES, _POINTS = (2.0**-8, WEIGHT_BOUND / 4), 1
_HELD_OUT = 5
"""One image in so many."""


class HelrSettings(DeepSettings):
    iterations: Annotated[int, Field(ge=1, le=64)] = 32


def _samples(grey: NDArray[Any], signs: NDArray[Any]) -> Reals:
    """A constant 1 and the means of 2 x 2 pixels in [0, 1], times the label."""
    half = mnist.SIDE // 2
    pixels = grey.reshape(-1, half, 2, half, 2).mean(axis=(2, 4)).reshape(-1, half**2) / 255
    features = np.pad(np.c_[np.ones(len(pixels)), pixels], ((0, 0), (0, FEATURES - half**2 - 1)))
    return np.asarray(features * signs[:, None])


@lru_cache(2)
def _public(path: Path | None, modified: int) -> Reals:
    grey, labels = mnist.read(path)
    chosen = np.isin(labels, DIGITS)
    return _samples(grey[chosen], np.where(labels[chosen] == DIGITS[0], 1, -1))


def _loss_slope() -> Reals:
    """The cubic that is nearest to the sigmoid of minus the margin, by least squares."""
    u = np.linspace(-1, 1, 1001)
    return np.round(chebfit(u, 1 / (1 + np.exp(MARGIN_BOUND * u)), 3), 8) + 0.0


def _momenta(iterations: int) -> Iterator[float]:
    t = 1.0
    for _ in range(iterations):
        before, t = t, (1 + math.sqrt(1 + 4 * t**2)) / 2
        yield (before - 1) / t


def _trained(task: Task, iterations: int) -> Reals:
    """In the clear, indexed [model][feature]. Raises BadInput if it leaves the circuit's bounds."""
    samples = task.inputs["training"][task.inputs["drawn"]]
    weights = ahead = np.zeros((samples.shape[1], FEATURES))
    for i, momentum in enumerate(_momenta(iterations)):
        z = samples[i % MINI_BATCHES]
        margins = np.einsum("msf,mf->ms", z, ahead)
        slopes = chebval(margins / MARGIN_BOUND, task.inputs["loss_slope"])
        before, weights = weights, ahead + _RATE * np.einsum("ms,msf->mf", slopes, z) / z.shape[1]
        ahead = weights + momentum * (weights - before)
        reach = abs(ahead) + abs(ahead - weights)
        if abs(margins).max() > MARGIN_BOUND or reach.max() > WEIGHT_BOUND:
            raise BadInput(
                f"iterations = {iterations}: in iteration {i + 1} a margin passes {MARGIN_BOUND} or"
                f" a look-ahead weight plus its lead passes {WEIGHT_BOUND}, where the"
                " polynomials end"
            )
    return weights


class Helr(DeepApplication[HelrSettings]):
    name = "helr"
    summary = "Trains logistic regression on encrypted MNIST images, with bootstrapping."
    settings_model = HelrSettings
    item = "iteration"
    traceable = False
    input_replaces_data = True
    keys = 45

    def domain(self, parameters: Parameters) -> Domain:
        return Domain(mnist.PIXELS + 1, int, 0, 255)

    def data_files(self, settings: HelrSettings) -> tuple[str, ...]:
        return (mnist.FILE,)

    def items(self, settings: Settings) -> int:
        assert isinstance(settings, HelrSettings)
        return settings.batch * settings.iterations

    def check(self, parameters: Parameters, settings: HelrSettings) -> None:
        RefreshPlan(parameters)

    def live_ciphertexts(self, task: Task) -> int:
        return (MINI_BATCHES * BLOCKS // 2 + 24) * task.settings.batch

    def plain_limbs(self, task: Task) -> int:
        return (32 + self.settings_of(task).iterations) * len(task.parameters.primes)

    def tolerance(self, task: Task) -> float:
        """Of a weight. Momentum carries each error on. Whatever it is, the accuracy must hold."""
        error = WEIGHT_BOUND * RefreshPlan(task.parameters).error()
        return float(np.clip(self.settings_of(task).iterations * error, *_TOLERANCES))

    def least_tolerance(self, task: Task) -> float:
        planned(task.parameters, logistic.LEVELS)
        return 0

    def from_file(
        self, path: Path, parameters: Parameters, settings: HelrSettings
    ) -> tuple[Inputs, int]:
        columns, rows = read_operands(path, self.operands, domain := self.domain(parameters))
        images = columns["a"]
        if rows % domain.width or len(images) < _HELD_OUT or images[:, 0].max() > 1:
            raise BadInput(
                f"{path}: give {_HELD_OUT} or more images, each a class of 0 or 1 and then"
                f" {mnist.PIXELS} pixels; it has {rows} rows"
            )
        return {"samples": _samples(images[:, 1:], 2 * images[:, 0] - 1)}, rows

    def completed(self, inputs: Inputs | None, task: Task, data: Path | None) -> Inputs:
        settings = self.settings_of(task)
        samples = (
            inputs["samples"] if inputs else _public(data, data.stat().st_mtime_ns if data else 0)
        )
        order = np.random.default_rng(0).permutation(len(samples))
        held_out, training = np.split(samples[order], [len(samples) // _HELD_OUT])
        shape = (MINI_BATCHES, settings.batch, task.parameters.slots // WIDTH)
        drawn = np.random.default_rng(settings.seed).integers(0, len(training), shape)
        found = {
            "training": training,
            "held_out": held_out,
            "drawn": drawn,
            "loss_slope": _loss_slope(),
        }
        _trained(Task(task.parameters, settings, found), settings.iterations)
        return found

    def build(self, evaluator: Evaluator, task: Task) -> Callable[[], Result]:
        settings, inputs = self.settings_of(task), task.inputs
        trainer = logistic.Trainer(
            evaluator, inputs["loss_slope"].tolist(), settings.key_bytes, hoist=settings.hoist
        )
        drawn = inputs["drawn"][: settings.iterations]
        batches = [trainer.encrypt(inputs["training"][rows]) for rows in drawn]
        start, deep, last = trainer.start(settings.batch), trainer.deep, settings.iterations - 1

        def train() -> Result:
            state, deep.bootstraps = start, 0
            for i, momentum in enumerate(_momenta(last)):
                state = trainer.step(state, batches[i % MINI_BATCHES], _RATE, momentum)
            weights = trainer.last_step(state, batches[last % MINI_BATCHES], _RATE)
            facts = refresh_facts(deep.plan, deep.slots, deep.bootstraps / settings.iterations)
            return Result(evaluator, weights, np.real, facts)

        return train

    def expected(self, task: Task) -> NDArray[Any]:
        weights = _trained(task, self.settings_of(task).iterations)
        return np.tile(weights, task.parameters.slots // FEATURES)

    def output(self, values: NDArray[Any], rows: int) -> list[Any]:
        return list(values[:, : (mnist.SIDE // 2) ** 2 + 1].tolist())

    def evidence(self, task: Task, values: NDArray[Any], data: Path | None) -> dict[str, Any]:
        held_out = task.inputs["held_out"]
        ours, clear = (held_out @ w[:, :FEATURES].T > 0 for w in (values, self.expected(task)))
        if (apart := 100 * abs(ours.mean(axis=0) - clear.mean(axis=0)).max()) > _POINTS + 1e-9:
            raise WrongResult(f"the accuracy is {apart:.1f} points from that of the clear training")
        return {
            "accuracy": {"right": int(ours.sum()), "images": ours.size},
            "clear": {"right": int(clear.sum()), "agreeing": int((ours == clear).sum())},
        }
