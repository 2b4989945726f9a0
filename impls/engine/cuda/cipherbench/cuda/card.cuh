// CIPHERBENCH_AS_GEFORCE=1 holds a card to what an RTX 3090 or 4090 has, so that the code paths of
// those can be tested on another. machine.py names such a platform apart.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdlib>
#include <string_view>

namespace cipherbench::cuda {

constexpr std::size_t kGeforceBytes = std::size_t{24} << 30;

inline bool as_geforce() {
  const char* value = std::getenv("CIPHERBENCH_AS_GEFORCE");
  return value != nullptr && std::string_view(value) == "1";
}

/// What the code may take an attribute of the card to be.
inline int usable(cudaDeviceAttr which, int value) {
  if (!as_geforce()) return value;
  if (which == cudaDevAttrComputeCapabilityMajor) return std::min(value, 8);
  if (which == cudaDevAttrMaxSharedMemoryPerBlockOptin) return std::min(value, 99 * 1024);
  return which == cudaDevAttrSingleToDoublePrecisionPerfRatio ? 64 : value;
}

}  // namespace cipherbench::cuda
