// What the kernels of Bluestein's transform share, and the first of them. That one takes its values
// from a Source, and a variant may replace the last with one that does more.
#pragma once

#include "cipherbench/cuda/tile.cuh"

namespace cipherbench::cuda {

/// Among the digits of a key switch, the limbs that are a digit's own, which need no transform.
struct OwnLimbs {
  __device__ bool has(u32 poly, int prime) const { return digit.at[prime] == poly / batch + 1; }

  PrimeList digit{};  ///< By prime, counted from 1.
  u32 batch = 1;
};

/// An input and an output block share one transform, so either usually fills at most five eighths
/// of it. A kernel that knows so needs fewer registers.
inline constexpr int kUsuallyLive = 5;

/// The positions in a limb of a thread's values. Only the first `Live` can have one.
template <int Live>
struct Positions {
  __device__ bool has(int k) const { return k < Live && at[k] < end; }

  /// Starts all the loads at once, as a branch round each would not. A missing value is zero.
  template <class T>
  __device__ __forceinline__ void load(T (&values)[kHeld], const T* limb) const {
#pragma unroll
    for (int k = 0; k < kHeld; ++k) values[k] = has(k) ? limb[at[k]] : T{};
  }

  u32 at[kHeld];
  u32 end;
};

/// The Source of polynomials that lie in memory. A Source gives values within 5q of zero.
struct StoredLimbs {
  template <class A, int Live>
  __device__ __forceinline__ void load(typename A::Value (&v)[kHeld], const A& /*arithmetic*/,
                                       u32 poly, int prime,
                                       const Positions<Live>& positions) const {
    u64 residues[kHeld];
    positions.load(residues, x.limb(poly, prime));
#pragma unroll
    for (int k = 0; k < kHeld; ++k) v[k] = positions.has(k) ? A::from_residue(residues[k]) : 0;
  }

  View x;
};

template <class A>
struct Convolution {
  __device__ const typename A::Twiddle* before(int prime) const { return tables + prime * step; }
  __device__ const typename A::Twiddle* after(int prime) const {
    return before(prime) + ring.limb_size;
  }
  __device__ const typename A::Twiddle* kernel(int prime) const {
    return after(prime) + ring.limb_size;
  }

  /// This thread's, where a limb is cut into `count` blocks of `size` values.
  template <int LogDegree, int Live>
  __device__ __forceinline__ Positions<Live> positions(u32 count, u32 size) const {
    constexpr u32 kTiles = 1U << (LogDegree - kLogTile);
    const u32 block = blockIdx.y / kTiles, start = block * size;
    Positions<Live> found;
    found.end = block + 1 == count || start + size > ring.limb_size ? ring.limb_size : start + size;
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      found.at[k] = start + ColumnTile<A, LogDegree>::position(blockIdx.y % kTiles,
                                                               threadIdx.x + k * kTileThreads);
    }
    return found;
  }

  /// Takes this block's tile of a polynomial back through the columns. `after` is still to come.
  template <int LogDegree>
  __device__ __forceinline__ void columns_back(typename A::Value (&v)[kHeld],
                                               const ColumnTile<A, LogDegree>& tile, u32 poly,
                                               int prime) const {
    load_tile(v, staged.limb(poly, prime) + blockIdx.y * kTile + threadIdx.x);
    tile.inverse(v);
  }

  DeviceRing ring;
  PrimeList primes;
  Blocks blocks;
  View staged;  ///< A limb holds the input blocks, and then in their place the output blocks.
  const typename A::Twiddle* tables;
  u32 step;  ///< From one prime's tables to the next.
  OwnLimbs own;
  bool block_barriers;
};

template <class A, int LogDegree, int Live, class Source>
__global__ void __launch_bounds__(kTileThreads)
    chirp_columns_kernel(const __grid_constant__ Convolution<A> c,
                         const __grid_constant__ Source source) {
  using Tile = ColumnTile<A, LogDegree>;
  __shared__ u64 shared[Tile::kSharedValues];
  const int prime = c.primes.at[blockIdx.z];
  Tile tile(c.ring, prime, shared, threadIdx.x);
  tile.block_barriers = c.block_barriers;
  const auto positions =
      c.template positions<LogDegree, Live>(c.blocks.inputs, c.blocks.input_size);
  typename A::Twiddle before[kHeld];
  positions.load(before, c.before(prime));
  await_previous_kernel();
  if (c.own.has(blockIdx.x, prime)) return;
  typename A::Value v[kHeld];
  source.load(v, tile.arithmetic, blockIdx.x, prime, positions);
#pragma unroll
  for (int k = 0; k < kHeld; ++k) {
    if (positions.has(k)) v[k] = tile.arithmetic.times(v[k], before[k]);
  }
  tile.forward(v);
  store_tile(c.staged.limb(blockIdx.x, prime) + blockIdx.y * kTile + threadIdx.x, v);
}

}  // namespace cipherbench::cuda
