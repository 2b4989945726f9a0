"""Small runs of the real circuits and engine, reduced to what a schematic shows of them."""

from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cipherbench._gme import Torus
from cipherbench.circuits.slots import SlotManager, Tracked
from cipherbench.fhe.cleartext import CleartextEvaluator
from cipherbench.fhe.evaluator import Ciphertext
from cipherbench.fhe.noise import Recipe
from cipherbench.fhe.partitions import partitioned, sent
from cipherbench.fhe.tracing import TracingEvaluator
from cipherbench.parameters import load_parameters

_Operation = Callable[[TracingEvaluator, Ciphertext, Ciphertext, Any], Callable[[], Ciphertext]]
_OPERATIONS: dict[str, _Operation] = {
    "add_scalar": lambda e, x, y, plain: partial(e.linear_combination, [x], [1], 3),
    "multiply_scalar": lambda e, x, y, plain: partial(e.linear_combination, [x], [3]),
    "padd": lambda e, x, y, plain: partial(e.add_plain, x, plain),
    "pmult": lambda e, x, y, plain: partial(e.multiply_plain, x, plain),
    "hadd": lambda e, x, y, plain: partial(e.add, x, y),
    "hmult": lambda e, x, y, plain: partial(e.multiply, x, y),
    "hrotate": lambda e, x, y, plain: partial(e.rotate, x, 1),
    "rescale": lambda e, x, y, plain: partial(e.rescale, e.multiply_plain(x, plain)),
}
_SIXTEEN_SLOTS = {"scheme": "bgv", "m": 17, "p": 307, "log_q": 192}
WINDOW, DIGIT_BASE = 4, 4


class Stage(NamedTuple):
    name: str
    """Empty outside the engine's named stages."""
    limbs: dict[str, int]
    """Those that each primitive writes, in the order of their first use."""


@cache
def stages(operation: str, params: str, klss: bool = False) -> list[Stage]:
    """Of one operation on fresh operands, with no kernel fused."""
    e = TracingEvaluator(load_parameters(params), Recipe(klss=klss))
    step = _OPERATIONS[operation](e, e.encrypt([0]), e.encrypt([0]), e.encode([1]))
    found = []
    for name, nodes in groupby(e.trace(step).graph, lambda node: node.stage):
        limbs = Counter[str]()
        for node in nodes:
            limbs[node.operation] += node.limbs
        found.append(Stage(name, dict(limbs)))
    return found


class Access(NamedTuple):
    """One polynomial's way from or to memory."""

    operation: str
    stores: bool
    part: str
    """B or A, the uniform half, of a ciphertext; or P, a plaintext."""
    inner: bool
    """It only passes a result from one operation of the chain to another."""


@cache
def chain_accesses(params: str) -> list[Access]:
    """Of PMULT, HADD and PADD in turn, with no kernel fused."""
    e = TracingEvaluator(parameters := load_parameters(params))
    x, y, factor, term = e.encrypt([0]), e.encrypt([0]), e.encode([1]), e.encode([2])
    graph = e.trace(lambda: e.add_plain(e.add(e.multiply_plain(x, factor), y), term)).graph
    size, limbs = parameters.polynomial_bytes(parameters.top), len(parameters.bases[-1])
    read_again, found = {i for node in graph for i in node.inputs}, list[Access]()
    # PADD adds to the first half, and copies the second.
    kernels = ("PMULT", "BA"), ("HADD", "BA"), ("PADD", "B"), ("PADD", "A")
    for number, (node, (name, parts)) in enumerate(zip(graph, kernels, strict=True)):
        assert node.limbs == len(parts) * limbs
        others = ("", "P", "BA")[node.bytes // size - 2 * len(parts)]
        found += [Access(name, False, part, bool(node.inputs)) for part in parts]
        found += [Access(name, False, part, False) for part in others]
        found += [Access(name, True, part, number in read_again) for part in parts]
    return found


class Slots(NamedTuple):
    """Each is indexed [ciphertext][slot]."""

    values: NDArray[Any]
    kinds: NDArray[np.int8]


@cache
def compaction() -> dict[str, Slots]:
    """A strided convolution on 16 slots, whose sums are cut into digits and packed."""
    e = CleartextEvaluator(load_parameters(_SIXTEEN_SLOTS))
    manager, found = SlotManager(e), dict[str, Slots]()

    def note(name: str, x: Tracked) -> Tracked:
        found[name] = Slots(e.decrypt(x.ciphertext).reshape(x.kinds.shape), x.kinds)
        return x

    pixels, weights = np.random.default_rng(1).integers(1, 10, 16), [7, 3, 9, 5] * 4
    x = note("input", manager.track(e.encrypt(pixels), [True] * 16))
    products = note("products", manager.multiply_plain(x, e.encode(weights)))
    sums = note("sums", manager.fold(products, WINDOW))
    rows = found["sums"].values * sums.live // DIGIT_BASE ** np.arange(4)[:, None] % DIGIT_BASE
    digits = note("digits", manager.track(e.encrypt(rows), sums.live))
    manager.packed(lambda packed: [note("packed", packed)], digits)
    return found


def repartition_values(params: str, partitions: int) -> NDArray[np.int64]:
    """What one polynomial sends on its way to columns and back, indexed [source][target]."""
    e = partitioned(load_parameters(params), partitions, None)
    x = e.encrypt([0]).data.range(0, 1)
    before = sent(e.engine.statistics(), partitions, "values")
    e.engine.repartition(x)
    return sent(e.engine.statistics(), partitions, "values") - before


def torus_hops(rows: int, columns: int) -> NDArray[np.int64]:
    """From the first router, by the simulator's routes."""
    torus = Torus(rows, columns)
    return np.reshape([torus.hops(0, router) for router in range(rows * columns)], (rows, columns))
