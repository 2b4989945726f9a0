// Sparse and dense matrix products.
#pragma once

#include "lite_kernels/ordinary/run.cuh"

namespace lite_kernels::ordinary {

/// The rows are sorted by length, and their k-th entries lie side by side from `diagonals[k]` on.
struct JaggedMatrix {
  Array<int> lengths, order, diagonals, columns;
  Array<float> values;
  int rows;
};

/// A thread takes a row. The lanes of short rows drop out while the rest of their warp goes on.
template <class Access>
__global__ void spmv_rows(const __grid_constant__ Access memory, JaggedMatrix a, Array<float> x,
                          Array<float> result) {
  const int row = thread_index();
  int length = 0, own = 0;
  if (const auto lanes = memory.where(row < a.rows)) {
    const auto started = lanes.start(a.lengths[row]), next = lanes.start(a.order[row]);
    length = lanes.finish(started);
    own = lanes.finish(next);
  }
  float sum = 0;
  for (int k = 0, longest = __shfl_sync(kWholeWarp, length, 0); k < longest; ++k) {
    const int entry = memory.read(a.diagonals[k]) + row;
    if (const auto lanes = memory.where(k < length)) {
      const auto column = lanes.start(a.columns[entry]);
      const auto value = lanes.start(a.values[entry]);
      sum += memory.read(x[lanes.finish(column)]) * lanes.finish(value);
    }
  }
  if (row < a.rows) memory.write(result[own], sum);
}

template <class Access>
void spmv(Run<Access>& run) {
  const auto ints = [&](const char* name) { return run.template array<int>(name); };
  const auto floats = [&](const char* name) { return run.template array<float>(name); };
  const JaggedMatrix a{ints("lengths"), ints("order"),    ints("diagonals"),
                       ints("columns"), floats("values"), run.size("rows")};
  run.launch(spmv_rows<Access>, one_each(a.rows), a, floats("x"), floats("result"));
}

inline constexpr int kTile = 16;

/// The thesis's listing: a thread takes an element, and its block a tile of each factor at a time.
/// Rows are padded with zeros to whole blocks.
template <class Access>
__global__ void mm_tiles(const __grid_constant__ Access memory, Array<float> a, Array<float> b,
                         Array<float> result, int m, int k, int n) {
  __shared__ float left[kTile][kTile], right[kTile][kTile];
  const int tx = threadIdx.x % kTile, ty = threadIdx.x / kTile, across = parts_of(n, kTile);
  const int row = blockIdx.x / across * kTile + ty, column = blockIdx.x % across * kTile + tx;
  const int k_pitch = round_up(k, 4), n_pitch = round_up(n, 4);
  float sum = 0;
  for (int first = 0; first < k; first += kTile) {
    const auto in_a = memory.where(row < m && first + tx < k);
    const auto in_b = memory.where(first + ty < k && column < n);
    lite::Started<float> x{}, y{};
    if (in_a) x = in_a.start(a[row * k_pitch + first + tx]);
    if (in_b) y = in_b.start(b[(first + ty) * n_pitch + column]);
    left[ty][tx] = in_a ? in_a.finish(x) : 0;
    right[ty][tx] = in_b ? in_b.finish(y) : 0;
    __syncthreads();
#pragma unroll
    for (int i = 0; i < kTile; ++i) sum = fmaf(left[ty][i], right[i][tx], sum);
    __syncthreads();
  }
  if (const auto lanes = memory.where(row < m && column < n)) {
    lanes.store(result[row * n_pitch + column], sum);
  }
}

template <class Access>
void mm(Run<Access>& run) {
  const auto floats = [&](const char* name) { return run.template array<float>(name); };
  const int m = run.size("m"), n = run.size("n");
  run.launch(mm_tiles<Access>, {dim3(parts_of(m, kTile) * parts_of(n, kTile)), kTile * kTile},
             floats("a"), floats("b"), floats("result"), m, run.size("k"), n);
}

}  // namespace lite_kernels::ordinary
