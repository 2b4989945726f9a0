// Shortest paths.
#pragma once

#include "lite_kernels/rows.cuh"
#include "lite_kernels/tile.cuh"
#include "lite_kernels/updates.cuh"
#include "lite_kernels/vote.cuh"

namespace lite_kernels {

inline constexpr int kNoPath = 0x7fffffff;

/// Floyd and Warshall's, 128 vertices at a time: the tiles in their row and column, then the rest,
/// of which one is closed for the next turn. A sum past kNoPath may be dropped, since every part of
/// a shortest path is one, and fits.
template <class M>
struct Fw : Kernel {
  static constexpr bool kRigid = true, kLarge = true;
  static constexpr int kSide = 128;
  using Own = Tile<M, int, 8>;

  explicit Fw(const Arguments& a)
      : Kernel{sizeof(typename Own::Shared)},
        lengths(a.array<int>("lengths")),
        distances{a.array<int>("result"), a.size("vertices"), round_up(a.size("vertices"), 4)},
        has_negative(a.size("has_negative") != 0) {}

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    auto& staged = *reinterpret_cast<typename Own::Shared*>(shared);
    map(memory, lengths, distances.array, grid_share(lengths.count), [](int x) { return x; });
    const int others = parts_of(distances.rows, kSide) - 1;
#pragma unroll 1
    for (int step = -1; step < 2 * (others + 1); ++step) {
      grid_sync();
      const int pivot = step / 2, k = pivot * kSide, next = step < 0 ? 0 : k + kSide;
      const auto other = [&](int n) { return (n + (n >= pivot)) * kSide; };
      const int tiles = step < 0 ? 1 : step % 2 == 0 ? 2 * others : others * others;
#pragma unroll 1
      for (int t = blockIdx.x; t < tiles; t += gridDim.x) {
        Own tile{k, k, {}};
        if (step % 2 == 0) (t % 2 == 0 ? tile.top : tile.left) = other(t / 2);
        if (step % 2 == 1) {
          // The last block has the fewest tiles, so it gets the one that is to be closed.
          const int turned =
              (t + pivot * (others + 1) + tiles + 1 - min(int(gridDim.x), tiles)) % tiles;
          tile = {other(turned / others), other(turned % others), {}};
        }
        tile.load(memory, distances, kNoPath);
        const Range depths{k, step < 0 ? k : min(k + kSide, distances.rows)};
        tile.multiply(memory, distances, distances, depths, kNoPath, staged, [&](auto& operands) {
          with_sum([&](const auto& shorter) { tile.accumulate(operands, shorter); });
        });
        if (tile.top == next && tile.left == next) {
          __syncthreads();
          with_sum([&](const auto& shorter) { close(tile, staged.b, shorter); });
        }
        tile.store(memory, distances);
      }
    }
  }

  /// Calls use(shorter), where shorter(d, a, b) is the least of d and a + b.
  template <class Use>
  __device__ __forceinline__ void with_sum(const Use& use) const {
    if (has_negative) {
      use([](int d, int a, int b) {
        const int sum = int(unsigned(a) + unsigned(b));
        return max(a, b) != kNoPath && (b < 0 || sum >= a) ? min(d, sum) : d;
      });
    } else {
      use([](int d, int a, int b) { return int(min(unsigned(d), unsigned(a) + unsigned(b))); });
    }
  }

  /// Within one tile. The pivot's row goes through shared memory, and its column through shuffles.
  template <class Shorter>
  __device__ __forceinline__ void close(Own& tile, int* rows, const Shorter& shorter) const {
    constexpr int W = M::kWidth;
#pragma unroll 1
    for (int k = 0; k < min(kSide, distances.rows - tile.top); ++k) {
      int* const row = rows + k % 2 * kSide;
      if (warp() == k / 8) {
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          row[Own::column(j)] = pack_of<8>([&](int r) { return tile.sums[r][j]; }).choose(k % 8);
        }
      }
      __syncthreads();
      const auto onward = Own::own_of(row);
#pragma unroll
      for (int r = 0; r < 8; ++r) {
        const int held = tile.sums[r].choose(W == 4 ? k % 4 : k / 32);
        const int there = __shfl_sync(kWholeWarp, held, k / W % 32);
#pragma unroll
        for (int j = 0; j < 4; ++j) tile.sums[r][j] = shorter(tile.sums[r][j], there, onward[j]);
      }
    }
  }

  Array<int> lengths;
  Matrix<int> distances;
  bool has_negative;
};

/// Bellman and Ford's. A bitmap marks the vertices that came nearer in the last round.
template <class M>
struct Sssp : Kernel {
  static constexpr int W = M::kWidth, kMost = 64;
  using Nearer = Updates<M, unsigned, Least>;
  using Marks = Updates<M, unsigned, Either>;

  struct Own {
    Rows rows;  ///< Row 2i is the ith vertex, so that each has both its ends.

    unsigned distances[kMost];
    typename M::Scratch scratch;
    typename Nearer::Queue nearer;
    typename Marks::Queue marks;
  };

  /// The block's marked vertices, which its warps then share evenly.
  struct alignas(16) Front {
    static constexpr int kSize = 2048;
    int vertices[kSize];
    int count;  ///< Of those that asked for a place.
  };

