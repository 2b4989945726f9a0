// The cipher as functions that all of a kernel's accesses call. In a graph's kernel, a copy at each
// access would be more than the instruction cache holds. So that a call needs no registers for
// them, the keys and the tables lie at fixed addresses.
#pragma once

#include <optional>

#include "lite_kernels/access.cuh"
#include "lite_kernels/device.cuh"

namespace lite_kernels::cipher {

struct Constants {
  lite::DeviceDomain domain;
  lite::Layout layout;
};

static __constant__ Constants constants;

/// Before a launch. It copies nothing if the last launch had the same.
inline void choose(const lite::DeviceDomain& domain, lite::Layout layout) {
  static std::optional<Constants> chosen;
  if (chosen && chosen->layout == layout && memcmp(&chosen->domain, &domain, sizeof domain) == 0)
    return;
  memcpy(&chosen.emplace().domain, &domain, sizeof domain);
  chosen->layout = layout;
  check(cudaMemcpyToSymbolAsync(constants, &*chosen, sizeof constants), "setting the keys");
}

/// The tables' address in shared memory. CUDA keeps up to so much for itself.
inline constexpr int kTablesAt = 1024;

__device__ __forceinline__ char* tables_address() {
#ifdef __CUDACC__
  return static_cast<char*>(__cvta_shared_to_generic(kTablesAt));
#else
  return emulator::dynamic_shared();
#endif
}

/// All threads of the block call it. `shared` starts kTablesAt more bytes than the tables take.
__device__ __forceinline__ void fill_tables([[maybe_unused]] char* shared) {
#ifdef __CUDACC__
  if (__cvta_generic_to_shared(shared) > kTablesAt) __trap();
#endif
  lite::SharedTables(tables_address(), constants.layout);
}

__device__ __forceinline__ lite::SharedTables tables() {
  return lite::SharedTables::filled(tables_address(), constants.layout);
}

static __device__ __attribute__((noinline)) Block encrypted_tweak(const Block* at) {
  return constants.domain.encrypted_tweak<1>(tables(), reinterpret_cast<std::uintptr_t>(at));
}

static __device__ __attribute__((noinline)) Block mask(Block tweak, std::uint32_t offset) {
  return constants.domain.mask(tweak, offset);
}

template <lite::Direction D>
static __device__ __attribute__((noinline)) Block apply(Block block, Block mask) {
  return constants.domain.apply<D, 3>(tables(), block, mask);
}

}  // namespace lite_kernels::cipher
