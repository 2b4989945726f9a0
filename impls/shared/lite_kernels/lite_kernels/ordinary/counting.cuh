// Two regular benchmarks whose answers are whole numbers.
#pragma once

#include "cipherbench/cuda/shared_memory.cuh"
#include "lite_kernels/ordinary/run.cuh"

namespace lite_kernels::ordinary {

inline constexpr int kAngles = 20;

struct Point {
  float x, y, z;
};

template <class Access>
__device__ __forceinline__ Point point_of(const Access& memory, const Array<float>& points, int set,
                                          int index, int count) {
  const int pitch = round_up(count, 4), first = 3 * set * pitch + index;
  if (const auto lanes = memory.where(index < count)) {
    const auto x = lanes.start(points[first]), y = lanes.start(points[first + pitch]);
    const auto z = lanes.start(points[first + 2 * pitch]);
    return {lanes.finish(x), lanes.finish(y), lanes.finish(z)};
  }
  return {};
}

/// A block makes one histogram: of the pairs within a set, or of those between the observed set and
/// a random one. Each warp counts in shared memory.
template <class Access>
__global__ void tpacf_histograms(const __grid_constant__ Access memory, Array<float> points,
                                 Array<float> edges, Array<unsigned> result, int count, int sets) {
  __shared__ Point tile[kThreads];
  __shared__ float bounds[kThreads];
  __shared__ unsigned counts[kThreads / 32][kAngles];
  const int own = threadIdx.x, histogram = blockIdx.x;
  const bool within = histogram <= sets;
  const int second = within ? histogram : histogram - sets, first = within ? second : 0;
  const auto edge = memory.where(own < kAngles - 1);
  bounds[own] = edge ? edge.load(edges[own]) : 0;
  unsigned long long total = 0;  // Two threads keep each, for its two words.
  for (int i = 0; i < count; i += kThreads) {
    if (lane() < kAngles) counts[warp()][lane()] = 0;
    tile[own] = point_of(memory, points, first, i + own, count);
    __syncthreads();
    for (int j = within ? i : 0; j < count; j += kThreads) {
      const Point b = point_of(memory, points, second, j + own, count);
      const int pairs = j + own < count ? min((within ? j + own : count) - i, kThreads) : 0;
      for (int k = 0; k < pairs; ++k) {
        const Point a = tile[k];
        const float dot =
            __fadd_rn(__fadd_rn(__fmul_rn(a.x, b.x), __fmul_rn(a.y, b.y)), __fmul_rn(a.z, b.z));
        int low = 0;
        for (int high = kAngles - 1; low < high;) {
          const int middle = (low + high) / 2;
          dot < bounds[middle] ? low = middle + 1 : high = middle;
        }
        atomicAdd(&counts[warp()][low], 1U);
      }
    }
    __syncthreads();
    for (int w = 0; w < kThreads / 32 && own < 2 * kAngles; ++w) total += counts[w][own / 2];
    __syncthreads();
  }
  if (const auto lanes = memory.where(own < 2 * kAngles)) {
    lanes.store(result[2 * kAngles * histogram + own], unsigned(total >> (own % 2 * 32)));
  }
}

template <class Access>
void tpacf(Run<Access>& run) {
  const int sets = run.size("sets");
  run.launch(tpacf_histograms<Access>, {dim3(2 * sets + 1)}, run.template array<float>("points"),
             run.template array<float>("edges"), run.template array<unsigned>("result"),
             run.size("points"), sets);
}

/// A macroblock has a row of sums for each of its 41 blocks. A word holds those of two offsets, and
/// no sum overflows its half.
struct Sums {
  // Where each shape of block starts, by its height and width.
  static constexpr int k16x16 = 0, k8x16 = 1, k16x8 = 3, k8x8 = 5, k4x8 = 9, k8x4 = 17, k4x4 = 25;
  static constexpr int kBlocks = 41;

  __device__ lite::Place<unsigned> at(int macroblock, int block, int word) const {
    return words[(macroblock * kBlocks + block) * pitch + word];
  }

