// Two steps of reconstructing a magnetic resonance image.
#pragma once

#include "lite_kernels/formulas.cuh"
#include "lite_kernels/runs.cuh"
#include "lite_kernels/updates.cuh"

namespace lite_kernels {

/// A warp spreads one sample at a time, with atomic additions to pairs of cells. Every spoke
/// crosses the centre of the grid, so a block sums that part in shared memory first.
template <class M>
struct Gridding : Kernel {
  using Pair = Pack<float, 4>;
  using Sums = Updates<M, Pair, Add>;

  struct alignas(16) Own {
    float positions[96], values[64], weights[32];
    typename Sums::Queue sums;
  };

  explicit Gridding(const Arguments& a)
      : positions(a.array<float>("positions")),
        values(a.array<float>("values")),
        weights(a.array<float>("weights")),
        words(a.array<float>("result")),
        pairs(a.array<Pair>("result")),
        samples(a.size("samples")),
        side(a.size("side")),
        pitch(parts_of(side, 2)),
        centre(side < 32 ? 4 : 16) {
    pairs.count /= 4;
    const auto bytes = [&] { return int(a.warps * sizeof(Own)) + 8 * centre * centre * centre; };
    while (bytes() > a.room && centre > 2) centre /= 2;
    shared_bytes = bytes();
    corner = (side - centre) / 4 * 2;
  }

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    Own& own = reinterpret_cast<Own*>(shared)[warp()];
    Pair* const inner = reinterpret_cast<Pair*>(shared + warps() * sizeof(Own));
    const int inner_pairs = centre * centre * centre / 2;
    for (int n = threadIdx.x; n < inner_pairs; n += blockDim.x) inner[n] = {};
    fill(memory, words, grid_share(words.count), [](int) { return 0; });
    grid_sync();
    Sums sums(memory, pairs, own.sums);
    const Range mine = grid_share(samples, 4);
#pragma unroll 1
    for (int first = mine.first; first < mine.end; first += 32) {
      const int count = min(mine.end - first, 32);
      __syncwarp();
      stage(memory, positions, {0, 3 * count}, From{3 * first}, own.positions);
      stage(memory, values, {0, 2 * count}, From{2 * first}, own.values);
      stage(memory, weights, {0, count}, From{first}, own.weights);
      for (int s = 0; s < count; ++s) spread(own, s, inner, sums);
    }
    __syncthreads();
    // Blocks start at different places, to meet less often.
    for (int strip = 32 * lite::detail::uniform(warp()); strip < inner_pairs; strip += blockDim.x) {
      const int n = (strip + lane() + blockIdx.x * inner_pairs / gridDim.x) % inner_pairs;
      const int row = n / (centre / 2), z = corner + row / centre, y = corner + row % centre;
      const int index = (z * side + y) * pitch + corner / 2 + n % (centre / 2);
      sums.push(strip + lane() < inner_pairs ? index : kNone, inner[n]);
    }
    sums.finish();
  }

  /// Lane 4a + i works out cell i along axis a. Then each two lanes take one of the 16 rows.
  __device__ __forceinline__ void spread(const Own& own, int s, Pair* inner, Sums& sums) const {
    const float at = own.positions[3 * s + lane() / 4 % 3], nearest = floorf(at) + (lane() % 4 - 1);
    const float share = window(nearest - at);
    const int cell = int(nearest) + (nearest < 0 ? side : nearest >= side ? -side : 0);
    const auto of = [](auto value, int source) { return __shfl_sync(kWholeWarp, value, source); };
    const int z = of(cell, lane() / 8), y = of(cell, 4 + lane() / 2 % 4);
    const float row = own.weights[s] * of(share, lane() / 8) * of(share, 4 + lane() / 2 % 4);
    const float real = row * own.values[2 * s], imaginary = row * own.values[2 * s + 1];
    Pack<int, 2> indices;
    Pack<Pair, 2> terms;
#pragma unroll
    for (int k = 0; k < 2; ++k) {
      const int i = 2 * k + lane() % 2, x = of(cell, 8 + i);
      const float here = of(share, 8 + i), next = of(share, 8 + (i + 1) % 4);
      const float even = x % 2 == 0 ? here : 0;
      const float odd = x % 2 == 1 ? here : i < 3 && x + 1 < side ? next : 0;
      terms[k] = {real * even, imaginary * even, real * odd, imaginary * odd};
      indices[k] = i == 0 || x % 2 == 0 ? (z * side + y) * pitch + x / 2 : kNone;
      const unsigned cz = z - corner, cy = y - corner, cx = x - corner;
      if (indices[k] >= 0 && (cz | cy | cx) < unsigned(centre)) {
        Pair& sum = inner[((cz * centre + cy) * centre + cx) / 2];
#pragma unroll
        for (int j = 0; j < 4; ++j) atomicAdd(&sum[j], terms[k][j]);
        indices[k] = kNone;
      }
    }
    sums.push(indices, terms);
  }

