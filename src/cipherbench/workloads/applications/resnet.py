"""`resnet20`, `resnet32` and `resnet56`: classify encrypted CIFAR-10 images."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from cipherbench.circuits.ckks import resnet
from cipherbench.circuits.ckks.refresh_plan import RefreshPlan
from cipherbench.circuits.ckks.relu import DEGREES, LEAST_LEVELS, Reals, step_polynomials
from cipherbench.circuits.ckks.resnet import Layer
from cipherbench.errors import BadInput, WrongResult
from cipherbench.fhe.evaluator import Evaluator
from cipherbench.parameters import Parameters
from cipherbench.workloads.applications import resnet_network as clear
from cipherbench.workloads.applications.base import Result, joined
from cipherbench.workloads.applications.deep import (
    Amount,
    DeepApplication,
    DeepSettings,
    planned,
    refresh_facts,
)
from cipherbench.workloads.applications.resnet_network import CHANNELS, COLOURS, IMAGES, SIDE
from cipherbench.workloads.base import Domain, Inputs, Settings, Task
from cipherbench.workloads.operands import read_operands

TOLERANCE, RELU_TOLERANCE = 0.05, 1.0
"""Of a logit, from that of the clear network with the polynomials, and with a true ReLU."""
RELU_RANGE = 64
"""The published networks give a ReLU up to about 40. A wider range makes it coarser near zero."""
_GAIN = 1.5
"""About what the networks make of the bound on bootstrapping's error, in ranges of the ReLU."""
_SLOTS = CHANNELS[0] * SIDE**2


class ResNetSettings(DeepSettings):
    images: Annotated[int, Field(ge=1, le=IMAGES)] | None = None
    relu_range: Amount = RELU_RANGE

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.batch <= self.count <= IMAGES:
            raise ValueError(
                f"batch = {self.batch}: must be at most {self.images or IMAGES} images"
            )
        return self

    @property
    def count(self) -> int:
        return self.images or self.batch


def _layers(inputs: Inputs) -> list[Layer]:
    count = sum(name.startswith("weights ") for name in inputs)
    return [Layer(inputs[f"weights {i}"], inputs[f"bias {i}"]) for i in range(count)]


def _stages(inputs: Inputs) -> list[Reals]:
    return [inputs[f"step {k}"] for k in range(len(DEGREES))]


class ResNet(DeepApplication[ResNetSettings]):
    settings_model = ResNetSettings
    item = "image"
    traceable = False
    fixed_by_input = ("seed", "images")
    keys = 110

    def __init__(self, depth: int) -> None:
        self.name, self._depth = f"resnet{depth}", depth
        self.summary = f"Classifies an encrypted CIFAR-10 image with ResNet-{depth}."

    def domain(self, parameters: Parameters) -> Domain:
        return Domain(SIDE**2 * COLOURS, int, 0, 255)

    def data_files(self, settings: ResNetSettings) -> tuple[str, ...]:
        return f"{self.name}.npz", clear.IMAGES_FILE

    def items(self, settings: Settings) -> int:
        assert isinstance(settings, ResNetSettings)
        return settings.count

    def check(self, parameters: Parameters, settings: ResNetSettings) -> None:
        RefreshPlan(parameters)
        if parameters.slots < _SLOTS:
            slots = f"needs {_SLOTS} slots, and it has {parameters.slots}"
            raise BadInput(f"{parameters.name}: {self.name} {slots}")

    def live_ciphertexts(self, task: Task) -> int:
        return 16 * task.settings.batch + len(task.inputs["images"]) // 2

    def plain_limbs(self, task: Task) -> int:
        p = task.parameters
        each = len(p.bases[4]) * (3 if self.is_lean(task) else 1)
        return 128 * (len(p.primes) + len(p.special)) + 100 * self._depth * each

    def tolerance(self, task: Task) -> float:
        return TOLERANCE

    def least_tolerance(self, task: Task) -> float:
        error = planned(task.parameters, LEAST_LEVELS).error()
        return _GAIN * self.settings_of(task).relu_range * error

    def from_file(
        self, path: Path, parameters: Parameters, settings: ResNetSettings
    ) -> tuple[Inputs, int]:
        columns, rows = read_operands(path, self.operands, domain := self.domain(parameters))
        if rows % domain.width:
            raise BadInput(f"{path}: has {rows} rows, and each image takes {domain.width}")
        return {"images": columns["a"].reshape(-1, SIDE, SIDE, COLOURS)}, rows

    def settings_from(self, inputs: Inputs) -> dict[str, int]:
        return {"images": len(inputs["images"])}

    def completed(self, inputs: Inputs | None, task: Task, data: Path | None) -> Inputs:
        settings, (layers, images, labels) = self.settings_of(task), clear.load(data, self._depth)
        chosen = np.random.default_rng(settings.seed).permutation(IMAGES)[: settings.count]
        found = dict(inputs or {"images": images[chosen], "labels": labels[chosen]})
        for i, layer in enumerate(layers):
            found |= {f"weights {i}": layer.weights, f"bias {i}": layer.bias}
        return found | {f"step {k}": stage for k, stage in enumerate(step_polynomials())}

    def build(self, evaluator: Evaluator, task: Task) -> Callable[[], Result]:
        settings, inputs = self.settings_of(task), task.inputs
        network = resnet.ResNet(
            evaluator,
            SIDE,
            _layers(inputs),
            _stages(inputs),
            settings.relu_range,
            settings.key_bytes,
            hoist=settings.hoist,
        )
        images, size, deep = clear.normalised(inputs["images"]), settings.batch, network.deep
        batches = [network.encrypt(images[i : i + size]) for i in range(0, len(images), size)]

        def classify() -> Result:
            deep.bootstraps = 0
            outputs = joined(evaluator, list(map(network, batches)))
            facts = refresh_facts(deep.plan, deep.slots, deep.bootstraps / len(batches))
            return Result(evaluator, outputs, network.logits, facts)

        return classify

    def expected(self, task: Task) -> NDArray[Any]:
        layers, images = _layers(task.inputs), clear.normalised(task.inputs["images"])
        activation = clear.polynomial_relu(_stages(task.inputs), self.settings_of(task).relu_range)
        return np.concatenate([clear.logits(layers, x[None], activation) for x in images])

    def output(self, values: NDArray[Any], rows: int) -> list[Any]:
        return list(values.tolist())

    def evidence(self, task: Task, values: NDArray[Any], data: Path | None) -> dict[str, Any]:
        images = clear.normalised(task.inputs["images"])
        true = clear.logits(_layers(task.inputs), images, clear.true_relu)
        if (error := float(abs(values - true).max())) > RELU_TOLERANCE:
            raise WrongResult(f"a logit is {error:.2g} from that of the network with a true ReLU")
        ours, theirs = values.argmax(axis=1), true.argmax(axis=1)
        facts = {"agreeing": int((ours == theirs).sum()), "worst_error": error}
        if (labels := task.inputs.get("labels")) is None:
            return {"clear": facts}
        return {
            "accuracy": {"right": int((ours == labels).sum()), "images": len(labels)},
            "clear": facts | {"right": int((theirs == labels).sum())},
        }
