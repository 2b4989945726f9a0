"""`cnn`: a network in the style of CryptoDL, whose ReLUs may compare only their leading digits."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, PlainSerializer, model_validator

from cipherbench.circuits.layers import Convolution, Dense
from cipherbench.circuits.precision import BOUND, DIGITS, ReducedRelu, fewest_digits, is_positive
from cipherbench.circuits.slots import SlotManager
from cipherbench.errors import BadInput
from cipherbench.fhe.counting import CountingEvaluator
from cipherbench.fhe.evaluator import Ciphertext, Evaluator
from cipherbench.parameters import Parameters
from cipherbench.workloads.applications import cnn_network
from cipherbench.workloads.applications.base import ApplicationSettings, Result, joined
from cipherbench.workloads.applications.cnn_network import (
    FEATURES,
    HIDDEN,
    PLACES,
    POOLED,
    TAPS,
    Network,
    windows,
)
from cipherbench.workloads.applications.mnist import Classifier, Images
from cipherbench.workloads.base import Inputs, Task

Percent = Annotated[float, Field(gt=0, le=100), PlainSerializer(lambda x: f"{x:g}")]
"""A cell's options hold it as text."""
_WORKING_CIPHERTEXTS = 20 * DIGITS


class CnnSettings(ApplicationSettings):
    images: Annotated[int, Field(ge=1, le=100)] = 1
    compared_digits: Annotated[int, Field(ge=1, le=DIGITS)] = DIGITS
    least_accuracy: Percent | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.least_accuracy and self.compared_digits != DIGITS:
            raise ValueError("least_accuracy chooses compared_digits: give one of them")
        return self


def _network(inputs: Inputs) -> Network:
    return Network(*(inputs[name] for name in Network._fields))


def _searched(network: Network, held_out: Images, least: float) -> int:
    def accuracy(kept: int) -> float:
        right = held_out.right(network.sums(held_out.pixels, kept).scores)
        return 100 * right / len(held_out.labels)

    if found := fewest_digits(lambda kept: accuracy(kept) >= least):
        return found
    raise BadInput(f"--set least_accuracy = {least:g}: all digits give {accuracy(DIGITS):g}%")


class Cnn(Classifier[CnnSettings]):
    name = "cnn"
    summary = "Classifies an MNIST image with a convolutional network and two compared ReLUs."
    settings_model = CnnSettings
    usual_set = "cnn-15"

    def setting_names(self) -> list[str]:
        """A layer is one ciphertext, which leaves the slot manager nothing to pack."""
        return [name for name in super().setting_names() if name != "slot_manager"]

    def check(self, parameters: Parameters, settings: CnnSettings) -> None:
        name, width = parameters.name, POOLED * FEATURES
        if parameters.scheme != "bgv" or not parameters.is_power_of_two:
            raise BadInput(f"{name}: cnn needs a BGV set whose ring is a power of two")
        if parameters.slot_degree > 1 or parameters.plain_power[1] > 1:
            raise BadInput(f"{name}: cnn needs r = 1, and p = 1 modulo {parameters.order}")
        if width > (row := parameters.hypercube.sizes[0]):
            raise BadInput(f"{name}: cnn needs a row of {width} slots, and it has {row}")

    def live_ciphertexts(self, task: Task) -> int:
        return (TAPS + 2) * len(task.inputs["pixels"]) + TAPS + HIDDEN + _WORKING_CIPHERTEXTS

    def completed(self, inputs: Inputs | None, task: Task, data: Path | None) -> Inputs:
        settings, (network, held_out) = self.settings_of(task), cnn_network.trained(data)
        pixels = inputs["pixels"] if inputs else held_out.sample(settings.images, settings.seed)
        found = {"pixels": pixels, **network._asdict()}
        if settings.least_accuracy:
            found["kept"] = np.array([_searched(network, held_out, settings.least_accuracy)])
        layers = network.sums(pixels, self._kept(Task(task.parameters, settings, found)))
        largest = max(abs(sums).max() for sums in layers)
        if 2 * largest >= (p := task.parameters.plain_modulus):
            raise BadInput(f"{task.parameters.name}: sums reach {largest}, past half of p = {p}")
        return found

    def _kept(self, task: Task) -> int:
        searched = task.inputs.get("kept")
        return self.settings_of(task).compared_digits if searched is None else int(searched[0])

    def build(self, evaluator: Evaluator, task: Task) -> Callable[[], Result]:
        manager, network = SlotManager(evaluator), _network(task.inputs)
        convolution = Convolution(manager, network.filters, network.filter_bias, POOLED * PLACES)
        first = Dense(manager, network.first, network.first_bias)
        second = Dense(manager, network.second, network.second_bias)
        early, late = (ReducedRelu(manager, p) for p in network.precisions(self._kept(task)))
        images = [convolution.encrypt(x.reshape(-1, TAPS)) for x in windows(task.inputs["pixels"])]

        def classify(taps: list[Ciphertext]) -> Ciphertext:
            pooled = manager.fold(early(convolution(taps)), POOLED, FEATURES)
            return second(late(first(pooled))).ciphertext

        return lambda: self.scores(evaluator, joined(evaluator, list(map(classify, images))))

    def expected(self, task: Task) -> NDArray[Any]:
        return _network(task.inputs).sums(task.inputs["pixels"], self._kept(task)).scores

    def evidence(self, task: Task, values: NDArray[Any], data: Path | None) -> dict[str, Any]:
        kept, (network, held_out) = self._kept(task), cnn_network.trained(data)
        *compared, scores = network.sums(held_out.pixels, kept)
        wrong = (
            np.count_nonzero((sums > 0) & (sums <= precision.threshold))
            for sums, precision in zip(compared, network.precisions(kept), strict=True)
        )
        counter = CountingEvaluator(task.parameters)
        digits = counter.encrypt(np.zeros((kept, 1), np.int64))
        return {
            "accuracy": {"right": held_out.right(scores), "images": len(held_out.labels)},
            "comparisons": {
                "digits": kept,
                "made": sum(sums.size for sums in compared),
                "wrong": int(sum(wrong)),
                "operations": counter.count(partial(is_positive, counter, digits, kept, BOUND)),
            },
            "operations": counter.count(self.build(counter, task)),
        }
