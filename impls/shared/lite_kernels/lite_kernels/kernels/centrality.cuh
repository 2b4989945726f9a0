// How central each vertex is. Both kernels push along arcs, with atomic additions.
#pragma once

#include "lite_kernels/rows.cuh"
#include "lite_kernels/updates.cuh"
#include "lite_kernels/vote.cuh"

namespace lite_kernels {

/// Brandes's, level by level from each source. On the way back a vertex's count of paths is
/// replaced by what each of those paths carries: (1 + dependency) / paths.
template <class M>
struct Bc : Kernel {
  static constexpr int W = M::kWidth, kUnseen = -1;
  using Sums = Updates<M, double, Add>;
  using Marks = Updates<M, int, Assign>;

  struct Own {
    Rows rows;
    double values[128];
    bool at_level[128];
    union {
      typename M::Scratch scratch;
      float dependencies[128];
    };
    typename Sums::Queue sums;
    typename Marks::Queue marks;
  };

  explicit Bc(const Arguments& a)
      : Kernel{PerWarp<Own>::bytes(a.warps)},
        starts(a.array<int>("starts")),
        heads(a.array<int>("heads")),
        depths(a.array<int>("depths")),
        flags(a.array<int>("flags")),
        paths(a.array<double>("paths")),
        result(a.array<float>("result")),
        vertices(a.size("vertices")),
        sources(a.size("sources")) {}

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    Own& own = PerWarp<Own>::in(shared).own();
    Vote<M> vote(memory, flags, PerWarp<Own>::in(shared).vote);
    const Range mine = grid_share(vertices, 4);
    fill(memory, result, mine, [](int) { return 0; });
    for (int source = 0; source < sources; ++source) {
#pragma unroll 1
      for (int first = mine.first; first < mine.end; first += 32) {
        const int v = first + lane() < mine.end ? first + lane() : kNone;
        memory.put(depths, v, v == source ? 0 : int{kUnseen});
        memory.put(paths, v, v == source ? 1.0 : 0.0);
      }
      grid_sync();
      int deepest = 0;
      while (vote(forward(memory, own, deepest))) ++deepest;
      for (int level = deepest; level > 0; --level) {
        backward(memory, own, level, level < deepest);
        grid_sync();
      }
    }
  }

  /// Calls visit(first, count) for the batches that have a vertex at this level.
  template <class Visit>
  __device__ __forceinline__ void for_level(M& memory, Own& own, int level,
                                            const Visit& visit) const {
    Rows::for_batches(vertices, [&](int first, int count) {
      bool some = false;
#pragma unroll 1
      for (int j = lane(); j - lane() < count; j += 32) {
        const int depth = memory.read(depths, j < count ? first + j : kNone);
        some |= own.at_level[j] = j < count && depth == level;
      }
      __syncwarp();
      if (!any(some)) return;
      own.rows.load(memory, starts, first, count);
      visit(first, count);
    });
  }

  __device__ __forceinline__ bool forward(M& memory, Own& own, int level) const {
    Sums sums(memory, paths, own.sums);
    Marks marks(memory, depths, own.marks);
    bool found = false;
    const auto spread = [&](const Entries<W>& arcs) {
      auto ends = arcs.own(memory, heads), fresh = ends;
      const auto known = memory.gather(depths, ends, own.scratch);
#pragma unroll
      for (int k = 0; k < W; ++k) {
        if (known[k] != kUnseen) fresh[k] = kNone;
        if (known[k] != kUnseen && known[k] <= level) ends[k] = kNone;
        found |= ends[k] >= 0;
      }
      marks.push(fresh, pack_of<W>([&](int) { return level + 1; }));
      sums.push(ends, pack_of<W>([&](int) { return own.values[arcs.row]; }));
    };
    for_level(memory, own, level, [&](int first, int count) {
#pragma unroll 1
      for (int j = lane(); j - lane() < count; j += 32) {
        own.values[j] = memory.read(paths, own.at_level[j] ? first + j : kNone);
      }
      __syncwarp();
      own.rows.template walk<W>(count, [&](int j) { return own.at_level[j]; }, spread);
    });
    marks.finish();
    sums.finish();
    return found;
  }