  Array<unsigned> words;
  int pitch;
};

/// A block takes a macroblock, with its search window in shared memory. A thread takes one square
/// of 4 by 4 pixels at two offsets.
template <class Access>
__global__ void sad_squares(const __grid_constant__ Access memory, Array<unsigned> frame,
                            Array<unsigned> reference, Sums sums, int width, int reach) {
  auto* const words = reinterpret_cast<unsigned*>(cipherbench::cuda::dynamic_shared());
  const int top = blockIdx.x / (width / 16) * 16, left = blockIdx.x % (width / 16) * 16;
  const int side = 16 + 2 * reach, across = round_up(side, 8), span = 2 * reach + 1;
  const auto stage = [&](const Array<unsigned>& from, int pitch, int rows, int columns, int to) {
    for (int n = threadIdx.x; n < round_up(rows * columns, 32); n += kThreads) {
      const auto lanes = memory.where(n < rows * columns);
      const int index = (top + n / columns) * pitch + left / 2 + n % columns;
      const unsigned word = lanes ? lanes.load(from[index]) : 0;
      if (n < rows * columns) words[to + n] = word;
    }
  };
  stage(frame, width / 2, 16, 8, 0);
  stage(reference, round_up(width + 2 * reach, 8) / 2, side, across / 2, 128);
  __syncthreads();
  const auto* const own = reinterpret_cast<const std::uint16_t*>(words);
  const std::uint16_t* const searched = own + 256;
  for (int n = threadIdx.x; n < round_up(16 * sums.pitch, 32); n += kThreads) {
    const int square = n / sums.pitch, word = n % sums.pitch;
    unsigned both = 0;
    for (int half = 0; half < 2 && square < 16 && 2 * word + half < span * span; ++half) {
      const int offset = 2 * word + half, shift = offset / span * across + offset % span;
#pragma unroll
      for (int i = 0; i < 16; ++i) {
        const int y = square / 4 * 4 + i / 4, x = square % 4 * 4 + i % 4;
        both += unsigned(abs(own[16 * y + x] - searched[shift + across * y + x])) << (16 * half);
      }
    }
    if (const auto lanes = memory.where(square < 16)) {
      lanes.store(sums.at(blockIdx.x, Sums::k4x4 + square, word), both);
    }
  }
}

/// Joins the squares of one size into those of twice their side, and into the halves of these. A
/// macroblock has `Across` of the larger squares in a row.
template <class Access, int Across>
__global__ void sad_larger(const __grid_constant__ Access memory, Sums sums, int count) {
  constexpr bool kEights = Across == 2;
  constexpr int kSmall = kEights ? Sums::k4x4 : Sums::k8x8,
                kLarge = kEights ? Sums::k8x8 : Sums::k16x16;
  constexpr int kWide = kEights ? Sums::k4x8 : Sums::k8x16,
                kTall = kEights ? Sums::k8x4 : Sums::k16x8;
  const int n = thread_index(), word = n % sums.pitch, square = n / sums.pitch % (Across * Across);
  const int macroblock = n / sums.pitch / (Across * Across), y = square / Across,
            x = square % Across;
  const auto at = [&](int block) { return sums.at(macroblock, block, word); };
  if (const auto lanes = memory.where(n < count)) {
    const int corner = kSmall + 4 * Across * y + 2 * x, below = corner + 2 * Across;
    const lite::Started<unsigned> started[] = {lanes.start(at(corner)), lanes.start(at(corner + 1)),
                                               lanes.start(at(below)), lanes.start(at(below + 1))};
    const unsigned a = lanes.finish(started[0]), b = lanes.finish(started[1]);
    const unsigned c = lanes.finish(started[2]), d = lanes.finish(started[3]);
    lanes.store(at(kWide + 2 * y * Across + x), a + b);
    lanes.store(at(kWide + (2 * y + 1) * Across + x), c + d);
    lanes.store(at(kTall + 2 * square), a + c);
    lanes.store(at(kTall + 2 * square + 1), b + d);
    lanes.store(at(kLarge + square), a + b + c + d);
  }
}

template <class Access>
void sad(Run<Access>& run) {
  const auto words = [&](const char* name) { return run.template array<unsigned>(name); };
  const int width = run.size("width"), reach = run.size("reach"), side = 16 + 2 * reach;
  const int macroblocks = width / 16 * (run.size("height") / 16);
  const Sums sums{words("result"), run.size("pitch")};
  run.launch(sad_squares<Access>, {dim3(macroblocks), kThreads, 512 + 2 * side * round_up(side, 8)},
             words("frame"), words("reference"), sums, width, reach);
  const int count = macroblocks * sums.pitch;
  run.launch(sad_larger<Access, 2>, one_each(4 * count), sums, 4 * count);
  run.launch(sad_larger<Access, 1>, one_each(count), sums, count);
}

}  // namespace lite_kernels::ordinary
