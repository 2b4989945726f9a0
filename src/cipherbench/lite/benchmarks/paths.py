"""Shortest paths."""

from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import NDArray
from pydantic import model_validator

from cipherbench.errors import BadInput
from cipherbench.lite.benchmarks.base import Cost, Size
from cipherbench.lite.benchmarks.graphs import NO_PATH, Graph, adjacency, tails_of
from cipherbench.lite.sparse import Entries
from cipherbench_kit import Arrays


def _in_words(distances: NDArray[np.float64]) -> NDArray[np.int32]:
    reached = np.isfinite(distances)
    if (longest := np.abs(distances[reached]).max()) >= NO_PATH:
        raise BadInput(f"a shortest path has length {longest:.0f}, and the limit is {NO_PATH - 1}")
    return np.where(reached, distances, NO_PATH).astype(np.int32)


class Paths(Graph):
    def output(self, values: NDArray[Any]) -> list[Any]:
        shown = values.astype(object)
        shown[values == NO_PATH] = None
        return list(shown.tolist())


class Fw(Paths):
    name = "fw"
    is_irregular = True
    summary = "The distances between all vertices, by Floyd and Warshall."
    lightest = 1 - NO_PATH

    @property
    def cost(self) -> Cost:
        return Cost(8 * self.vertices**2, 1e-9 * self.vertices**3 + 1e-7 * self.arcs)

    def arrange(self, entries: Entries) -> Arrays:
        arcs = self.compressed(entries)
        lengths = np.full((self.vertices,) * 2, NO_PATH, np.int32)
        np.fill_diagonal(lengths, 0)
        lengths[tails_of(arcs), arcs["heads"]] = arcs["weights"]
        return {"lengths": lengths}

    def solve(self, inputs: Arrays) -> NDArray[Any]:
        csgraph = scipy.sparse.csgraph
        # SciPy would take any weight that is close to a finite null value for no arc.
        lengths = np.where(inputs["lengths"] == NO_PATH, np.inf, inputs["lengths"])
        graph = csgraph.csgraph_from_dense(lengths, null_value=np.inf)
        try:
            return _in_words(csgraph.floyd_warshall(graph))
        except csgraph.NegativeCycleError:
            raise BadInput("a cycle of negative length leaves no path the shortest") from None


class Sssp(Paths):
    name = "sssp"
    is_irregular = True
    summary = "The distances from one vertex."
    lightest = 0
    source: Size = 1

    @property
    def cost(self) -> Cost:
        return Cost(8 * self.arcs + 12 * self.vertices, 3e-7 * (self.arcs + self.vertices))

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.source > self.vertices:
            raise ValueError(f"source = {self.source}: must be a vertex, from 1 to {self.vertices}")
        return self

    def solve(self, inputs: Arrays) -> NDArray[Any]:
        return _in_words(scipy.sparse.csgraph.dijkstra(adjacency(inputs), indices=self.source - 1))
