"""Independent sets, chosen by seeded priorities so that each benchmark has one right answer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cipherbench.lite.benchmarks.base import Cost
from cipherbench.lite.benchmarks.graphs import Graph, tails_of
from cipherbench.lite.sparse import Entries
from cipherbench_kit import Arrays


class _Contest:
    """The vertices that are still undecided, and the arcs among them from low to high priority."""

    def __init__(self, inputs: Arrays) -> None:
        tails, heads, priorities = tails_of(inputs), inputs["heads"], inputs["priorities"]
        rising = priorities[tails] < priorities[heads]
        self.low, self.high = tails[rising], heads[rising]
        self.undecided = np.ones(len(priorities), bool)

    def winners(self) -> NDArray[np.bool_]:
        """Those above all of their undecided neighbours."""
        winners = self.undecided.copy()
        winners[self.low] = False
        return winners

    def decide(self, vertices: NDArray[Any]) -> None:
        self.undecided[vertices] = False
        kept = self.undecided[self.low] & self.undecided[self.high]
        self.low, self.high = self.low[kept], self.high[kept]


class Prioritised(Graph):
    """Every arc counts in both directions."""

    @property
    def cost(self) -> Cost:
        arcs = self.arcs * (2 if self.shape == "random" else 1)
        rounds = 10 + arcs / self.vertices
        return Cost(4 * arcs + 16 * self.vertices, 3e-9 * rounds * (arcs + self.vertices))

    def arrange(self, entries: Entries) -> Arrays:
        # A stream of their own, so that a file and a stand-in get the same ones.
        priorities = np.random.default_rng([self.seed, 1]).permutation(self.vertices)
        return self.compressed(entries, both_ways=True) | {
            "priorities": priorities.astype(np.int32)
        }


class Mis(Prioritised):
    name = "mis"
    is_irregular = True
    summary = "A maximal independent set, by Luby's rounds."

    def solve(self, inputs: Arrays) -> NDArray[Any]:
        contest, members = _Contest(inputs), np.zeros(self.vertices, np.int32)
        while contest.undecided.any():
            winners = contest.winners()
            members[winners] = 1
            contest.decide(np.append(np.flatnonzero(winners), contest.low[winners[contest.high]]))
        return members


class Color(Prioritised):
    name = "color"
    is_irregular = True
    summary = "A colouring, in which each round's independent set takes the next colour."

    def solve(self, inputs: Arrays) -> NDArray[Any]:
        contest, colours = _Contest(inputs), np.zeros(self.vertices, np.int32)
        while contest.undecided.any():
            contest.decide(contest.winners())
            colours += contest.undecided
        return colours
