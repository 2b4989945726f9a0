// The instructions that CUDA C++ has no portable name for. Without nvcc, the emulator gives them.
#pragma once

#include <cuda_runtime.h>

#include "lite/aes.hpp"

// Whether the compiler has PTX's 128-bit type with its compare-and-swap, and the atomic addition
// of four floats.
#if defined(__CUDACC__) && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ < 1204
#define LITE_WIDE_ATOMICS 0
#else
#define LITE_WIDE_ATOMICS 1
#endif

namespace lite {

inline constexpr unsigned kWholeWarp = 0xffffffff;

/// Blocks of threads have one dimension, and whole warps.
__device__ __forceinline__ int lane() { return threadIdx.x % 32; }

__device__ __forceinline__ Block shuffle(const Block& block, int source) {
  Block taken;
#pragma unroll
  for (int i = 0; i < 4; ++i) taken.words[i] = __shfl_sync(kWholeWarp, block.words[i], source);
  return taken;
}

namespace detail {

#ifdef __CUDACC__

/// Like __byte_perm, but a selector's fourth bit spreads the chosen byte's sign.
__device__ __forceinline__ std::uint32_t permute(std::uint32_t a, std::uint32_t b,
                                                 std::uint32_t selectors) {
  std::uint32_t bytes;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(bytes) : "r"(a), "r"(b), "r"(selectors));
  return bytes;
}

/// A value that the whole warp has, in a form that tells the compiler so.
__device__ __forceinline__ int uniform(int value) { return __shfl_sync(kWholeWarp, value, 0); }

/// The same for an address in shared memory. A load can then add it to its offset at no cost.
__device__ __forceinline__ const char* uniform(const char* shared) {
  const auto offset = static_cast<unsigned>(uniform(int(__cvta_generic_to_shared(shared))));
  return static_cast<const char*>(__cvta_shared_to_generic(offset));
}

// PTX promises that only its 128-bit type is moved whole. An older compiler has only the vector
// form, from which ptxas makes the same single instruction.
#if LITE_WIDE_ATOMICS
#define LITE_LOAD_WHOLE \
  "{ .reg .b128 v; ld.relaxed.gpu.global.b128 v, [%2]; mov.b128 {%0, %1}, v; }"
#define LITE_STORE_WHOLE \
  "{ .reg .b128 v; mov.b128 v, {%0, %1}; st.relaxed.gpu.global.b128 [%2], v; }"
#else
#define LITE_LOAD_WHOLE "ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
#define LITE_STORE_WHOLE "st.relaxed.gpu.global.v2.u64 [%2], {%0, %1};"
#endif

/// Never a mixture of two blocks, and not from the first-level cache.
__device__ __forceinline__ Block load_whole(const Block* at) {
  std::uint64_t halves[2];
  asm volatile(LITE_LOAD_WHOLE : "=l"(halves[0]), "=l"(halves[1]) : "l"(at) : "memory");
  Block block;
  memcpy(&block, halves, sizeof block);
  return block;
}

__device__ __forceinline__ void store_whole(Block* at, const Block& block) {
  std::uint64_t halves[2];
  memcpy(halves, &block, sizeof block);
  asm volatile(LITE_STORE_WHOLE : : "l"(halves[0]), "l"(halves[1]), "l"(at) : "memory");
}

#else

using emulator::permute;
inline auto uniform(auto value) { return value; }
inline Block load_whole(const Block* at) { return *at; }
inline void store_whole(Block* at, const Block& block) { *at = block; }

#endif

}  // namespace detail
}  // namespace lite
