"""Where a circuit's time goes."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from cipherbench.arguments import instance


class StepTimer:
    """Implements `Evaluator.step`. Steps must not nest."""

    def __init__(self) -> None:
        self.steps_s: dict[str, float] = defaultdict(float)

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        instance("name", name, str, "text")
        start = time.perf_counter()
        yield
        self.steps_s[name] += time.perf_counter() - start

    def mean_steps_s(self, calls: int) -> dict[str, float]:
        return {name: seconds / calls for name, seconds in self.steps_s.items()}


class Timeline:
    """When each part of one run began and ended, in seconds on the host's clock. Any thread may
    add one."""

    def __init__(self) -> None:
        self._start = time.perf_counter()
        self.moments: dict[str, float] = {}

    @contextmanager
    def span(self, name: str) -> Iterator[None]:
        self._note(f"{name}_from_s")
        yield
        self._note(f"{name}_to_s")

    def _note(self, moment: str) -> None:
        self.moments[moment] = round(time.perf_counter() - self._start, 6)
