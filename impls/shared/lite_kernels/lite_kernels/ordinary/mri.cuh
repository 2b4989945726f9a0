// Two steps of reconstructing a magnetic resonance image.
#pragma once

#include "lite_kernels/formulas.cuh"
#include "lite_kernels/ordinary/run.cuh"

namespace lite_kernels::ordinary {

/// Gridding sorts its samples into bins of so many cells a side, and then each cell gathers.
inline constexpr int kBinSide = 4, kBinCells = kBinSide * kBinSide * kBinSide;

struct alignas(16) Quad {
  float values[4];
};

struct Bins {
  __host__ __device__ int across() const { return parts_of(side, kBinSide); }
  __host__ __device__ int count() const { return across() * across() * across(); }

  Array<int> sizes, starts;
  Array<int> homes, ranks;  ///< Of each sample: its bin, and its place in that.
  Array<Quad> sorted;       ///< For each sample, its position and then its weighted value.
  int side, samples;
};

/// Each of the samples' six quantities is a row of whole blocks.
template <class Lanes>
__device__ __forceinline__ Quad three_of(const Lanes& lanes, const Array<float>& rows, int first,
                                         int sample, int samples) {
  const int pitch = round_up(samples, 4), index = first * pitch + sample;
  const auto a = lanes.start(rows[index]), b = lanes.start(rows[index + pitch]);
  const auto c = lanes.start(rows[index + 2 * pitch]);
  return {{lanes.finish(a), lanes.finish(b), lanes.finish(c)}};
}

template <class Access>
__global__ void gridding_bin(const __grid_constant__ Access memory, Array<float> rows, Bins bins) {
  const int i = thread_index();
  const auto lanes = memory.where(i < bins.samples);
  const Quad at = lanes ? three_of(lanes, rows, 0, i, bins.samples) : Quad{};
  int bin = 0;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    bin = bin * bins.across() + (int(floorf(at.values[axis])) + bins.side) % bins.side / kBinSide;
  }
  const int rank = i < bins.samples ? memory.atomic_add(bins.sizes[bin], 1) : 0;
  if (!lanes) return;
  lanes.store(bins.homes[i], bin);
  lanes.store(bins.ranks[i], rank);
}

/// One block sums the sizes of the bins before each.
template <class Access>
__global__ void gridding_scan(const __grid_constant__ Access memory, Bins bins) {
  __shared__ int of_warps[32];
  int before = 0;
  for (int i = threadIdx.x; i < round_up(bins.count(), blockDim.x); i += blockDim.x) {
    const auto lanes = memory.where(i < bins.count());
    const int size = lanes ? lanes.load(bins.sizes[i]) : 0, through = running_sum(size);
    if (lane() == 31) of_warps[warp()] = through;
    __syncthreads();
    int start = before + through - size;
    for (int w = 0; w < warps(); ++w) {
      start += w < warp() ? of_warps[w] : 0;
      before += of_warps[w];
    }
    if (lanes) lanes.store(bins.starts[i], start);
    __syncthreads();
  }
}

template <class Access>
__global__ void gridding_sort(const __grid_constant__ Access memory, Array<float> rows, Bins bins) {
  const int i = thread_index();
  const auto lanes = memory.where(i < bins.samples);
  if (!lanes) return;
  const auto home = lanes.start(bins.homes[i]), rank = lanes.start(bins.ranks[i]);
  const Quad at = three_of(lanes, rows, 0, i, bins.samples);
  const auto [real, imaginary, weight, unused] = three_of(lanes, rows, 3, i, bins.samples).values;
  const int bin = lanes.finish(home), within = lanes.finish(rank);
  if (i >= bins.samples) return;
  const int place = memory.read(bins.starts[bin]) + within;
  memory.write(bins.sorted[2 * place], at);
  memory.write(bins.sorted[2 * place + 1], Quad{{real * weight, imaginary * weight}});
}

/// The bins along one axis whose samples reach a bin's cells. They wrap round the grid.
struct Neighbours {
  __device__ Neighbours(int bin, const Bins& bins) {
    const int last = min(bin * kBinSide + kBinSide, bins.side);
    first = (bin * kBinSide - 2 + bins.side) % bins.side / kBinSide;
    const int steps = (last % bins.side / kBinSide - first + bins.across()) % bins.across();
    count = steps < 2 ? bins.across() : steps + 1;  // With few bins, the ends meet or pass.
  }

  int first, count;
};

