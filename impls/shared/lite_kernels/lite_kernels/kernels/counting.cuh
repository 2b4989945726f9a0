// The regular benchmarks whose answers are whole numbers.
#pragma once

#include "lite_kernels/runs.cuh"
#include "lite_kernels/updates.cuh"

namespace lite_kernels {

/// A block pairs one point for each thread with as many others. It counts the pairs that reach each
/// edge, and the first block sums those counts at the end.
template <class M>
struct Tpacf : Kernel {
  static constexpr bool kRigid = true;
  static constexpr int kTile = 32 * kWarps, kEdges = 19, kBins = 20, kCounters = 3 * kBins;
  static constexpr int kRare = 10;  ///< Few pairs reach the edges before this one.
  using Count = unsigned long long;

  struct alignas(16) Shared {
    float points[6 * kTile];
    float edges[kBins];
    Count reached[kCounters];  ///< For each kind of pair: each edge's, then the number of all.
    Count bins[kCounters];
  };

  explicit Tpacf(const Arguments& a)
      : Kernel{sizeof(Shared)},
        points(a.array<float>("points")),
        edges(a.array<float>("edges")),
        parts(a.array<unsigned>("parts")),
        result(a.array<unsigned>("result")),
        count(a.size("points")),
        sets(a.size("sets")) {}

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    Shared& s = *reinterpret_cast<Shared*>(shared);
    if (threadIdx.x < kCounters) s.reached[threadIdx.x] = 0;
    stage(memory, edges, block_share(kEdges), From{0}, s.edges);
    // Jobs up to `sets` pair a set with itself, and the rest pair the observed set with another.
    const int tiles = parts_of(count, kTile);
    int turn = 0;
    for (int job = 0; job <= 2 * sets; ++job) {
      const int one = job <= sets ? job : 0, other = job <= sets ? job : job - sets;
      for (int i = 0; i < tiles; ++i) {
        for (int j = one == other ? i : 0; j < tiles;
             ++j, turn = turn + 1 < int(gridDim.x) ? turn + 1 : 0) {
          if (turn == int(blockIdx.x)) pair(memory, s, one, i * kTile, other, j * kTile);
        }
      }
    }
    __syncthreads();
    auto* const words = reinterpret_cast<unsigned*>(s.reached);
    unstage(memory, parts, block_share(2 * kCounters), From{int(blockIdx.x) * 2 * kCounters},
            words);
    grid_sync();
    if (blockIdx.x == 0) total(memory, s);
  }

  __device__ __forceinline__ void pair(M& memory, Shared& s, int one, int top, int other,
                                       int left) const {
    const int pitch = round_up(count, 4);
    __syncthreads();
    const auto source = [&](int n) {
      const int row = n / kTile, column = (row < 3 ? top : left) + n % kTile;
      return column < pitch ? (3 * (row < 3 ? one : other) + row % 3) * pitch + column : kNone;
    };
    stage(memory, points, block_share(6 * kTile), source, s.points);
    __syncthreads();
    const int own = threadIdx.x, end = top + own < count ? min(count - left, int{kTile}) : 0;
    const int first = min(one == other && top == left ? own + 1 : 0, end);
    const float x = s.points[own], y = s.points[kTile + own], z = s.points[2 * kTile + own];
    const auto bounds = pack_of<kEdges>([&](int e) { return s.edges[e]; });
    float reached[kBins] = {};
    reached[kEdges] = float(end - first);
#pragma unroll 2
    for (int j = first & ~31; j < end; ++j) {
      const float* const p = s.points + 3 * kTile + j;
      const float product = __fadd_rn(__fadd_rn(__fmul_rn(x, p[0]), __fmul_rn(y, p[kTile])),
                                      __fmul_rn(z, p[2 * kTile]));
      const float dot = j < first ? -2 : product;
#pragma unroll
      for (int e = kRare; e < kEdges; ++e) reached[e] += dot >= bounds[e];
      if (dot >= bounds[kRare - 1]) {
#pragma unroll
        for (int e = 0; e < kRare; ++e) reached[e] += dot >= bounds[e];
      }
    }
    int mine = 0;
#pragma unroll
    for (int e = 0; e < kBins; ++e) {
      const int sum = __shfl_sync(kWholeWarp, running_sum(int(reached[e])), 31);
      mine = lane() == e ? sum : mine;
    }
    const int kind = one != other ? 2 : one != 0;
    if (lane() < kBins) atomicAdd(s.reached + kind * kBins + lane(), Count(mine));
  }