  explicit Sssp(const Arguments& a)
      : Kernel{int(sizeof(Front)) + PerWarp<Own>::bytes(a.warps)},
        starts(a.array<int>("starts")),
        heads(a.array<int>("heads")),
        flags(a.array<int>("flags")),
        weights(a.array<unsigned>("weights")),
        distances(a.array<unsigned>("result")),
        marks(a.array<unsigned>("marks")),
        source(a.size("source") - 1) {}

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    Front& front = *reinterpret_cast<Front*>(shared);
    Own& own = PerWarp<Own>::in(shared + sizeof front).own();
    Vote<M> vote(memory, flags, PerWarp<Own>::in(shared + sizeof front).vote);
    fill(memory, distances, grid_share(distances.count),
         [&](int v) { return v == source ? 0 : kNoPath; });
    fill(memory, marks, grid_share(marks.count),
         [&](int n) { return n == source / 32 ? 1U << source % 32 : 0; });
    grid_sync();
    Nearer nearer(memory, distances, own.nearer);
    Marks marked(memory, marks, own.marks);
    const int words = marks.count / 2;
    // Warps take turns at the bitmap's blocks, since a front often lies in a few long runs.
    const int stride = warps() * gridDim.x, turn = warp() * gridDim.x + blockIdx.x;
    for (int now = 0, more = true; more; now = words - now) {
      bool found = false;
#pragma unroll 1
      for (int first = turn; first - turn < words / 4; first += 32 * stride) {
        const int blocks = lite::detail::uniform(min(parts_of(words / 4 - first, stride), 32));
        const auto place = [&](int n) { return now + 4 * (first + n / 4 * stride) + n % 4; };
        auto* const staged = reinterpret_cast<unsigned*>(own.rows.before);
        clear(staged);
        stage(memory, marks, {0, 4 * blocks}, place, staged);
        Pack<unsigned, 4> bits = pack_at<4>(staged + 4 * lane());
        if (any((bits[0] | bits[1] | bits[2] | bits[3]) != 0)) {
          store_run(memory, marks, {0, 4 * blocks}, place, [](int) { return Pack<unsigned, W>{}; });
        }
        for (int asked = Front::kSize + 1; asked > Front::kSize;) {
          asked = take(bits, 128 * (first + lane() * stride), front);
          const Range mine = share(min(asked, int{Front::kSize}), 8, warp(), warps());
#pragma unroll 1
          for (int i = mine.first; i < mine.end; i += kMost) {
            found |= relax(memory, own, front.vertices + i, min(mine.end - i, int{kMost}), nearer,
                           marked, words - now);
          }
        }
      }
      nearer.finish();
      marked.finish();
      more = vote(found);
    }
  }

  /// The whole block lists as many marked vertices as fit, and clears their bits.
  __device__ __forceinline__ static int take(Pack<unsigned, 4>& bits, int first, Front& front) {
    const int own = __popc(bits[0]) + __popc(bits[1]) + __popc(bits[2]) + __popc(bits[3]);
    const int through = running_sum(own);
    __syncthreads();
    if (threadIdx.x == 0) front.count = 0;
    __syncthreads();
    const int start = lane() == 31 ? atomicAdd(&front.count, through) : 0;
    int place = __shfl_sync(kWholeWarp, start, 31) + through - own;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      for (; bits[k] != 0 && place < Front::kSize; bits[k] &= bits[k] - 1) {
        front.vertices[place++] = first + 32 * k + __ffs(bits[k]) - 1;
      }
    }
    __syncthreads();
    return lite::detail::uniform(front.count);
  }

  __device__ __forceinline__ bool relax(M& memory, Own& own, const int* vertices, int count,
                                        Nearer& nearer, Marks& marked, int next) const {
#pragma unroll 1
    for (int first = 0; first < 2 * count; first += 32 * W) {
      const auto slot = [&](int k) { return first + 32 * k + lane(); };
      const auto vertex = [&](int i) { return i < count ? vertices[i] : kNone; };
      const auto ends = pack_of<W>(
          [&](int k) { return slot(k) < 2 * count ? vertex(slot(k) / 2) + slot(k) % 2 : kNone; });
      const auto found = memory.gather(starts, ends, own.scratch);
#pragma unroll
      for (int k = 0; k < W; ++k) own.rows.starts[slot(k)] = found[k];
    }
#pragma unroll 1
    for (int first = 0; first < count; first += 32) {
      const int i = first + lane();
      own.distances[i] = memory.read(distances, i < count ? vertices[i] : kNone);
    }
    __syncwarp();
    bool found = false;
    const auto try_arcs = [&](const Entries<W>& arcs) {
      const auto fetched = arcs.fetch(memory, weights);
      auto ends = arcs.own(memory, heads);
      const auto known = memory.gather(distances, ends, own.scratch);
      auto sums = memory.open(weights, arcs.index, fetched);
#pragma unroll
      for (int k = 0; k < W; ++k) {
        if (ends[k] >= 0) sums[k] += own.distances[arcs.row / 2];
        if (ends[k] >= 0 && sums[k] >= known[k]) ends[k] = kNone;
        found |= ends[k] >= 0;
      }
      nearer.push(ends, sums);
      marked.push(pack_of<W>([&](int k) { return ends[k] < 0 ? kNone : next + ends[k] / 32; }),
                  pack_of<W>([&](int k) { return 1U << (ends[k] & 31); }));
    };
    own.rows.template walk<W>(2 * count - 1, [](int row) { return row % 2 == 0; }, try_arcs);
    return found;
  }

  Array<int> starts, heads, flags;
  Array<unsigned> weights, distances, marks;
  int source;
};

}  // namespace lite_kernels