  Array<float> positions, values, weights, words;
  Array<Pair> pairs;
  int samples, side, pitch;
  int centre, corner;  ///< The side of the part in shared memory, a power of two, and its start.
};

/// A thread takes a voxel. The samples stay in shared memory if they all fit.
template <class M>
struct MriQ : Kernel {
  static constexpr int W = M::kWidth;

  explicit MriQ(const Arguments& a)
      : frequencies(a.array<float>("frequencies")),
        phi(a.array<float>("phi")),
        voxels(a.array<float>("voxels")),
        result(a.array<float>("result")),
        samples(frequencies.count / 3),
        count(voxels.count / 3) {
    const int tile = 3 * 4 * 32 * a.warps;
    held = std::clamp((a.room - tile) / 64 * 4, 4, samples);
    shared_bytes = tile + 16 * held;
  }

  __device__ __forceinline__ void run(M& memory, char* shared) const {
    auto* const waves = reinterpret_cast<Pack<float, 4>*>(shared);
    float* const tile = reinterpret_cast<float*>(waves + held);
    const int size = blockDim.x;
    const Range mine = share(count, 32, blockIdx.x, gridDim.x);
    for (int first = mine.first; first < mine.end; first += size) {
      const int some = min(size, mine.end - first);
      __syncthreads();
      stage(
          memory, voxels, block_share(3 * some),
          [&](int n) { return n / some * count + first + n % some; }, tile);
      __syncthreads();
      const int own = min(int(threadIdx.x), some - 1);
      const float z = tile[own], y = tile[some + own], x = tile[2 * some + own];
      float real = 0, imaginary = 0;
      for (int done = 0; done < samples; done += held) {
        const int terms = min(held, samples - done);
        if (held < samples || first == mine.first) load_waves(memory, waves, done, terms);
        if (32 * warp() >= some) continue;
#pragma unroll 4
        for (int s = 0; s < terms; ++s) {
          const Pack<float, 4> wave = waves[s];
          const auto [cosine, sine] = phasor(fmaf(wave[0], z, fmaf(wave[1], y, wave[2] * x)));
          real = fmaf(wave[3], cosine, real);
          imaginary = fmaf(wave[3], sine, imaginary);
        }
      }
      __syncthreads();
      pack_at<2>(tile + 2 * threadIdx.x) = {real, imaginary};
      __syncthreads();
      unstage(memory, result, block_share(2 * some), From{2 * first}, tile);
    }
  }

  /// Each sample's three frequencies and its power.
  __device__ __forceinline__ void load_waves(M& memory, Pack<float, 4>* waves, int first,
                                             int terms) const {
    __syncthreads();
#pragma unroll 1
    for (int part = 0; part < 5; ++part) {
      const auto keep = [&](int n, const Pack<float, W>& pack) {
#pragma unroll
        for (int k = 0; k < W; ++k) {
          float& word = waves[n + k][min(part, 3)];
          word = part < 3 ? pack[k] : fmaf(pack[k], pack[k], part == 4 ? word : 0);
        }
      };
      load_run(memory, part < 3 ? frequencies : phi, block_share(terms),
               From{part % 3 * samples + first}, keep);
    }
    __syncthreads();
  }

  Array<float> frequencies, phi, voxels, result;
  int samples, count;  ///< Both padded to whole blocks, with zeros.
  int held;
};

}  // namespace lite_kernels