  __device__ __forceinline__ void total(M& memory, Shared& s) const {
    const auto add = [&](int n, const auto& pack) {
#pragma unroll
      for (int k = 0; k < M::kWidth; ++k) {
        if (pack[k] != 0)
          atomicAdd(s.reached + (n + k) / 2 % kCounters, Count(pack[k]) << (n + k) % 2 * 32);
      }
    };
    load_run(memory, parts, block_share((gridDim.x - 1) * 2 * kCounters), From{2 * kCounters}, add);
    __syncthreads();
    if (const int n = threadIdx.x; n < kCounters) {
      s.bins[n] = s.reached[n] - (n % kBins == 0 ? 0 : s.reached[n - 1]);
    }
    __syncthreads();
    unstage(memory, result, block_share(2 * kCounters), From{0},
            reinterpret_cast<unsigned*>(s.bins));
  }

  Array<float> points, edges;
  Array<unsigned> parts, result;
  int count, sets;
};

/// A block takes a group of macroblocks, and a thread one offset of one of them. The sums go
/// through shared memory, so that each block of 16-bit results has one writer. Pixels have 8 bits.
template <class M>
struct Sad : Kernel {
  static constexpr int W = M::kWidth, kSums = 41;

  explicit Sad(const Arguments& a)
      : frame(a.array<unsigned>("frame")),
        reference(a.array<unsigned>("reference")),
        result(a.array<unsigned>("result")),
        width(a.size("width")),
        height(a.size("height")),
        group(a.size("group")),
        span(2 * a.size("reach") + 1),
        window(round_up(16 * group + span - 1, 8)) {
    pixel_bytes = round_up(256 * group + window * (15 + span) + 4, 16);
    batch = std::clamp((a.room - pixel_bytes) / (2 * kSums) / 32 * 32, 32, 32 * a.warps);
    shared_bytes = pixel_bytes + 2 * kSums * batch;
  }

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    auto* const pixels = reinterpret_cast<std::uint16_t*>(shared);  // Two in each.
    auto* const sums = reinterpret_cast<std::uint16_t*>(shared + pixel_bytes);
    const int across = width / 16 / group, tasks = group * span * span;
    for (int item = blockIdx.x; item < across * (height / 16); item += gridDim.x) {
      const int top = item / across * 16, left = item % across * 16 * group;
#pragma unroll 1
      for (int part = 0; part < 2; ++part) {
        const int row = part == 0 ? 8 * group : window / 2;
        const int pitch = (part == 0 ? width : round_up(width + span - 1, 8)) / 2;
        const auto source = [&](int n) { return (top + n / row) * pitch + left / 2 + n % row; };
        const auto narrow = [&](int n, const Pack<unsigned, W>& pack) {
#pragma unroll
          for (int k = 0; k < W; ++k)
            pixels[part * 128 * group + n + k] = __byte_perm(pack[k], 0, 0x20);
        };
        load_run(memory, part == 0 ? frame : reference,
                 block_share(row * (part == 0 ? 16 : 15 + span)), source, narrow);
      }
      for (int first = 0; first < tasks; first += batch) {
        const int some = min(batch, tasks - first), task = first + threadIdx.x;
        __syncthreads();
        if (int(threadIdx.x) < some) compare(shared, task, sums + kSums * threadIdx.x);
        __syncthreads();
        unstage(memory, result, block_share(parts_of(kSums * some, 2)),
                From{item * (round_up(kSums * tasks, 8) / 2) + kSums * first / 2},
                reinterpret_cast<unsigned*>(sums));
      }
    }
  }

  __device__ __forceinline__ void compare(char* pixels, int task, std::uint16_t* sums) const {
    const int block = task / (span * span), dy = task / span % span, dx = task % span;
    auto* own = reinterpret_cast<unsigned*>(pixels + 16 * block);
    const auto* other =
        reinterpret_cast<const unsigned*>(pixels + 256 * group + dy * window) + 4 * block + dx / 4;
    unsigned squares[16] = {};
#pragma unroll
    for (int y = 0; y < 16; ++y, own += 4 * group, other += window / 4) {
      const auto row = pack_at<4>(own);
#pragma unroll
      for (int x = 0; x < 4; ++x) {
        squares[y / 4 * 4 + x] += __vsadu4(row[x], __funnelshift_r(other[x], other[x + 1], 8 * dx));
      }
    }
    sums = partition<4, 4>(squares, sums);
    sums = partition<2, 4>(squares, sums);
    sums = partition<4, 2>(squares, sums);
    sums = partition<2, 2>(squares, sums);
    sums = partition<1, 2>(squares, sums);
    sums = partition<2, 1>(squares, sums);
    partition<1, 1>(squares, sums);
  }

  /// Writes the sums of the blocks of so many squares down and across, and returns their end.
  template <int kDown, int kAcross>
  __device__ __forceinline__ static std::uint16_t* partition(const unsigned (&squares)[16],
                                                             std::uint16_t* sums) {
#pragma unroll
    for (int corner = 0; corner < 16; ++corner) {
      if (corner / 4 % kDown != 0 || corner % kAcross != 0) continue;
      unsigned sum = 0;
#pragma unroll
      for (int i = 0; i < kDown * kAcross; ++i)
        sum += squares[corner + i / kAcross * 4 + i % kAcross];
      *sums++ = sum;
    }
    return sums;
  }

  Array<unsigned> frame, reference, result;
  int width, height, group, span, window, pixel_bytes, batch;
};