  __device__ __forceinline__ void backward(M& memory, Own& own, int level, bool has_next) const {
    const auto collect = [&](const Entries<W>& arcs) {
      auto ends = arcs.own(memory, heads);
      const auto known = memory.gather(depths, ends, own.scratch);
#pragma unroll
      for (int k = 0; k < W; ++k) ends[k] = known[k] == level + 1 ? ends[k] : kNone;
      const auto carried = memory.gather(paths, ends, own.scratch);
      double sum = 0;
#pragma unroll
      for (int k = 0; k < W; ++k) sum += ends[k] >= 0 ? carried[k] : 0;
      add_by_row(own.values, arcs.row, sum);
    };
    for_level(memory, own, level, [&](int first, int count) {
      clear(own.values);
      own.rows.template walk<W>(count, [&](int j) { return has_next && own.at_level[j]; }, collect);
      stage(memory, result, {0, count}, From{first}, own.dependencies);
#pragma unroll 1
      for (int j = lane(); j - lane() < count; j += 32) {
        const int v = own.at_level[j] ? first + j : kNone;
        const double through = memory.read(paths, v);
        memory.put(paths, v, v >= 0 ? 1 / through + own.values[j] : 0);
        if (v >= 0) own.dependencies[j] += float(through * own.values[j]);
      }
      unstage(memory, result, {0, count}, From{first}, own.dependencies);
    });
  }

  Array<int> starts, heads, depths, flags;
  Array<double> paths;
  Array<float> result;
  int vertices, sources;
};

/// What vertices receive alternates between the halves of `received`. The rank of those without
/// arcs is summed by each block, and then over the blocks.
template <class M>
struct Pagerank : Kernel {
  static constexpr int W = M::kWidth;
  static constexpr float kDamping = 0.85F;
  using Sums = Updates<M, float, Add, true>;

  struct Own {
    Rows rows;
    float ranks[128];
    typename Sums::Queue sums;
    float part;
  };

  explicit Pagerank(const Arguments& a)
      : Kernel{int(sizeof(Hubs<float>)) + PerWarp<Own>::bytes(a.warps)},
        starts(a.array<int>("starts")),
        heads(a.array<int>("heads")),
        received(a.array<float>("received")),
        parts(a.array<float>("parts")),
        result(a.array<float>("result")),
        vertices(a.size("vertices")),
        iterations(a.size("iterations")) {}

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    auto* const hubs = reinterpret_cast<Hubs<float>*>(shared);
    Own& own = PerWarp<Own>::in(shared + sizeof *hubs).own();
    Sums sums(memory, received, own.sums, hubs);
    fill(memory, received, grid_share(received.count), [](int) { return 0; });
    grid_sync();
    float base = 1.0F / vertices;
    for (int step = 0;; ++step) {
      const int now = step % 2 * (received.count / 2), next = received.count / 2 - now;
      double stranded = 0;
      Rows::for_batches(vertices, [&](int first, int count) {
        stage(memory, received, {0, count}, From{now + first}, own.ranks);
        for (int j = lane(); j < count; j += 32) own.ranks[j] = base + kDamping * own.ranks[j];
        if (step == iterations) return unstage(memory, result, {0, count}, From{first}, own.ranks);
        fill(memory, received, {now + first, now + first + count}, [](int) { return 0; });
        own.rows.load(memory, starts, first, count);
        for (int j = lane(); j < count; j += 32) {
          const int degree = own.rows.starts[j + 1] - own.rows.starts[j];
          if (degree == 0) stranded += own.ranks[j];
          own.ranks[j] /= max(degree, 1);
        }
        const auto spread = [&](const Entries<W>& arcs) {
          const auto ends = arcs.own(memory, heads);
          sums.push(pack_of<W>([&](int k) { return ends[k] < 0 ? kNone : next + ends[k]; }),
                    pack_of<W>([&](int) { return own.ranks[arcs.row]; }));
        };
        own.rows.template walk<W>(count, [](int) { return true; }, spread);
      });
      if (step == iterations) return;
      sums.finish();
      const double all = grid_sum(memory, own, stranded, step % 2 * kMaxBlocks);
      base = float((0.15 + 0.85 * all) / vertices);
    }
  }

  /// A barrier of the grid, too.
  __device__ __forceinline__ double grid_sum(M& memory, Own& own, double value, int first) const {
    const auto block_sum = [&](double term) {
      const double sum = running_sum(term);
      __syncthreads();
      if (lane() == 31) own.part = float(sum);
      __syncthreads();
      double all = 0;
      for (int w = 0; w < warps(); ++w) all += (&own)[w - warp()].part;
      return all;
    };
    const float part = float(block_sum(value));
    if (is_first_warp()) memory.put(parts, lane() == 0 ? first + int(blockIdx.x) : kNone, part);
    grid_sync();
    double sum = 0;
#pragma unroll 1
    for (int b = threadIdx.x; b - lane() < int(gridDim.x); b += blockDim.x) {
      const float other = memory.read(parts, b < int(gridDim.x) ? first + b : kNone);
      sum += b < int(gridDim.x) ? other : 0;
    }
    return block_sum(sum);
  }

  Array<int> starts, heads;
  Array<float> received, parts, result;
  int vertices, iterations;
};

}  // namespace lite_kernels
