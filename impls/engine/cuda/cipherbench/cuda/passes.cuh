// The kernels of the transform's four passes. Where residues come from and go to is a parameter.
//
// They run on a grid of (polynomial, tile, limb), so that a batch shares cached tables.
#pragma once

#include "cipherbench/cuda/tile.cuh"

namespace cipherbench::cuda {

/// A source and a sink of rows: polynomials as they are stored.
template <class V>
struct StoredRows {
  V x;

  template <class A>
  __device__ void load(typename A::Value (&v)[kHeld], const RowTile<A>& tile, u32 poly,
                       int prime) const {
    tile.load(v, x.limb(poly, prime));
  }

  template <class A>
  __device__ void store(const typename A::Value (&v)[kHeld], const RowTile<A>& tile, u32 poly,
                        int prime) const {
    tile.store(x.limb(poly, prime), v);
  }
};

/// The same for columns. In tiled order, which only a sink takes, each tile stays contiguous.
template <class V>
struct StoredColumns {
  V x;
  bool tiled = false;

  template <class Tile>
  __device__ void load(u64 (&residues)[kHeld], u32 poly, int prime) const {
    const u32 first = Tile::position(blockIdx.y, threadIdx.x);
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      residues[k] = fetch_one(x.limb(poly, prime) + first, Tile::position(0, k * kTileThreads));
    }
  }

  template <class Tile>
  __device__ void store(const u64 (&residues)[kHeld], u32 poly, int prime) const {
    const u32 first =
        tiled ? blockIdx.y * kTile + threadIdx.x : Tile::position(blockIdx.y, threadIdx.x);
    const auto to = x.limb(poly, prime) + first;
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      put_one(to, tiled ? k * kTileThreads : Tile::position(0, k * kTileThreads), residues[k]);
    }
  }
};

template <class A, int LogDegree, class Source>
__global__ void __launch_bounds__(kTileThreads)
    forward_columns_kernel(const __grid_constant__ DeviceRing ring,
                           const __grid_constant__ PrimeList primes,
                           const __grid_constant__ View staged,
                           const __grid_constant__ Source source) {
  using Tile = ColumnTile<A, LogDegree>;
  __shared__ u64 shared[Tile::kSharedValues];
  const int prime = primes.at[blockIdx.z];
  const Tile tile(ring, prime, shared, threadIdx.x);
  await_previous_kernel();
  u64 residues[kHeld];
  source.template load<Tile>(residues, blockIdx.x, prime);
  typename A::Value v[kHeld];
#pragma unroll
  for (int k = 0; k < kHeld; ++k) v[k] = A::from_residue(residues[k]);
  tile.forward(v);
  store_tile(staged.limb(blockIdx.x, prime) + blockIdx.y * kTile + threadIdx.x, v);
}

/// With `Add`, it adds factor * addend to the result.
template <class A, bool Add, class Sink, class Source>
__global__ void __launch_bounds__(kTileThreads)
    forward_rows_kernel(const __grid_constant__ DeviceRing ring,
                        const __grid_constant__ PrimeList primes, const __grid_constant__ Sink sink,
                        const __grid_constant__ View staged, const Factor* factors,
                        const __grid_constant__ Source addend) {
  __shared__ u64 shared[RowTile<A>::kSharedValues];
  const int prime = primes.at[blockIdx.z];
  const RowTile<A> tile(ring, prime, blockIdx.y, shared);
  await_previous_kernel();
  typename A::Value v[kHeld];
  tile.load_staged(v, staged.limb(blockIdx.x, prime));
  tile.forward(v);
  if constexpr (Add) {
    const auto factor = A::twiddle(factors[prime]);
    typename A::Value x[kHeld];
    addend.load(x, tile, blockIdx.x, prime);
#pragma unroll
    for (int k = 0; k < kHeld; ++k) v[k] = tile.arithmetic.add_scaled(v[k], x[k], factor);
  }
  sink.store(v, tile, blockIdx.x, prime);
}

template <class A, class Source>
__global__ void __launch_bounds__(kTileThreads)
    inverse_rows_kernel(const __grid_constant__ DeviceRing ring,
                        const __grid_constant__ PrimeList primes,
                        const __grid_constant__ View staged,
                        const __grid_constant__ Source source) {
  __shared__ u64 shared[RowTile<A>::kSharedValues];
  const int prime = primes.at[blockIdx.z];
  const RowTile<A> tile(ring, prime, blockIdx.y, shared);
  await_previous_kernel();
  typename A::Value v[kHeld];
  source.load(v, tile, blockIdx.x, prime);
  tile.inverse(v);
  tile.store_staged(staged.limb(blockIdx.x, prime), v);
}

template <class A, int LogDegree, class Sink>
__global__ void __launch_bounds__(kTileThreads)
    inverse_columns_kernel(const __grid_constant__ DeviceRing ring,
                           const __grid_constant__ PrimeList primes,
                           const __grid_constant__ Sink sink, const __grid_constant__ View staged,
                           const Factor* factors) {
  using Tile = ColumnTile<A, LogDegree>;
  __shared__ u64 shared[Tile::kSharedValues];
  const int prime = primes.at[blockIdx.z];
  const Tile tile(ring, prime, shared, threadIdx.x);
  const Factor factor = factors[prime];
  const u64 q = ring.primes[prime].modulus.q;
  await_previous_kernel();
  typename A::Value v[kHeld];
  load_tile(v, staged.limb(blockIdx.x, prime) + (blockIdx.y * kTile + threadIdx.x));
  tile.inverse(v);
  u64 residues[kHeld];
#pragma unroll
  for (int k = 0; k < kHeld; ++k) residues[k] = mapped(tile.arithmetic, v[k], factor, q);
  sink.template store<Tile>(residues, blockIdx.x, prime);
}

}  // namespace cipherbench::cuda
