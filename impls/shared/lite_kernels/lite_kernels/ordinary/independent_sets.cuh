// Independent sets, by rounds in which a vertex wins if its priority is above its rivals'.
#pragma once

#include "lite_kernels/ordinary/graph.cuh"

namespace lite_kernels::ordinary {

inline constexpr int kUndecided = -1;

struct Contest {
  template <class Access>
  explicit Contest(const Run<Access>& run)
      : graph(run),
        priorities(run.template array<int>("priorities")),
        rivals(run.template array<int>("rivals")),
        result(run.template array<int>("result")),
        flag(run.template array<int>("flag")) {}

  template <class Access>
  __device__ __forceinline__ bool is_open(const Access& memory, int vertex) const {
    return vertex < graph.vertices && memory.read(result[vertex]) == kUndecided;
  }
  template <class Access>
  __device__ __forceinline__ bool wins(const Access& memory, int vertex) const {
    return memory.read(priorities[vertex]) > memory.read(rivals[vertex]);
  }

  Graph graph;
  Array<int> priorities;
  Array<int> rivals;  ///< The highest priority among a vertex's undecided neighbours.
  Array<int> result, flag;
};

template <class Access>
__global__ void find_rivals(const __grid_constant__ Access memory, Contest c) {
  const int v = thread_index();
  if (!c.is_open(memory, v)) return;
  int highest = -1;
  const Range arcs = c.graph.arcs_of(memory, v);
  for (int arc = arcs.first; arc < arcs.end; ++arc) {
    const int w = memory.read(c.graph.heads[arc]);
    if (c.is_open(memory, w)) highest = max(highest, memory.read(c.priorities[w]));
  }
  memory.write(c.rivals[v], highest);
}

template <class Access>
__global__ void color_winners(const __grid_constant__ Access memory, Contest c, int round) {
  const int v = thread_index();
  if (!c.is_open(memory, v)) return;
  const bool wins = c.wins(memory, v);
  memory.write(wins ? c.result[v] : c.flag[0], wins ? round - 1 : round);
}

template <class Access>
void color(Run<Access>& run) {
  const Contest c(run);
  const Shape shape = one_each(c.graph.vertices);
  fill(run, c.result, c.graph.vertices, kUndecided);
  until_done(run, c.flag, [&](int round) {
    run.launch(find_rivals<Access>, shape, c);
    run.launch(color_winners<Access>, shape, c, round);
  });
}

/// A winner joins the set, and shuts its neighbours out. `next` keeps that until the round ends.
template <class Access>
__global__ void mis_winners(const __grid_constant__ Access memory, Contest c, Array<int> next) {
  const int v = thread_index();
  if (!c.is_open(memory, v) || !c.wins(memory, v)) return;
  memory.write(next[v], 1);
  const Range arcs = c.graph.arcs_of(memory, v);
  for (int arc = arcs.first; arc < arcs.end; ++arc) {
    memory.write(next[memory.read(c.graph.heads[arc])], 0);
  }
}

template <class Access>
__global__ void mis_adopt(const __grid_constant__ Access memory, Contest c, Array<int> next,
                          int round) {
  const int v = thread_index();
  if (!c.is_open(memory, v)) return;
  const int state = memory.read(next[v]);
  memory.write(state != kUndecided ? c.result[v] : c.flag[0], state != kUndecided ? state : round);
}

template <class Access>
void mis(Run<Access>& run) {
  const Contest c(run);
  const auto next = run.template array<int>("next");
  const Shape shape = one_each(c.graph.vertices);
  fill(run, c.result, c.graph.vertices, kUndecided);
  fill(run, next, c.graph.vertices, kUndecided);
  until_done(run, c.flag, [&](int round) {
    run.launch(find_rivals<Access>, shape, c);
    run.launch(mis_winners<Access>, shape, c, next);
    run.launch(mis_adopt<Access>, shape, c, next, round);
  });
}

}  // namespace lite_kernels::ordinary
