// Shortest paths.
#pragma once

#include "lite_kernels/ordinary/graph.cuh"

namespace lite_kernels::ordinary {

inline constexpr int kUnreached = 0x7fffffff;

/// The shorter of `known` and two lengths end to end, whose sum may not fit a word.
__device__ __forceinline__ int shorter(int known, int first, int second) {
  const long long sum = static_cast<long long>(first) + second;
  return first != kUnreached && second != kUnreached && sum < known ? int(sum) : known;
}

/// A thread takes a pair of vertices, and tries the way through one more.
template <class Access>
__global__ void fw_through(const __grid_constant__ Access memory, Array<int> distances,
                           int vertices, int through) {
  const int pitch = round_up(vertices, 4), i = thread_index(), from = i / pitch, to = i % pitch;
  if (from >= vertices || to >= vertices) return;
  const int known = memory.read(distances[i]);
  const int best = shorter(known, memory.read(distances[from * pitch + through]),
                           memory.read(distances[through * pitch + to]));
  if (best < known) memory.write(distances[i], best);
}

template <class Access>
void fw(Run<Access>& run) {
  const int vertices = run.size("vertices"), count = vertices * round_up(vertices, 4);
  const auto distances = run.template array<int>("result");
  run.launch(copy_each<Access>, one_each(count), run.template array<int>("lengths"), distances,
             count);
  for (int through = 0; through < vertices; ++through) {
    run.launch(fw_through<Access>, one_each(count), distances, vertices, through);
  }
}

/// A product of a matrix and a vector, with minima for sums. The graph's arcs are reversed.
template <class Access>
__global__ void sssp_relax(const __grid_constant__ Access memory, Graph graph, Array<int> weights,
                           Array<int> distances, Array<int> next) {
  const int v = thread_index();
  if (v >= graph.vertices) return;
  int best = memory.read(distances[v]);
  const Range arcs = graph.arcs_of(memory, v);
  for (int arc = arcs.first; arc < arcs.end; ++arc) {
    const int before = memory.read(distances[memory.read(graph.heads[arc])]);
    best = shorter(best, before, memory.read(weights[arc]));
  }
  memory.write(next[v], best);
}

template <class Access>
__global__ void sssp_adopt(const __grid_constant__ Access memory, Array<int> distances,
                           Array<int> next, int vertices, Array<int> flag, int round) {
  const int v = thread_index();
  if (v >= vertices) return;
  const int best = memory.read(next[v]);
  if (best == memory.read(distances[v])) return;
  memory.write(distances[v], best);
  memory.write(flag[0], round);
}

template <class Access>
void sssp(Run<Access>& run) {
  const auto ints = [&](const char* name) { return run.template array<int>(name); };
  const Graph graph(run);
  const auto weights = ints("weights"), distances = ints("result"), next = ints("next"),
             flag = ints("flag");
  const Shape shape = one_each(graph.vertices);
  fill(run, distances, graph.vertices, kUnreached, run.size("source") - 1, 0);
  until_done(run, flag, [&](int round) {
    run.launch(sssp_relax<Access>, shape, graph, weights, distances, next);
    run.launch(sssp_adopt<Access>, shape, distances, next, graph.vertices, flag, round);
  });
}

}  // namespace lite_kernels::ordinary
