// The terms in which a kernel and its memory-access policy meet. plain.cuh has the policy's calls.
#pragma once

#include <cooperative_groups.h>

#include "lite/device.cuh"

namespace lite_kernels {

using lite::Block;
using lite::kWholeWarp;
using lite::lane;

/// In place of an index: this lane takes part in a call, but has no access of its own.
inline constexpr int kNone = -1;

template <class T>
struct Array {
  __device__ std::uint32_t block(int index) const {
#ifndef __CUDACC__
    if (index < 0 || index >= count) emulator::fail("an index lies outside its array");
#endif
    return first_block + (index >> shift);
  }
  __device__ int slot(int index) const { return index & ((1 << shift) - 1); }
  __device__ bool padded() const { return sizeof(T) << shift < sizeof(Block); }

  /// Unless it is padded.
  __device__ T* at(int index) const {
    block(index);
    return data + index;
  }

  T* data;
  std::uint32_t first_block;  ///< In the arena.
  int count;
  int shift;  ///< A block has 2^shift elements.
  bool encrypted;
};

/// The words that one lane moves in one access.
template <class T, int W>
struct alignas(sizeof(T) * W < 16 ? sizeof(T) * W : 16) Pack {
  __device__ T& operator[](int k) { return values[k]; }
  __device__ const T& operator[](int k) const { return values[k]; }

  /// For a `k` that is not a constant: it keeps the values in registers.
  __device__ __forceinline__ T choose(int k) const {
    T value = values[0];
#pragma unroll
    for (int i = 1; i < W; ++i) value = i == k ? values[i] : value;
    return value;
  }

  T values[W];
};

template <int W, class Value>
__device__ __forceinline__ auto pack_of(const Value& value) {
  Pack<decltype(value(0)), W> pack;
#pragma unroll
  for (int k = 0; k < W; ++k) pack[k] = value(k);
  return pack;
}

/// In shared memory, at a multiple of the pack's size.
template <int W, class T>
__device__ __forceinline__ Pack<T, W>& pack_at(T* at) {
  return *reinterpret_cast<Pack<T, W>*>(at);
}

/// What every policy is given.
struct Context {
  Block* arena;
  std::uint32_t blocks;
  unsigned long long* counts;  ///< kCounts of them, zero at the start of a counted run.
  lite::DeviceDomain domain;
};

inline constexpr int kCounts = 4;

struct Range {
  int first, end;
};

__host__ __device__ constexpr int parts_of(int count, int size) {
  return (count - 1 + size) / size;
}
__host__ __device__ constexpr int round_up(int count, int size) {
  return parts_of(count, size) * size;
}

__device__ __forceinline__ int warp() { return threadIdx.x / 32; }
__device__ __forceinline__ int warps() { return blockDim.x / 32; }
/// For a whole warp.
__device__ __forceinline__ bool is_first_warp() { return lite::detail::uniform(warp()) == 0; }
__device__ __forceinline__ bool any(bool holds) { return __any_sync(kWholeWarp, holds); }
__device__ __forceinline__ int lanes_below(unsigned lanes) {
  return __popc(lanes & ((1U << lane()) - 1));
}
__device__ __forceinline__ void grid_sync() { cooperative_groups::this_grid().sync(); }

/// One of so many nearly equal parts of [0, count), cut at multiples of `grain`, for a whole warp.
__device__ __forceinline__ Range share(int count, int grain, int part, int parts) {
  part = lite::detail::uniform(part);
  const int grains = parts_of(count, grain), each = grains / parts, more = grains % parts;
  const int first = part * each + min(part, more);
  return {first * grain, min((first + each + (part < more)) * grain, count)};
}

/// This warp's, among the block's and among the grid's. A small job is spread over all blocks.
__device__ __forceinline__ Range block_share(int count) {
  return share(count, 128, warp(), warps());
}
__device__ __forceinline__ Range grid_share(int count, int grain = 128) {
  return share(count, grain, warp() * gridDim.x + blockIdx.x, warps() * gridDim.x);
}

/// The sum over the lanes up to this one.
template <class T>
__device__ __forceinline__ T running_sum(T value) {
#pragma unroll
  for (int by = 1; by < 32; by *= 2) {
    const T other = __shfl_up_sync(kWholeWarp, value, by);
    if (lane() >= by) value += other;
  }
  return value;
}

/// Divides by a number from 2 up, while the product of the two is below 2^32.
struct Divisor {
  Divisor() = default;
  explicit Divisor(int value) : value(value), inverse(0xffffffffU / value + 1) {}
  __device__ int quotient(int n) const { return __umulhi(n, inverse); }

  int value;
  unsigned inverse;
};

}  // namespace lite_kernels
