"""The configuration of one run of the workflow."""

import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, unquote

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt

from cipherbench.files import Strict, validate
from cipherbench.measure.runner import TIMEOUT_S
from cipherbench.records import Scale

_UNITS = {"h": 3600, "m": 60, "s": 1, "": 1}
_PACKED = "arguments"


def seconds(text: str) -> float:
    """Read a time such as `90s`, `9m` or `1h30m`. Raises ValueError."""
    part = r"(\d{1,9}(?:\.\d+)?)([hms]|$)"
    total = sum(float(n) * _UNITS[unit] for n, unit in re.findall(part, text.lower()))
    if not re.fullmatch(f"({part})+", text.lower()) or total == 0:
        raise ValueError("must be a time above zero, such as 90s, 9m or 1h30m")
    return total


def duration(time_s: float) -> str:
    minutes, rest = divmod(max(0, round(time_s)), 60)
    return f"{minutes}m{rest:02}s"


def _words(given: object) -> object:
    return given if isinstance(given, list) else str(given).replace(",", " ").split()


_Time = Annotated[PositiveFloat, BeforeValidator(lambda t: seconds(t) if isinstance(t, str) else t)]


class Configuration(Strict):
    """The keys of Snakemake's `--config`. docs/workflow.md explains each."""

    targets: Annotated[list[str], BeforeValidator(_words)] = []
    """Systems and exhibits. One text may have several, separated by commas."""
    scale: Scale = "quick"
    refresh: bool = False
    budget: _Time | None = None
    timeout: _Time = TIMEOUT_S
    draw: bool = True
    platform: str | None = None
    out: Path = Path()
    data: Path | None = None
    containers: bool = False
    cells_per_job: PositiveInt = 50
    cluster: bool = False
    """Other hosts measure, so this one's hardware says nothing."""
    gpu: bool = True
    """Whether a cluster's jobs ask for a GPU."""
    quiet: bool = False
    """Of Snakemake's own messages, show only those errors that no job has explained."""
    start: Path = Field(default_factory=Path.cwd)
    """The folder that has `plugins`, and in which the user's relative paths start."""

    @property
    def budget_s(self) -> float:
        return self.budget or math.inf


def pack(keys: Mapping[str, object]) -> str:
    """Make one word for `--config`, as Snakemake would read a platform named 007 as a number."""
    given = {key: value for key, value in keys.items() if value is not None}
    return f"{_PACKED}={quote(json.dumps(given, default=str))}"


def read_configuration(config: Mapping[str, object]) -> Configuration:
    """Read Snakemake's configuration, with any keys that `pack` has packed. Raises BadInput."""
    keys = dict(config)
    keys |= json.loads(unquote(str(keys.pop(_PACKED, "{}"))))
    return validate(Configuration, keys, "--config")
