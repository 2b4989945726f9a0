// A histogram whose pixels crowd round a peak. Each block counts a window of bins round that in
// shared memory, and the other bins with atomics on global memory.
#pragma once

#include "lite_kernels/ordinary/run.cuh"

namespace lite_kernels::ordinary {

/// ordinary_layouts.py has the first two as well.
inline constexpr int kMostWindow = 8192, kMostCopies = 128, kHistoThreads = 512;

struct Histogram {
  Array<int> pixels, counters;
  Array<int> low;     ///< The window's first bin.
  Array<int> copies;  ///< Of the window, one for each block.
  int count;
  int bins, window;  ///< Multiples of 32.
};

/// One block centres the window on the mean of the first pixels.
template <class Access>
__global__ void histo_prescan(const __grid_constant__ Access memory, Histogram h) {
  __shared__ unsigned long long sum;
  const int i = threadIdx.x, some = min(h.count, int(blockDim.x));
  if (i == 0) sum = 0;
  __syncthreads();
  if (const auto lanes = memory.where(i < some)) {
    atomicAdd(&sum, static_cast<unsigned long long>(lanes.load(h.pixels[i])));
  }
  __syncthreads();
  const int low = min(max(int(sum / some) - h.window / 2, 0), h.bins - h.window);
  if (i == 0) memory.write(h.low[0], low / 32 * 32);
}

template <class Access>
__global__ void histo_count(const __grid_constant__ Access memory, Histogram h) {
  __shared__ int inner[kMostWindow];
  for (int n = threadIdx.x; n < h.window; n += blockDim.x) inner[n] = 0;
  const int low = memory.read(h.low[0]);
  __syncthreads();
  for (long long i = thread_index(); i - lane() < h.count; i += gridDim.x * blockDim.x) {
    const auto lanes = memory.where(i < h.count);
    const int bin = lanes ? lanes.load(h.pixels[i]) : 0;
    if (i >= h.count) continue;
    if (bin >= low && bin - low < h.window) {
      atomicAdd(inner + (bin - low), 1);
    } else {
      memory.atomic_add(h.counters[bin], 1);
    }
  }
  __syncthreads();
  for (int n = threadIdx.x; n < h.window; n += blockDim.x) {
    memory.where(true).store(h.copies[blockIdx.x * h.window + n], inner[n]);
  }
}

/// A block sums 32 bins of the window, and its warps take turns at the copies.
template <class Access>
__global__ void histo_merge(const __grid_constant__ Access memory, Histogram h, int copies) {
  __shared__ int sums[32];
  const int bin = 32 * blockIdx.x + lane();
  if (warp() == 0) sums[lane()] = 0;
  __syncthreads();
  const auto lanes = memory.where(true);
  int sum = 0;
  for (int copy = warp(); copy < copies; copy += warps())
    sum += lanes.load(h.copies[copy * h.window + bin]);
  atomicAdd(sums + lane(), sum);
  __syncthreads();
  if (warp() == 0) lanes.store(h.counters[memory.read(h.low[0]) + bin], sums[lane()]);
}

/// A thread turns a block of four counters into a word of four bytes.
template <class Access>
__global__ void histo_saturate(const __grid_constant__ Access memory, Array<Block> counters,
                               Array<unsigned> result, int words) {
  const int i = thread_index();
  const Block four = i < words ? memory.read(counters[i]) : Block{};
  unsigned bytes = 0;
#pragma unroll
  for (int k = 0; k < 4; ++k) bytes |= min(four.words[k], 255U) << (8 * k);
  if (const auto lanes = memory.where(i < words)) lanes.store(result[i], bytes);
}

template <class Access>
void histo(Run<Access>& run) {
  const auto ints = [&](const char* name) { return run.template array<int>(name); };
  const int bins = round_up(run.size("bins"), 32), words = parts_of(run.size("bins"), 4);
  const Histogram h{
      ints("pixels"), ints("counters"),           ints("low"), ints("copies"), run.size("pixels"),
      bins,           std::min(bins, kMostWindow)};
  const int copies = std::min(parts_of(h.count, 8 * kHistoThreads), kMostCopies);
  run.launch(fill_words<Access>, one_each(bins), h.counters, bins, 0);
  run.launch(histo_prescan<Access>, {dim3(1), kHistoThreads}, h);
  run.launch(histo_count<Access>, {dim3(copies), kHistoThreads}, h);
  run.launch(histo_merge<Access>, {dim3(h.window / 32)}, h, copies);
  run.launch(histo_saturate<Access>, one_each(words), run.template array<Block>("counters"),
             run.template array<unsigned>("result"), words);
}

}  // namespace lite_kernels::ordinary