/// Each block counts the bins round the peak in shared memory, and the others with atomics on
/// words. A last pass turns the words into bytes.
template <class M>
struct Histo : Kernel {
  static constexpr int W = M::kWidth, kWords = 128;
  using Sums = Updates<M, unsigned, Add>;

  struct alignas(16) Own {
    unsigned words[kWords];
    typename Sums::Queue sums;
  };

  explicit Histo(const Arguments& a)
      : pixels(a.array<unsigned>("pixels")),
        counters(a.array<unsigned>("counters")),
        result(a.array<unsigned>("result")),
        count(a.size("pixels")),
        bins(a.size("bins")) {
    const int own = a.warps * sizeof(Own);
    window = std::clamp((a.room - own) / 4, 1, std::min(parts_of(bins, 2), 8192));
    shared_bytes = own + 4 * window;
  }

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    Own& own = reinterpret_cast<Own*>(shared)[warp()];
    auto* const inner = reinterpret_cast<unsigned*>(shared + warps() * sizeof(Own));
    for (int n = threadIdx.x; n < window; n += blockDim.x) inner[n] = 0;
    const Range own_bins = grid_share(bins, 16);
#pragma unroll 1
    for (int n = own_bins.first + lane(); n - lane() < own_bins.end; n += 32) {
      memory.put(counters, n < own_bins.end ? n : kNone, 0U);
    }
    const int low = min(max(median(memory) - window / 2, 0), bins - window);
    grid_sync();

    Sums sums(memory, counters, own.sums);
    const Range mine = grid_share(count);
    const int end = round_up(mine.end, 4);
    const auto place = [&](int strip) {
      return strip + lane() * W < end ? strip + lane() * W : kNone;
    };
#pragma unroll 1
    for (int strip = mine.first; strip < end; strip += 32 * W) {
      const int index = place(strip);
      const auto pack = load(memory, pixels, index);
      const auto outer = pack_of<W>([&](int k) {
        if (index < 0 || index + k >= count) return kNone;
        if (pack[k] - low >= unsigned(window)) return int(pack[k]);
        atomicAdd(inner + (pack[k] - low), 1);
        return kNone;
      });
      sums.push(outer, pack_of<W>([](int) { return 1U; }));
    }
    __syncthreads();
    // Blocks start at different places, to meet less often.
    for (int strip = 32 * lite::detail::uniform(warp()); strip < window; strip += blockDim.x) {
      const int n = (strip + lane() + blockIdx.x * window / gridDim.x) % window;
      sums.push(strip + lane() < window && inner[n] != 0 ? low + n : kNone, inner[n]);
    }
    sums.finish();
    grid_sync();

#pragma unroll 1
    for (int first = own_bins.first; first < own_bins.end; first += 4 * kWords) {
      const int some = min(own_bins.end - first, 4 * kWords);
#pragma unroll 1
      for (int n = lane(); n - lane() < some; n += 32) {
        const unsigned sum = memory.read(counters, n < some ? first + n : kNone);
        reinterpret_cast<std::uint8_t*>(own.words)[n] = min(sum, 255U);
      }
      unstage(memory, result, {0, parts_of(some, 4)}, From{first / 4}, own.words);
    }
  }

  /// Of the first few pixels.
  __device__ __forceinline__ int median(M& memory) const {
    const int some = min(count, 32);
    const unsigned mine = memory.read(pixels, lane() < some ? lane() : kNone);
    int rank = 0;
    for (int i = 0; i < some; ++i) {
      const unsigned other = __shfl_sync(kWholeWarp, mine, i);
      rank += other < mine || (other == mine && i < lane());
    }
    const unsigned middle = __ballot_sync(kWholeWarp, lane() < some && rank == some / 2);
    return __shfl_sync(kWholeWarp, mine, __ffs(middle) - 1);
  }

  Array<unsigned> pixels, counters, result;
  int count, bins, window;
};

}  // namespace lite_kernels
