// Time steps on a three-dimensional lattice, with a launch for each step.
#pragma once

#include "cipherbench/cuda/shared_memory.cuh"
#include "lite_kernels/formulas.cuh"
#include "lite_kernels/ordinary/run.cuh"

namespace lite_kernels::ordinary {

struct Sides {
  __host__ __device__ int pitch() const { return round_up(x, 4); }

  int x, y, z;
};

/// Calls step(from, to) for each iteration, so that the last one writes `result`.
template <class Access, class Step>
void iterate(Run<Access>& run, const char* input, const Step& step) {
  const Array<float> written[] = {run.template array<float>("result"),
                                  run.template array<float>("spare")};
  Array<float> from = run.template array<float>(input);
  for (int left = run.size("iterations") - 1; left >= 0; from = written[left-- % 2]) {
    step(from, written[left % 2]);
  }
}

inline constexpr int kStencilRows = 4;

/// A thread takes a column along z, and keeps three of its cells in registers. Its block shares the
/// middle plane's tile, and reads the cells round that from global memory.
template <class Access>
__global__ void stencil_step(const __grid_constant__ Access memory, Array<float> from,
                             Array<float> to, Sides s) {
  __shared__ float plane[kStencilRows][32];
  const int tx = lane(), ty = warp(), across = parts_of(s.x, 32), pitch = s.pitch();
  const int x = blockIdx.x % across * 32 + tx, y = blockIdx.x / across * kStencilRows + ty;
  const bool inside = x < s.x && y < s.y;
  const bool inner = x > 0 && x < s.x - 1 && y > 0 && y < s.y - 1;
  const auto lanes = memory.where(inside);
  float below = 0, middle = lanes ? lanes.load(from[y * pitch + x]) : 0;
  for (int z = 0; z < s.z; ++z) {
    const int cell = (z * s.y + y) * pitch + x;
    const bool changes = inner && z > 0 && z < s.z - 1;
    const auto ahead = memory.where(inside && z < s.z - 1);
    const auto edge = memory.where(changes && (ty == 0 || ty == kStencilRows - 1));
    lite::Started<float> next{}, outer{};
    if (ahead) next = ahead.start(from[cell + s.y * pitch]);
    if (edge) outer = edge.start(from[ty == 0 ? cell - pitch : cell + pitch]);
    plane[ty][tx] = middle;
    const float above = ahead ? ahead.finish(next) : 0;
    float around = below + above + (edge ? edge.finish(outer) : 0);
    __syncthreads();
    if (changes && (tx == 0 || tx == 31))
      around += memory.read(from[tx == 0 ? cell - 1 : cell + 1]);
    around += (tx > 0 ? plane[ty][tx - 1] : 0) + (tx < 31 ? plane[ty][tx + 1] : 0);
    around += (ty > 0 ? plane[ty - 1][tx] : 0) + (ty < kStencilRows - 1 ? plane[ty + 1][tx] : 0);
    if (lanes) lanes.store(to[cell], changes ? 0.4F * middle + 0.1F * around : middle);
    __syncthreads();
    below = middle;
    middle = above;
  }
}

template <class Access>
void stencil(Run<Access>& run) {
  const Sides s{run.size("x"), run.size("y"), run.size("z")};
  const Shape shape{dim3(parts_of(s.x, 32) * parts_of(s.y, kStencilRows)), 32 * kStencilRows};
  iterate(run, "grid", [&](const Array<float>& from, const Array<float>& to) {
    run.launch(stencil_step<Access>, shape, from, to, s);
  });
}

inline constexpr int kLongestRow = 512;

/// A block takes a row, and a thread relaxes one cell and sends its populations on. The step along
/// x goes through shared memory, so that stores stay aligned to the cipher's blocks.
template <class Access>
__global__ void __launch_bounds__(kLongestRow)
    lbm_step(const __grid_constant__ Access memory, Array<float> from, Array<float> to,
             Array<std::uint8_t> kinds, Sides s) {
  using namespace d3q19;
  auto* const cells = reinterpret_cast<float*>(cipherbench::cuda::dynamic_shared());
  const int x = threadIdx.x, row = blockIdx.x, rows = gridDim.x, pitch = s.pitch();
  const int stride = blockDim.x;
  const auto lanes = memory.where(x < s.x);
  constexpr int kTogether = 5;  // More loads under way would spill registers, in clear.
#pragma unroll 1
  for (int first = 0; first < kDirections && lanes; first += kTogether) {
    lite::Started<float> started[kTogether];
#pragma unroll
    for (int i = 0; i < kTogether; ++i) {
      if (first + i < kDirections)
        started[i] = lanes.start(from[((first + i) * rows + row) * pitch + x]);
    }
#pragma unroll
    for (int i = 0; i < kTogether; ++i) {
      if (first + i < kDirections) cells[(first + i) * stride + x] = lanes.finish(started[i]);
    }
  }
  if (x < s.x) collide(cells + x, stride, memory.read(kinds[row * pitch + x]));
  __syncthreads();
  if (!lanes) return;
#pragma unroll 1
  for (int d = 0; d < kDirections; ++d) {
    const Velocity v = velocity(d);
    const auto wrapped = [](int i, int size) { return i < 0 ? size - 1 : i >= size ? 0 : i; };
    const int target = wrapped(row / s.y + v.z, s.z) * s.y + wrapped(row % s.y + v.y, s.y);
    lanes.store(to[(d * rows + target) * pitch + x], cells[d * stride + wrapped(x - v.x, s.x)]);
  }
}

template <class Access>
void lbm(Run<Access>& run) {
  const Sides s{run.size("x"), run.size("y"), run.size("z")};
  if (s.x > kLongestRow) throw Unavailable("the ordinary lbm takes an x of at most 512");
  const int threads = round_up(s.x, 32);
  const Shape shape{dim3(s.y * s.z), threads, 4 * d3q19::kDirections * threads};
  const auto kinds = run.template array<std::uint8_t>("kinds");
  iterate(run, "populations", [&](const Array<float>& from, const Array<float>& to) {
    run.launch(lbm_step<Access>, shape, from, to, kinds, s);
  });
}

}  // namespace lite_kernels::ordinary
