// The transform of a whole limb of 32-bit words in one block, and so in one pass over memory.
//
// A thread holds 32 values and does five stages on them (a round). Each warp has a tile of 1,024
// adjacent values for two rounds. The stages that join the tiles are a third, outer round.
#pragma once

#include "bfv32_words.cuh"
#include "cipherbench/cuda/tile.cuh"
#include "cipherbench/host_transform.hpp"

namespace cipherbench::tuned::limb {

using bfv32::Arithmetic;
using bfv32::Constant;
using bfv32::Four;
using cuda::Pair;

constexpr int kHeld = 32;
constexpr int kRoundStages = 5;
constexpr int kMaxLogDegree = cuda::kLogTile + kRoundStages;

/// Where a value lies in shared memory, so that no access has a bank conflict.
CB_SHARED constexpr u32 padded(u32 index) { return index + index / 32 * 4; }

/// A round's twiddles are a subtree, numbered from 1, and a limb's table has these subtrees: the
/// outer round's, each warp's, then each thread's. Those of a warp's threads alternate in pairs.
CB_SHARED constexpr u32 table_size(u32 warps) { return 32 * (1 + warps + 32 * warps); }

/// `root` has order 2^(log_degree + 1). For the inverse, give its inverse and a sign of -1.
inline void fill_table(Constant* table, const Modulus& m, u64 root, int log_degree, int sign) {
  const std::vector<u64> tree = twiddle_tree(m, root, log_degree);
  const u32 warps = tree.size() / cuda::kTile;
  for (u32 node = 1; node < 32; ++node) {
    const u32 level = std::bit_floor(node);
    const auto under = [&](u32 top) {
      const u64 value = tree[top * level + node - level];
      return Constant::of(m, sign < 0 ? m.negate(value) : value);
    };
    table[node] = under(1);
    for (u32 thread = 0; thread < 32 * warps; ++thread) {
      const u32 warp = thread / 32, lane = thread % 32;
      if (lane == 0) table[32 * (1 + warp) + node] = under(warps + warp);
      table[32 * (1 + warps + 32 * warp) + node / 2 * 64 + 2 * lane + node % 2] =
          under(32 * warps + thread);
    }
  }
}

struct Tables {
  const cuda::Prime* primes;
  const Constant* twiddles;  ///< For one direction, by prime.
  cuda::PrimeList basis;
};

/// One block's limb.
template <int LogDegree, bool Forward>
class Limb {
 public:
  static constexpr u32 kThreads = (1U << LogDegree) / kHeld;

  __device__ __forceinline__ Limb(const Tables& tables, int prime)
      : m(tables.primes[prime]),
        table_(tables.twiddles + prime * table_size(kWarps)),
        shared_(reinterpret_cast<u32*>(cuda::dynamic_shared())) {}

  /// The position of value k in coefficient form.
  __device__ static u32 coefficient(int k) { return k * kThreads + threadIdx.x; }
  /// The position of run j of four values in evaluation form.
  __device__ static u32 run(int j) { return warp() * cuda::kTile + j * 128 + lane() * 4; }

  /// From `coefficient`s below 4q to exact `run`s. The block may have run it before.
  __device__ __forceinline__ void forward(u32 (&v)[kHeld], bool again) const {
    round<kOuterStages, 1>(v, table_);
    if (again) __syncthreads();
    move<true, 1>(v, threadIdx.x, kThreads);
    __syncthreads();
    move<false, 1>(v, in_tile(lane()), 32);
    round<kRoundStages, 1>(v, warp_table());
    move<true, 1>(v, in_tile(lane()), 32);
    __syncwarp();
    move<false, 4>(v, threadIdx.x * kHeld, 4);
    round<kRoundStages, 32>(v, thread_table());
#pragma unroll
    for (u32& value : v) value = m.exact(value);
    move<true, 4>(v, threadIdx.x * kHeld, 4);
    __syncwarp();
    move<false, 4>(v, run(0), 128);
  }

  /// From `run`s to `coefficient`s, both below 2q, without the division by the degree.
  __device__ __forceinline__ void inverse(u32 (&v)[kHeld], bool again) const {
    if (again) __syncthreads();
    move<true, 4>(v, run(0), 128);
    __syncwarp();
    move<false, 4>(v, threadIdx.x * kHeld, 4);
    round<kRoundStages, 32>(v, thread_table());
    move<true, 4>(v, threadIdx.x * kHeld, 4);
    __syncwarp();
    move<false, 1>(v, in_tile(lane()), 32);
    round<kRoundStages, 1>(v, warp_table());
    move<true, 1>(v, in_tile(lane()), 32);
    __syncthreads();
    move<false, 1>(v, threadIdx.x, kThreads);
    round<kOuterStages, 1>(v, table_);
  }

  const Arithmetic m;

 private:
  static constexpr u32 kWarps = kThreads / 32;
  static constexpr int kOuterStages = LogDegree - cuda::kLogTile;

