// The arithmetic that both forms of a benchmark share.
#pragma once

#include <cuda_runtime.h>

namespace lite_kernels {

/// Kaiser and Bessel's window, with beta = 9, at this distance in cells: I0's series, over I0(9).
__device__ __forceinline__ float window(float distance) {
  const float u = 20.25F * fmaf(-0.25F * distance, distance, 1);
  float sum = 1;
#pragma unroll
  for (int k = 17; k > 0; --k) sum = fmaf(sum, u * (1.0F / (k * k)), 1);
  return sum * float(1 / 1093.588354511375);
}

struct Phasor {
  float cosine, sine;
};

/// At so many whole turns.
__device__ __forceinline__ Phasor phasor(float turns) {
  constexpr float kRounder = 12582912;  // 1.5 * 2^23
  const float angle = 6.28318530718F * (turns - __fadd_rn(__fadd_rn(turns, kRounder), -kRounder));
#ifdef __CUDACC__
  return {__cosf(angle), __sinf(angle)};
#else
  return {cosf(angle), sinf(angle)};
#endif
}

/// The lattice-Boltzmann model with 19 velocities.
namespace d3q19 {

inline constexpr int kDirections = 19, kWall = 1, kLid = 2;

struct Velocity {
  int z, y, x;
};

/// In lexical order, without the cube's corners.
__device__ constexpr Velocity velocity(int direction) {
  const int n = direction + 1 + (direction >= 1) + (direction >= 4) + (direction >= 5) +
                (direction >= 14) + (direction >= 15) + (direction >= 18);
  return {n / 9 - 1, n / 3 % 3 - 1, n % 3 - 1};
}

/// Relaxes one cell in place. Its populations are `stride` apart.
__device__ __forceinline__ void collide(float* cell, int stride, int kind) {
  constexpr float kRelaxation = 1.8F;
  float f[kDirections], density = 0, uz = 0, uy = 0, ux = 0;
#pragma unroll
  for (int d = 0; d < kDirections; ++d) {
    const Velocity v = velocity(d);
    density += f[d] = cell[d * stride];
    if (v.z != 0) uz += v.z * f[d];
    if (v.y != 0) uy += v.y * f[d];
    if (v.x != 0) ux += v.x * f[d];
  }
  const float inverse = kind == kLid ? 0 : 1 / density;
  uz *= inverse;
  uy *= inverse;
  ux = kind == kLid ? 0.05F : ux * inverse;
  const float still = 1 - 1.5F * (uz * uz + uy * uy + ux * ux);
#pragma unroll
  for (int d = 0; d < kDirections; ++d) {
    const Velocity v = velocity(d);
    const int axes = v.z * v.z + v.y * v.y + v.x * v.x;
    const float weight = axes == 0 ? 1.0F / 3 : axes == 1 ? 1.0F / 18 : 1.0F / 36;
    const float along = v.z * uz + v.y * uy + v.x * ux;
    const float equilibrium = (still + along * (3 + 4.5F * along)) * density * weight;
    cell[d * stride] =
        kind == kWall ? f[kDirections - 1 - d] : f[d] + kRelaxation * (equilibrium - f[d]);
  }
}

}  // namespace d3q19
}  // namespace lite_kernels
