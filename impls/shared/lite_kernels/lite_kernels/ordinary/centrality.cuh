// How central each vertex is.
#pragma once

#include "lite_kernels/ordinary/graph.cuh"

namespace lite_kernels::ordinary {

/// Brandes's search from one source. Counts of paths outgrow single precision.
struct Search {
  Graph graph;
  Array<int> depths, flag;
  Array<double> paths;
  Array<float> shares, result;
};

template <class Access>
__global__ void bc_start(const __grid_constant__ Access memory, Search s, int source) {
  const int v = thread_index();
  if (v >= s.graph.vertices) return;
  memory.write(s.depths[v], v == source ? 0 : -1);
  memory.write(s.paths[v], v == source ? 1 : 0);
}

/// The thesis's listing: the vertices of one depth find those of the next, and add to their paths.
template <class Access>
__global__ void bc_forward(const __grid_constant__ Access memory, Search s, int next_depth) {
  const int v = thread_index();
  if (v >= s.graph.vertices || memory.read(s.depths[v]) != next_depth - 1) return;
  const double paths = memory.read(s.paths[v]);
  const Range arcs = s.graph.arcs_of(memory, v);
  for (int arc = arcs.first; arc < arcs.end; ++arc) {
    const int w = memory.read(s.graph.heads[arc]), depth = memory.read(s.depths[w]);
    if (depth < 0) {
      memory.write(s.depths[w], next_depth);
      memory.write(s.flag[0], next_depth);
    }
    if (depth < 0 || depth == next_depth) memory.atomic_add(s.paths[w], paths);
  }
}

template <class Access>
__global__ void bc_backward(const __grid_constant__ Access memory, Search s, int depth) {
  const int v = thread_index();
  if (v >= s.graph.vertices || memory.read(s.depths[v]) != depth) return;
  const double paths = memory.read(s.paths[v]);
  float share = 0;
  const Range arcs = s.graph.arcs_of(memory, v);
  for (int arc = arcs.first; arc < arcs.end; ++arc) {
    const int w = memory.read(s.graph.heads[arc]);
    if (memory.read(s.depths[w]) != depth + 1) continue;
    share += float(paths / memory.read(s.paths[w])) * (1 + memory.read(s.shares[w]));
  }
  memory.write(s.shares[v], share);
  memory.write(s.result[v], memory.read(s.result[v]) + share);
}

template <class Access>
void bc(Run<Access>& run) {
  const Search s{Graph(run),
                 run.template array<int>("depths"),
                 run.template array<int>("flag"),
                 run.template array<double>("paths"),
                 run.template array<float>("shares"),
                 run.template array<float>("result")};
  const Shape shape = one_each(s.graph.vertices);
  fill(run, s.result, s.graph.vertices, 0);
  for (int source = 0, sources = run.size("sources"); source < sources; ++source) {
    run.launch(bc_start<Access>, shape, s, source);
    const int rounds = until_done(
        run, s.flag, [&](int round) { run.launch(bc_forward<Access>, shape, s, round); });
    for (int depth = rounds - 1; depth > 0; --depth)
      run.launch(bc_backward<Access>, shape, s, depth);
  }
}

inline constexpr float kDamping = 0.85F;

struct Ranks {
  Graph graph;
  Array<float> ranks, received;
  /// What the vertices without arcs give to all, in a part for each lane so that few updates meet.
  /// Steps take turns with its two halves.
  Array<double> loose;
};

template <class Access>
__global__ void pagerank_push(const __grid_constant__ Access memory, Ranks r, int turn) {
  const int v = thread_index();
  if (v >= r.graph.vertices) return;
  const float rank = memory.read(r.ranks[v]);
  const Range arcs = r.graph.arcs_of(memory, v);
  if (arcs.first == arcs.end) memory.atomic_add(r.loose[32 * turn + lane()], rank);
  for (int arc = arcs.first; arc < arcs.end; ++arc) {
    memory.atomic_add(r.received[memory.read(r.graph.heads[arc])],
                      rank / float(arcs.end - arcs.first));
  }
}

template <class Access>
__global__ void pagerank_update(const __grid_constant__ Access memory, Ranks r, int turn) {
  const int v = thread_index();
  const double loose = running_sum(memory.read(r.loose[32 * turn + lane()]));
  const float all = __shfl_sync(kWholeWarp, float(loose), 31);
  if (v < 32) memory.write(r.loose[32 * (1 - turn) + v], 0);
  if (v >= r.graph.vertices) return;
  const float everyone = (1 - kDamping + kDamping * all) / float(r.graph.vertices);
  memory.write(r.ranks[v], everyone + kDamping * memory.read(r.received[v]));
  memory.write(r.received[v], 0);
}

template <class Access>
void pagerank(Run<Access>& run) {
  const Ranks r{Graph(run), run.template array<float>("result"),
                run.template array<float>("received"), run.template array<double>("loose")};
  const int vertices = r.graph.vertices;
  fill(run, r.ranks, vertices, 1 / float(vertices));
  fill(run, r.received, vertices, 0);
  fill(run, r.loose, 64, 0);
  for (int step = 0, steps = run.size("iterations"); step < steps; ++step) {
    run.launch(pagerank_push<Access>, one_each(vertices), r, step % 2);
    run.launch(pagerank_update<Access>, one_each(vertices), r, step % 2);
  }
}

}  // namespace lite_kernels::ordinary
