// Rounds in which a vertex wins if it outranks its undecided neighbours.
#pragma once

#include "lite_kernels/rows.cuh"
#include "lite_kernels/vote.cuh"

namespace lite_kernels {

/// A vertex's state is its priority until it is decided, and then negative. Only its owner writes
/// it. Neighbours may see the old or the new state within a round, and the rules allow for both.
template <class M, class Rules>
struct Contest : Kernel {
  static constexpr int kOutranked = 1, kExcluded = 2;

  struct Own {
    Rows rows;
    int states[128];
    int findings[128];
    typename M::Scratch scratch;
  };

  explicit Contest(const Arguments& a)
      : Kernel{PerWarp<Own>::bytes(a.warps)},
        starts(a.array<int>("starts")),
        heads(a.array<int>("heads")),
        priorities(a.array<int>("priorities")),
        states(a.array<int>("result")),
        flags(a.array<int>("flags")),
        vertices(a.size("vertices")) {}

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    Own& own = PerWarp<Own>::in(shared).own();
    Vote<M> vote(memory, flags, PerWarp<Own>::in(shared).vote);
    map(memory, priorities, states, grid_share(vertices), [](int x) { return x; });
    grid_sync();
    for (int round = 0, more = true; more; ++round) {
      bool left = false;
      Rows::for_batches(vertices, [&](int first, int count) {
        left |= decide(memory, own, first, count, round);
      });
      more = vote(left);
    }
    map(memory, states, states, grid_share(vertices), [](int x) { return Rules::answer(x); });
  }

  /// Whether this lane has a vertex that stays undecided.
  __device__ __forceinline__ bool decide(M& memory, Own& own, int first, int count,
                                         int round) const {
    constexpr int W = M::kWidth;
    stage(memory, states, {0, count}, From{first}, own.states);
    bool left = false;
    for (int j = lane(); j < count; j += 32) left |= own.states[j] >= 0;
    if (!any(left)) return false;
    own.rows.load(memory, starts, first, count);
    clear(own.findings);
    const auto compare = [&](const Entries<W>& arcs) {
      const auto others = memory.gather(states, arcs.own(memory, heads), own.scratch);
      int found = 0;
#pragma unroll
      for (int k = 0; k < W; ++k) {
        if (!arcs.has(k)) continue;
        if (others[k] > own.states[arcs.row]) found |= kOutranked;
        if (others[k] == Rules::winner(round)) found |= Rules::kExcludes ? kExcluded : kOutranked;
      }
      if (found != 0) atomicOr(own.findings + arcs.row, found);
    };
    own.rows.template walk<W>(count, [&](int j) { return own.states[j] >= 0; }, compare);
    left = false;
    for (int j = lane(); j < count; j += 32) {
      if (own.states[j] < 0) continue;
      left |= own.findings[j] == kOutranked;
      if (own.findings[j] == 0) own.states[j] = Rules::winner(round);
      if (own.findings[j] >= kExcluded) own.states[j] = Rules::winner(round) - 1;
    }
    unstage(memory, states, {0, count}, From{first}, own.states);
    return left;
  }

  Array<int> starts, heads, priorities, states, flags;
  int vertices;
};

struct Membership {
  static constexpr bool kExcludes = true;
  __device__ static int winner(int /*round*/) { return -1; }
  __device__ static int answer(int state) { return state == winner(0); }
};

struct Colouring {
  static constexpr bool kExcludes = false;
  __device__ static int winner(int round) { return -1 - round; }
  __device__ static int answer(int state) { return -1 - state; }
};

template <class M>
using Mis = Contest<M, Membership>;
template <class M>
using Color = Contest<M, Colouring>;

}  // namespace lite_kernels
