"""How central each vertex is. Weights are ignored."""

import math
from typing import Annotated, Any

import numpy as np
import scipy
from numpy.typing import NDArray
from pydantic import Field

from cipherbench.errors import BadInput
from cipherbench.lite.benchmarks.base import ROUNDING, Cost, Size, Tolerance
from cipherbench.lite.benchmarks.graphs import Graph, adjacency, tails_of
from cipherbench_kit import Arrays

_DAMPING = 0.85


def _dependencies(graph: Any, tails: NDArray[Any], source: int) -> NDArray[np.float64]:
    """Brandes's, with both of his passes as triangular systems in breadth-first order."""
    depths = scipy.sparse.csgraph.dijkstra(graph, indices=source, unweighted=True)
    order = np.argsort(depths, kind="stable")[: np.isfinite(depths).sum()]
    levels, rank = np.full(len(depths), -2, np.int32), np.empty(len(depths), np.int32)
    levels[order], rank[order] = depths[order], np.arange(len(order))
    onward = levels[tails] + 1 == levels[graph.indices]
    ends, size = (rank[tails[onward]], rank[graph.indices[onward]]), len(order)
    steps = scipy.sparse.csr_array((-np.ones(len(ends[0])), ends), (size, size))
    steps += scipy.sparse.eye_array(size, format="csr")
    solve = scipy.sparse.linalg.spsolve_triangular
    paths = solve(steps.T, np.arange(size) == 0, lower=True, unit_diagonal=True)
    if not np.isfinite(paths).all():
        raise BadInput(f"vertex {source + 1} has more shortest paths than a double can count")
    shares = solve(steps, 1 / paths, lower=False, unit_diagonal=True)
    found = np.zeros(len(depths))
    found[order[1:]] = (paths * (shares - 1 / paths))[1:]
    return found


class Bc(Graph):
    name = "bc"
    is_irregular = True
    summary = "Betweenness: each vertex's share of the paths with the fewest arcs between others."
    sources: Size | None = None
    """Only paths from so many vertices count, from the first on."""

    @property
    def _sources(self) -> int:
        return min(self.sources or self.vertices, self.vertices)

    @property
    def cost(self) -> Cost:
        oracle_s = self._sources * (1e-3 + 5e-8 * self.arcs + 5e-7 * self.vertices)
        return Cost(4 * self.arcs + 20 * self.vertices, oracle_s)

    def solve(self, inputs: Arrays) -> NDArray[Any]:
        graph, tails = adjacency(inputs), tails_of(inputs)
        return np.asarray(sum(_dependencies(graph, tails, s) for s in range(self._sources)))

    def tolerance(self, inputs: Arrays, expected: NDArray[Any]) -> Tolerance:
        """Sums of positive terms, over a vertex's arcs, a path's vertices and the sources."""
        terms = self.vertices + self._sources
        return Tolerance(ROUNDING * (64 + 4 * math.sqrt(terms)), np.maximum(expected, 1))


class Pagerank(Graph):
    name = "pagerank"
    is_irregular = True
    summary = "PageRank with damping 0.85, by a fixed number of steps."
    iterations: Annotated[int, Field(ge=1, le=100_000)] = 100

    @property
    def cost(self) -> Cost:
        oracle_s = 1e-8 * self.iterations * (self.arcs + self.vertices)
        return Cost(4 * self.arcs + 12 * self.vertices, oracle_s)

    def solve(self, inputs: Arrays) -> NDArray[Any]:
        """A vertex that no arc leaves gives its rank to all."""
        incoming, degrees, n = adjacency(inputs).T, np.diff(inputs["starts"]), self.vertices
        ranks = np.full(n, 1 / n)
        for _ in range(self.iterations):
            received = incoming @ (ranks / np.maximum(degrees, 1)) + ranks[degrees == 0].sum() / n
            ranks = (1 - _DAMPING) / n + _DAMPING * received
        return ranks

    def tolerance(self, inputs: Arrays, expected: NDArray[Any]) -> Tolerance:
        """The worst case of the longest sum of equal terms, of which damping keeps a part."""
        most = int(np.bincount(inputs["heads"], minlength=1).max())
        return Tolerance(ROUNDING * (most + 32) / (1 - _DAMPING), expected)
