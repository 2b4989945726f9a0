// CKKS encoding: a launch for each stage, as the upload takes longer than all of them.
#include "cipherbench/cuda/backend.cuh"

namespace cipherbench::cuda {
namespace {

constexpr unsigned kThreads = 256;

/// Rows are contiguous, so their butterflies may be numbered as those of one long row.
__global__ void __launch_bounds__(kThreads)
    encoding_stage_kernel(Slot* rows, const Slot* twiddles, u32 half) {
  await_previous_kernel();
  encoding_butterfly(rows, twiddles, half, blockIdx.x * kThreads + threadIdx.x);
}

}  // namespace

const Slot* CudaBackend::device_slot_twiddles() {
  if (slot_twiddles_.data() == nullptr) slot_twiddles_ = Buffer<Slot>(device_, slot_twiddles());
  return slot_twiddles_.data();
}

Buffer<Slot> CudaBackend::transformed(std::span<const Slot> slots) {
  const Slot* twiddles = device_slot_twiddles();
  Buffer<Slot> rows(device_, slots);
  const Grid grid{dim3(slots.size() / 2 / kThreads), kThreads};
  for (u32 half = ring().terms() / 4; half > 0; half /= 2) {
    device_->launch(encoding_stage_kernel, grid, rows.data(), twiddles, half);
  }
  return rows;
}

}  // namespace cipherbench::cuda
