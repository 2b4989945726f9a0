// Elements within a block, and replacing a block that other threads may be replacing too.
#pragma once

#include "lite/device_domain.cuh"

namespace lite {

template <class To, class From>
__device__ __forceinline__ To bits_as(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// What a block holds a whole number of.
template <class T>
concept Element = std::is_trivially_copyable_v<T> && kBlockBytes % sizeof(T) == 0;

/// The block round an address.
__device__ __forceinline__ Block* block_of(const void* at) {
  return reinterpret_cast<Block*>(reinterpret_cast<std::uintptr_t>(at) & ~(kBlockBytes - 1));
}

/// Which of that block's elements lies there.
template <class T>
__device__ __forceinline__ int number_of(const T* at) {
  return reinterpret_cast<std::uintptr_t>(at) % kBlockBytes / sizeof(T);
}

// These choose words by comparisons. An index would move the block, in clear, to local memory.

template <Element T>
__device__ __forceinline__ T element(const Block& block, int number) {
  const int byte = number * sizeof(T);
  const std::uint32_t* w = block.words;
  std::uint32_t words[4] = {byte & 8 ? w[2] : w[0], byte & 8 ? w[3] : w[1], w[2], w[3]};
  if (sizeof(T) < 8) words[0] = (byte & 4 ? words[1] : words[0]) >> (8 * (byte & 3));
  T value;
  memcpy(&value, words, sizeof value);
  return value;
}

template <Element T>
__device__ __forceinline__ Block with_element(Block block, int number, const T& value) {
  constexpr int kWords = (sizeof(T) + 3) / 4;
  constexpr std::uint32_t kBits = sizeof(T) == 1 ? 0xff : sizeof(T) == 2 ? 0xffff : ~0U;
  const int byte = number * sizeof(T), shift = 8 * (byte & 3);
  std::uint32_t words[kWords] = {};
  memcpy(words, &value, sizeof value);
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const std::uint32_t merged = (block.words[i] & ~(kBits << shift)) | words[i % kWords] << shift;
    block.words[i] = i / kWords == byte / 4 / kWords ? merged : block.words[i];
  }
  return block;
}

__device__ __forceinline__ bool same(const Block& a, const Block& b) {
  const Block c = a ^ b;
  return (c.words[0] | c.words[1] | c.words[2] | c.words[3]) == 0;
}

/// Replaces the block if it is still `seen`. With locks it also fails if another thread holds this
/// block's, so that no thread ever waits while it holds one.
__device__ __forceinline__ bool try_replace(Block* at, const Block& seen, const Block& next,
                                            unsigned* locks) {
  if (locks == nullptr) {
#if !LITE_WIDE_ATOMICS || (defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 900)
    __trap();
#else
    return same(atomicCAS(at, seen, next), seen);
#endif
  }
  unsigned* const lock = locks + reinterpret_cast<std::uintptr_t>(at) / kBlockBytes % kLocks;
  if (atomicCAS(lock, 0U, 1U) != 0) return false;
  __threadfence();
  const bool unchanged = same(detail::load_whole(at), seen);
  if (unchanged) detail::store_whole(at, next);
  __threadfence();
  atomicExch(lock, 0U);
  return unchanged;
}

}  // namespace lite
