// Whether any warp of the grid has more to do.
#pragma once

#include "lite_kernels/access.cuh"

namespace lite_kernels {

/// Votes take turns on two words of memory, so a block that is ahead cannot change the outcome that
/// another has yet to read. One warp of each block writes and reads for it.
template <class M>
class Vote {
 public:
  /// `flags` has two elements, and `shared` one. A barrier of the grid must come before a vote.
  __device__ Vote(M& memory, const Array<int>& flags, int& shared)
      : memory_(memory), flags_(flags), shared_(shared) {
    if (blockIdx.x == 0 && is_first_warp()) memory.put(flags, lane() < 2 ? lane() : kNone, 0);
    if (threadIdx.x == 0) shared = 0;
  }

  /// A barrier of the grid, too.
  __device__ __forceinline__ bool operator()(bool more) {
    const int own = ++number_ % 2;
    if (any(more) && lane() == 0) atomicOr(&shared_, kAsked);
    __syncthreads();
    if (is_first_warp() && any((shared_ & kAsked) != 0)) {
      memory_.put(flags_, lane() == 0 ? own : kNone, number_);
    }
    grid_sync();
    if (is_first_warp()) {
      const int last = memory_.read(flags_, lane() == 0 ? own : kNone);
      if (lane() == 0) shared_ = last == number_ ? kCarried : 0;
    }
    __syncthreads();
    const bool outcome = any((shared_ & kCarried) != 0);
    __syncthreads();
    return outcome;
  }

 private:
  static constexpr int kAsked = 1, kCarried = 2;

  M& memory_;
  const Array<int>& flags_;
  int& shared_;
  int number_ = 0;
};

}  // namespace lite_kernels