/// A block takes a bin and a thread a cell. The samples of the bins round it pass through shared
/// memory.
template <class Access>
__global__ void gridding_gather(const __grid_constant__ Access memory, Bins bins,
                                Array<float> result) {
  __shared__ Quad positions[kBinCells], values[kBinCells];
  __shared__ float sums[2 * kBinCells];
  const int own = threadIdx.x, across = bins.across(), side = bins.side;
  const int bz = blockIdx.x / across / across, by = blockIdx.x / across % across,
            bx = blockIdx.x % across;
  const int cell[] = {bz * kBinSide + own / 16, by * kBinSide + own / 4 % 4,
                      bx * kBinSide + own % 4};
  const Neighbours z(bz, bins), y(by, bins), x(bx, bins);
  float real = 0, imaginary = 0;
  for (int n = 0; n < z.count * y.count * x.count; ++n) {
    const int bin = ((z.first + n / x.count / y.count) % across * across +
                     (y.first + n / x.count % y.count) % across) *
                        across +
                    (x.first + n % x.count) % across;
    const int size = memory.read(bins.sizes[bin]),
              start = size > 0 ? memory.read(bins.starts[bin]) : 0;
    for (int done = 0; done < size; done += kBinCells) {
      if (done + own < size) {
        positions[own] = memory.read(bins.sorted[2 * (start + done + own)]);
        values[own] = memory.read(bins.sorted[2 * (start + done + own) + 1]);
      }
      __syncthreads();
      for (int s = 0; s < min(size - done, kBinCells); ++s) {
        float distances[3];
        bool reaches = true;
#pragma unroll
        for (int axis = 0; axis < 3; ++axis) {
          const float at = positions[s].values[axis], floor = floorf(at);
          int cells = cell[axis] - int(floor);
          cells += cells < -1 ? side : cells > 2 ? -side : 0;
          reaches = reaches && cells >= -1 && cells <= 2;
          distances[axis] = floor + cells - at;
        }
        if (!reaches) continue;
        const float share = window(distances[0]) * window(distances[1]) * window(distances[2]);
        real = fmaf(share, values[s].values[0], real);
        imaginary = fmaf(share, values[s].values[1], imaginary);
      }
      __syncthreads();
    }
  }
  sums[2 * own] = real;
  sums[2 * own + 1] = imaginary;
  __syncthreads();
  for (int n = own; n < 2 * kBinCells; n += kBinCells) {
    const int cz = bz * kBinSide + n / 32, cy = by * kBinSide + n / 8 % 4, word = bx * 8 + n % 8;
    if (const auto lanes = memory.where(cz < side && cy < side && word < 2 * side)) {
      lanes.store(result[(cz * side + cy) * round_up(2 * side, 4) + word], sums[n]);
    }
  }
}

template <class Access>
void gridding(Run<Access>& run) {
  const auto ints = [&](const char* name) { return run.template array<int>(name); };
  const Bins bins{ints("sizes"),
                  ints("starts"),
                  ints("homes"),
                  ints("ranks"),
                  run.template array<Quad>("sorted"),
                  run.size("side"),
                  run.size("samples")};
  const auto rows = run.template array<float>("rows");
  run.launch(fill_words<Access>, one_each(bins.count()), bins.sizes, bins.count(), 0);
  run.launch(gridding_bin<Access>, one_each(bins.samples), rows, bins);
  run.launch(gridding_scan<Access>, {dim3(1), 512}, bins);
  run.launch(gridding_sort<Access>, one_each(bins.samples), rows, bins);
  run.launch(gridding_gather<Access>, {dim3(bins.count()), kBinCells}, bins,
             run.template array<float>("result"));
}

template <class Access>
__global__ void mri_q_powers(const __grid_constant__ Access memory, Array<float> phi,
                             Array<float> powers, int samples) {
  const int i = thread_index();
  if (const auto lanes = memory.where(i < samples)) {
    const auto first = lanes.start(phi[i]), second = lanes.start(phi[round_up(samples, 4) + i]);
    const float real = lanes.finish(first), imaginary = lanes.finish(second);
    lanes.store(powers[i], real * real + imaginary * imaginary);
  }
}

/// A thread takes a voxel. The samples pass through shared memory, since constant memory would hold
/// them in clear.
template <class Access>
__global__ void mri_q_sums(const __grid_constant__ Access memory, Array<float> frequencies,
                           Array<float> powers, Array<float> voxels, Array<float> result,
                           int samples, int count) {
  __shared__ Quad waves[kThreads];
  const int i = thread_index();
  const auto own = memory.where(i < count);
  const auto [z, y, x, unused] = (own ? three_of(own, voxels, 0, i, count) : Quad{}).values;
  float real = 0, imaginary = 0;
  for (int done = 0; done < samples; done += kThreads) {
    const int sample = done + threadIdx.x;
    if (const auto lanes = memory.where(sample < samples)) {
      const auto power = lanes.start(powers[sample]);
      waves[threadIdx.x] = three_of(lanes, frequencies, 0, sample, samples);
      waves[threadIdx.x].values[3] = lanes.finish(power);
    }
    __syncthreads();
    for (int s = 0; s < min(samples - done, kThreads); ++s) {
      const Quad wave = waves[s];
      const Phasor p = phasor(fmaf(wave.values[0], z, fmaf(wave.values[1], y, wave.values[2] * x)));
      real = fmaf(wave.values[3], p.cosine, real);
      imaginary = fmaf(wave.values[3], p.sine, imaginary);
    }
    __syncthreads();
  }
  if (!own) return;
  own.store(result[i], real);
  own.store(result[round_up(count, 4) + i], imaginary);
}

template <class Access>
void mri_q(Run<Access>& run) {
  const auto floats = [&](const char* name) { return run.template array<float>(name); };
  const int samples = run.size("samples"), side = run.size("side"), count = side * side * side;
  run.launch(mri_q_powers<Access>, one_each(samples), floats("phi"), floats("powers"), samples);
  run.launch(mri_q_sums<Access>, one_each(count), floats("frequencies"), floats("powers"),
             floats("voxels"), floats("result"), samples, count);
}

}  // namespace lite_kernels::ordinary
