"""`img_col`: multiplies the pixels near one colour by a gain."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, Field

from cipherbench.circuits.slots import Tracked
from cipherbench.errors import BadInput
from cipherbench.fhe.evaluator import Ciphertext, Evaluator, Slots
from cipherbench.files import pictures
from cipherbench.parameters import Parameters
from cipherbench.workloads.applications.base import (
    GROUP,
    LIVE_COPIES,
    Result,
    in_groups,
    joined,
)
from cipherbench.workloads.applications.sums import (
    SignsOfSums,
    SumSettings,
    digits_for,
    linear_parameters,
    sums_and_sign,
)
from cipherbench.workloads.base import MAX_BATCH, Domain, Inputs, Task, integers_of

PIXELS = 700
"""In a ciphertext, if it has the slots: three adjacent ones to a pixel."""
_FARTHEST = 442
"""Just over the distance from black to white."""
_WHOLE = 100
Gain = Annotated[int, Field(ge=0, le=4 * _WHOLE)]


class ImgColSettings(SumSettings):
    ciphertexts: Annotated[int, Field(ge=1, le=MAX_BATCH)] = 16
    colour: Annotated[str, AfterValidator(pictures.hexadecimal)] = "#e68232"
    threshold: Annotated[int, Field(ge=0, le=_FARTHEST)] = 70
    red: Gain = 20
    green: Gain = 130
    blue: Gain = 400


def _starts(parameters: Parameters) -> NDArray[np.int64]:
    """The first slot of each pixel. None straddles two rows."""
    row = parameters.hypercube.sizes[0]
    starts = np.add.outer(np.arange(0, parameters.slots, row), np.arange(row // 3) * 3)
    return starts.ravel()[:PIXELS]


def _picture(pixels: int, seed: int) -> NDArray[np.int64]:
    """Discs on bands of sky. Every second one is orange, and shaded across the threshold."""
    height = max(k for k in range(1, math.isqrt(pixels * 3 // 4) + 2) if pixels % k == 0)
    y, x = np.indices((height, width := pixels // height))
    picture = np.array([40, 70, 150]) + (y * 8 // height)[..., None] * np.array([14, 16, 10])
    generator = np.random.default_rng(seed)
    for disc in range(6):
        row, column = generator.integers(height), (2 * disc + 1) * width // 12
        ring = 96 * ((y - row) ** 2 + (x - column) ** 2) // height**2
        colour = np.array([250, 150, 55]) if disc % 2 else generator.integers(96, 256, 3)
        picture[ring < 8] = colour * (14 - ring[ring < 8, None]) // 14
    return np.asarray(picture)


def _shown(values: NDArray[Any]) -> NDArray[np.uint8]:
    return np.asarray(np.minimum((values + _WHOLE // 2) // _WHOLE, 255), np.uint8)


class ImgCol(SignsOfSums[ImgColSettings]):
    """Its result is in hundredths, and is rounded and clipped only to be shown."""

    name = "img_col"
    summary = "Recolours the pixels near one colour, in 16 ciphertexts of 700 pixels or in a PNG."
    settings_model = ImgColSettings
    operands = ()
    fixed_by_input = ("seed", "ciphertexts")

    def domain(self, parameters: Parameters) -> Domain:
        return Domain(3 * len(_starts(parameters)), int, 0, 255)

    def check(self, parameters: Parameters, settings: ImgColSettings) -> None:
        linear_parameters(parameters, settings, _FARTHEST**2)
        if not len(_starts(parameters)):
            raise BadInput(f"{parameters.name}: img_col needs a row of at least 3 slots")

    def live_ciphertexts(self, task: Task) -> int:
        count = math.ceil(task.inputs["pixels"].size / self.domain(task.parameters).width)
        compared = math.ceil(min(count, GROUP) / (3 if self.settings_of(task).slot_manager else 1))
        digits = compared * digits_for(task.parameters, _FARTHEST**2)
        return 2 * count + 6 * min(count, GROUP) + LIVE_COPIES * digits

    def from_file(
        self, path: Path, parameters: Parameters, settings: ImgColSettings
    ) -> tuple[Inputs, int]:
        rgba = pictures.read_png(path, MAX_BATCH * len(_starts(parameters)))
        return {"pixels": rgba[..., :3].astype(np.int64), "alpha": rgba[..., 3].copy()}, len(rgba)

    def completed(self, inputs: Inputs | None, task: Task, data: Path | None) -> Inputs:
        s = self.settings_of(task)
        count = s.ciphertexts * len(_starts(task.parameters))
        return (inputs or {"pixels": _picture(count, s.seed)}) | {
            "colour": np.array(list(bytes.fromhex(s.colour[1:]))),
            "threshold": np.array([s.threshold]),
            "gain": np.array([s.red, s.green, s.blue]),
        }

    def build(self, evaluator: Evaluator, task: Task) -> Callable[[], Result]:
        m, is_negative = sums_and_sign(evaluator, self.settings_of(task), _FARTHEST**2)
        e, pixels, starts = m.evaluator, task.inputs["pixels"], _starts(task.parameters)
        channels = np.add.outer(starts, np.arange(3)).ravel()

        def encrypted(rows: NDArray[Any], slots: NDArray[np.int64]) -> Tracked:
            values = np.zeros((len(rows), task.parameters.slots), np.int64)
            values[:, slots] = rows
            return m.track(e.encrypt(values), np.isin(np.arange(values.shape[1]), slots))

        rows = np.pad(pixels.ravel(), (0, -pixels.size % len(channels))).reshape(-1, len(channels))
        groups = [encrypted(group, channels) for group in in_groups(rows)]
        colour, more = (
            encrypted(np.tile(triple, (1, len(starts))), channels)
            for triple in (task.inputs["colour"], task.inputs["gain"] - _WHOLE)
        )
        limit = encrypted(task.inputs["threshold"][None] ** 2, starts)

        def recoloured(x: Tracked) -> Ciphertext:
            def each(one: Tracked) -> Tracked:
                return m.stack([one] * x.ciphertext.batch)

            difference = m.subtract(x, each(colour))
            distance = m.fold(m.multiply(difference, difference), 3)
            near = m.spread(is_negative(m.subtract(distance, each(limit))), 3)
            change = m.multiply(near, m.multiply(x, each(more)))
            return e.linear_combination([x.ciphertext, change.ciphertext], [_WHOLE, 1])

        def picture(slots: Slots) -> NDArray[Any]:
            return integers_of(slots)[:, channels].ravel()[: pixels.size].reshape(pixels.shape)

        return lambda: Result(e, joined(e, list(map(recoloured, groups))), picture)

    def expected(self, task: Task) -> NDArray[Any]:
        pixels, colour, threshold = (task.inputs[k] for k in ("pixels", "colour", "threshold"))
        near = ((pixels - colour) ** 2).sum(axis=2, keepdims=True) < threshold**2
        return np.asarray(pixels * np.where(near, task.inputs["gain"], _WHOLE))

    def output(self, values: NDArray[Any], rows: int) -> list[Any]:
        return list(_shown(values).tolist())

    def as_file(self, task: Task, output: list[Any]) -> bytes:
        """A PNG at its full size, with the transparency of the user's file."""
        return pictures.png(np.array(output), task.inputs.get("alpha"))

    def evidence(self, task: Task, values: NDArray[Any], data: Path | None) -> dict[str, Any]:
        before, after = map(pictures.thumbnail, (task.inputs["pixels"], _shown(values)))
        return {"pictures": {"before": before, "after": after}}
