// Owners of the CUDA resources that a runner needs.
#pragma once

#include <cuda_runtime.h>

#include <memory>

#include "cipherbench/cuda/card.cuh"
#include "lite/intrinsics.cuh"
#include "lite_kernels/runner.hpp"

namespace lite_kernels {

inline void check(cudaError_t status, const char* doing) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  if (status == cudaErrorMemoryAllocation) throw std::bad_alloc();
  const std::string message =
      std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status);
  if (status == cudaErrorNoKernelImageForDevice) {
    throw Unavailable(message + "; rebuild cipherbench for this card");
  }
  throw std::runtime_error(message);
}

inline int attribute(cudaDeviceAttr which) {
  int ordinal = 0, value = 0;
  if (const cudaError_t status = cudaGetDevice(&ordinal); status != cudaSuccess) {
    throw Unavailable(std::string("no usable NVIDIA GPU: ") + cudaGetErrorString(status));
  }
  check(cudaDeviceGetAttribute(&value, which, ordinal), "reading a device attribute");
  return cipherbench::cuda::usable(which, value);
}

/// Whether a kernel's atomics on whole blocks must take locks.
inline bool lacks_wide_atomics(const cudaFuncAttributes& code) {
  return !LITE_WIDE_ATOMICS || code.ptxVersion < 90 || cipherbench::cuda::as_geforce();
}

/// All work goes to the default stream.
inline void copy(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind) {
  check(cudaMemcpyAsync(to, from, bytes, kind, nullptr), "copying");
  check(cudaStreamSynchronize(nullptr), "waiting for the GPU");
}

struct Release {
  void operator()(void* data) const { cudaFree(data); }
  void operator()(cudaEvent_t event) const { cudaEventDestroy(event); }
};

template <class T>
using Allocation = std::unique_ptr<T, Release>;

template <class T>
Allocation<T> zeroed(std::size_t count) {
  void* data = nullptr;
  check(cudaMalloc(&data, count * sizeof(T)), "allocating device memory");
  Allocation<T> owner(static_cast<T*>(data));
  check(cudaMemsetAsync(data, 0, count * sizeof(T), nullptr), "clearing device memory");
  return owner;
}

class Marks {
 public:
  void add() {
    if (used_ == events_.size()) {
      cudaEvent_t event = nullptr;
      check(cudaEventCreate(&event), "creating an event");
      events_.emplace_back(event);
    }
    check(cudaEventRecord(events_[used_++].get(), nullptr), "recording an event");
  }

  std::vector<double> intervals() {
    check(cudaStreamSynchronize(nullptr), "waiting for the GPU");
    std::vector<double> seconds;
    for (std::size_t i = 1; i < used_; ++i) {
      float milliseconds = 0;
      check(cudaEventElapsedTime(&milliseconds, events_[i - 1].get(), events_[i].get()),
            "reading an event");
      seconds.push_back(milliseconds * 1e-3);
    }
    used_ = 0;
    return seconds;
  }

 private:
  std::vector<Allocation<std::remove_pointer_t<cudaEvent_t>>> events_;
  std::size_t used_ = 0;
};

}  // namespace lite_kernels
