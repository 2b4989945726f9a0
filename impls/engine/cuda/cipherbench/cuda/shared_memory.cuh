#pragma once

#include <cuda_runtime.h>

namespace cipherbench::cuda {

/// The dynamic shared memory of this block's launch.
__device__ __forceinline__ char* dynamic_shared() {
#ifdef __CUDACC__
  extern __shared__ __align__(16) char bytes[];
  return bytes;
#else
  return emulator::dynamic_shared();
#endif
}

}  // namespace cipherbench::cuda
