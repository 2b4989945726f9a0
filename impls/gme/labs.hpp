// The locality-aware block scheduler (LABS).
#pragma once

#include <functional>

#include "machine.hpp"

namespace cipherbench::gme {

/// An undirected graph in METIS's arrays: vertex v has the edges from starts[v] to starts[v + 1].
struct Mesh {
  std::vector<int> starts, neighbours, edge_weights, weights;

  auto operator<=>(const Mesh&) const = default;
};

/// The part of each vertex, of so many.
using Partitioner = std::function<std::vector<int>(const Mesh&, int)>;

/// The router of each part that simulated annealing finds, for the least limbs times hops.
/// `traffic` is between each two parts, and symmetric.
std::vector<int> anneal(const std::vector<std::vector<int>>& traffic, const Torus& torus);

/// Takes whole kernels, `window` blocks or just more at a time, and makes one launch of them. Their
/// graph is partitioned, and the parts are annealed onto the routers. A router then always takes
/// the ready block that has most of its operands at hand, or another's if it has none of its own.
///
/// Without a partitioner the blocks are only put in that order, and each is spread over all units.
Schedule labs(const Graph& graph, const Machine& machine, int window, const Partitioner& partition);

}  // namespace cipherbench::gme