  __device__ static u32 warp() { return threadIdx.x / 32; }
  __device__ static u32 lane() { return threadIdx.x % 32; }
  __device__ static u32 in_tile(u32 index) { return warp() * cuda::kTile + index; }
  __device__ const Constant* warp_table() const { return table_ + 32 * (1 + warp()); }
  __device__ const Constant* thread_table() const {
    return table_ + 32 * (1 + kWarps + 32 * warp()) + 2 * lane();
  }

  /// To or from shared memory, in runs of `Width` that start at `first` and are `step` apart.
  template <bool Store, int Width>
  __device__ __forceinline__ void move(u32 (&v)[kHeld], u32 first, u32 step) const {
    auto* runs = reinterpret_cast<cuda::Run<u32, Width>*>(shared_ + padded(first));
#pragma unroll
    for (int j = 0; j < kHeld / Width; ++j) {
      cuda::Run<u32, Width> values{};
      if (!Store) values = runs[padded(j * step) / Width];
#pragma unroll
      for (int i = 0; i < Width; ++i) {
        Store ? values.at[i] = v[j * Width + i] : v[j * Width + i] = values.at[i];
      }
      if (Store) runs[padded(j * step) / Width] = values;
    }
  }

  /// Stage s joins values 16 >> s apart. The subtree's pairs of nodes are `Stride` pairs apart.
  template <int Stages, int Stride>
  __device__ __forceinline__ void round(u32 (&v)[kHeld], const Constant* subtree) const {
#pragma unroll
    for (int step = 0; step < Stages; ++step) {
      const int stage = Forward ? step : Stages - 1 - step, gap = 16 >> stage;
      Pair<Constant> pair;
#pragma unroll
      for (int k = 0; k < kHeld; ++k) {
        if ((k & gap) != 0) continue;
        const int node = (1 << stage) + k / (2 * gap);
        if (k % (4 * gap) == 0) pair = cuda::load_pair(subtree + node / 2 * 2 * Stride);
        const Constant w = pair.at[node % 2];
        Forward ? m.forward(v[k], v[k + gap], w) : m.backward(v[k], v[k + gap], w);
      }
    }
  }

  const Constant* table_;
  u32* shared_;
};

// Both kernels run on a grid of (limb, polynomial), so that a source is read from memory once.

/// source.coefficients(poly, prime, m) gives a function of the position, whose values are below 4q.
template <int LogDegree, class Source>
__global__ void __launch_bounds__(Limb<LogDegree, true>::kThreads, 1 << (kMaxLogDegree - LogDegree))
    forward_limb_kernel(const __grid_constant__ Tables tables,
                        const __grid_constant__ bfv32::View out,
                        const __grid_constant__ Source source, u32 count) {
  const int prime = tables.basis.at[blockIdx.x];
  const Limb<LogDegree, true> limb(tables, prime);
  cuda::await_previous_kernel();
  for (u32 poly = blockIdx.y; poly < count; poly += gridDim.y) {
    const auto at = source.coefficients(poly, prime, limb.m);
    u32 v[kHeld];
#pragma unroll
    for (int k = 0; k < kHeld; ++k) v[k] = at(limb.coefficient(k));
    limb.forward(v, poly != blockIdx.y);
#pragma unroll
    for (int k = 0; k < kHeld; k += 4) {
      cuda::put(out.limb(poly, prime), limb.run(k / 4), Four{{v[k], v[k + 1], v[k + 2], v[k + 3]}});
    }
  }
}

/// source.evaluations(poly, prime, m, position) gives four values below 2q. The result is times
/// factors[prime], unless that is null.
template <int LogDegree, class Source>
__global__ void __launch_bounds__(Limb<LogDegree, false>::kThreads,
                                  1 << (kMaxLogDegree - LogDegree))
    inverse_limb_kernel(const __grid_constant__ Tables tables,
                        const __grid_constant__ bfv32::View out,
                        const __grid_constant__ Source source, u32 count, const Constant* factors) {
  const int prime = tables.basis.at[blockIdx.x];
  const Limb<LogDegree, false> limb(tables, prime);
  cuda::await_previous_kernel();
  for (u32 poly = blockIdx.y; poly < count; poly += gridDim.y) {
    u32 v[kHeld];
#pragma unroll
    for (int k = 0; k < kHeld; k += 4) {
      const Four values = source.evaluations(poly, prime, limb.m, limb.run(k / 4));
#pragma unroll
      for (int i = 0; i < 4; ++i) v[k + i] = values.at[i];
    }
    limb.inverse(v, poly != blockIdx.y);
    if (factors != nullptr) {
#pragma unroll
      for (u32& value : v) value = limb.m.times(value, factors[prime]);
    }
    u32* to = out.limb(poly, prime);
#pragma unroll
    for (int k = 0; k < kHeld; ++k) to[limb.coefficient(k)] = bfv32::below(v[k], limb.m.q);
  }
}

}  // namespace cipherbench::tuned::limb
