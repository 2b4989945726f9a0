// A cuFFT plan for BluesteinFFT, the complex transform behind HElib's noise estimates.
#pragma once

#include "cipherbench/cuda/device.cuh"
#include "cipherbench/embedding.hpp"

namespace cipherbench::cuda {

class FftPlan {
 public:
  /// Throws Unavailable, with the fix, if cuFFT cannot be loaded.
  static void require_library();

  FftPlan(int length, cudaStream_t stream);
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan();

  /// The forward DFT, in place in device memory.
  void run(Complex* values) const;

 private:
  int handle_ = 0;
};

}  // namespace cipherbench::cuda
