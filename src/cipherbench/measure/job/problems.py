"""The inputs and answers of LITE's benchmarks, which take seconds each and so are kept."""

import multiprocessing
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress
from functools import lru_cache
from itertools import accumulate
from typing import Any

from numpy.typing import NDArray

from cipherbench.errors import BadInput
from cipherbench.host import machine
from cipherbench.lite.benchmarks import Benchmark, Sparse
from cipherbench.lite.benchmarks.base import Tolerance
from cipherbench.lite.sparse import Entries
from cipherbench.measure.job.base import Problem
from cipherbench.measure.lock import exclusive
from cipherbench.workloads.base import Budget
from cipherbench_kit import Arrays

Key = tuple[Benchmark, Entries | None]
_Solved = tuple[Arrays, NDArray[Any], Tolerance]
_LEAST_BYTES = 1e7
"""A round of smaller problems is not worth its processes."""
_ahead: dict[Key, _Solved | None] = {}
"""The last round's problems. One that failed, or has been taken, is None."""


def _solve(benchmark: Benchmark, entries: Entries | None) -> _Solved:
    from_file = entries and isinstance(benchmark, Sparse) and benchmark.arrange(entries)
    inputs = from_file or benchmark.seeded()
    try:
        expected = benchmark.solve(inputs)
    except BadInput as error:
        raise BadInput(f"{entries.path if entries else benchmark.name}: {error}") from None
    return inputs, expected, benchmark.tolerance(inputs, expected)


@lru_cache(maxsize=1)
def problem(benchmark: Benchmark, entries: Entries | None) -> Problem:
    """Raises BadInput."""
    key = benchmark, entries
    inputs, expected, (error, scale) = _ahead.get(key) or _solve(*key)
    _ahead[key] = None
    return Problem(inputs, Budget(error, scale=scale), lambda: expected)


def solve_ahead(next_key: Key, keys: Sequence[Key], wait_s: float) -> None:
    """Unless it is done, solves this problem with as many later ones as there are cores and memory.

    It takes the measuring lock, so that no timing shares the cores with it. Raises TimeoutError
    if that takes longer than a `wait_s` that is not negative.
    """
    if next_key in _ahead or next_key not in keys:
        return
    _ahead.clear()
    later = list(dict.fromkeys(keys[keys.index(next_key) :]))[: machine.threads()]
    needs = list(accumulate(b.host_copies * b.cost.working_bytes for b, _ in later))
    room = machine.free_memory_bytes() / 2
    _ahead.update({key: None for key, need in zip(later, needs, strict=True) if need < room})
    if len(_ahead) < 2 or needs[-1] < _LEAST_BYTES:
        return
    context = multiprocessing.get_context("fork")
    with exclusive("cpu", wait_s), ProcessPoolExecutor(len(_ahead), context) as pool:
        for key, future in {key: pool.submit(_solve, *key) for key in _ahead}.items():
            with suppress(BadInput, MemoryError, BrokenExecutor):  # Its own cell then meets it.
                _ahead[key] = future.result()
