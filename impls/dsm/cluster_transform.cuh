// The forward transform in one launch. A cluster of blocks keeps a limb in its shared memory
// between the two passes: each block stores its own columns, and then reads its rows from all the
// others.
#pragma once

#include <cooperative_groups.h>

#include "cipherbench/cuda/tile.cuh"

namespace cipherbench::dsm {

using namespace cuda;

constexpr int kLeastLogDegree = 13;

/// A block works on `Groups` tiles at once.
template <int LogDegree, u32 Groups>
struct Shape {
  static constexpr u32 kTiles = 1U << (LogDegree - kLogTile);
  /// Eight is the most that every card with clusters has.
  static constexpr u32 kBlocks = std::min(8U, kTiles / Groups);
  static constexpr u32 kOwnTiles = kTiles / kBlocks;
  static constexpr u32 kScratch = RowTile<IntegerArithmetic>::kSharedValues;
  static constexpr std::size_t kSharedBytes = (kOwnTiles * kTile + Groups * kScratch) * sizeof(u64);
};

/// The grid is (block of a polynomial's cluster, limb).
template <class A, int LogDegree, u32 Groups>
__global__ void __launch_bounds__(Groups* kTileThreads, 8 / Groups)
    cluster_forward_kernel(const __grid_constant__ DeviceRing ring,
                           const __grid_constant__ PrimeList primes,
                           const __grid_constant__ View out, const __grid_constant__ View x) {
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
  using S = Shape<LogDegree, Groups>;
  using Columns = ColumnTile<A, LogDegree>;
  const auto cluster = cooperative_groups::this_cluster();
  const u32 group = threadIdx.x / kTileThreads, thread = threadIdx.x % kTileThreads;
  const u32 poly = blockIdx.x / S::kBlocks, first_tile = cluster.block_rank() * S::kOwnTiles;
  const int prime = primes.at[blockIdx.y];
  u64* staged = reinterpret_cast<u64*>(dynamic_shared());
  u64* scratch = staged + S::kOwnTiles * kTile + group * S::kScratch;
  typename A::Value v[kHeld];
  await_previous_kernel();

  const Columns columns(ring, prime, scratch, thread);
#pragma unroll 1
  for (u32 own = group; own < S::kOwnTiles; own += Groups) {
    const u64* from = x.limb(poly, prime) + Columns::position(first_tile + own, thread);
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      v[k] = A::from_residue(from[Columns::position(0, k * kTileThreads)]);
    }
    if (own != group) __syncthreads();
    columns.forward(v);
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      staged[own * kTile + k * kTileThreads + thread] = same_bits<u64>(v[k]);
    }
  }
  cluster.sync();

#pragma unroll 1
  for (u32 own = group; own < S::kOwnTiles; own += Groups) {
    const RowTile<A> rows(ring, prime, first_tile + own, scratch, thread);
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      constexpr u32 kOwn = S::kOwnTiles * kTile;
      v[k] = same_bits<typename A::Value>(
          *cluster.map_shared_rank(staged + rows.staged(k) % kOwn, rows.staged(k) / kOwn));
    }
    rows.forward(v, /*again=*/own != group);
    rows.store(out.limb(poly, prime), v);
  }
  cluster.sync();  // A block's shared memory ends with it.
#endif
}

}  // namespace cipherbench::dsm
