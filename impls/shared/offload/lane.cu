#include <algorithm>

#include "host_memory.hpp"
#include "lane.cuh"

namespace cipherbench::offload {

using cpu::HostStorage;
using cuda::check;

void* Lane::next_buffer(std::size_t bytes) {
  if (buffers_in_use_ == buffers_.size()) buffers_.emplace_back();
  Pinned& buffer = buffers_[buffers_in_use_++];
  if (buffer.bytes < bytes) {
    void* data = nullptr;
    check(cudaMallocHost(&data, bytes), "allocating pinned memory");
    buffer.data.reset(data);
    buffer.bytes = bytes;
  }
  return buffer.data.get();
}

Polys Lane::send(const Polys& x) {
  const std::size_t n = ring().limb_size();
  const std::size_t bytes = x.count() * x.limbs() * n * sizeof(u64);
  auto* rows = static_cast<u64*>(next_buffer(bytes));
  for (int row = 0; row < x.count() * x.limbs(); ++row) {
    std::copy_n(HostStorage::limb(x, row / x.limbs(), row % x.limbs()), n, rows + row * n);
  }
  Polys sent = allocate(x.basis(), x.count());
  check(cudaMemcpyAsync(cuda::View(sent).data, rows, bytes, cudaMemcpyHostToDevice,
                        device()->stream()),
        "copying to the GPU");
  return sent;
}

const void* Lane::finish(const std::function<void()>& kernels, const void* result,
                         std::size_t bytes) {
  void* buffer = next_buffer(bytes);
  mark();
  kernels();
  mark();
  check(cudaMemcpyAsync(buffer, result, bytes, cudaMemcpyDeviceToHost, device()->stream()),
        "copying from the GPU");
  mark();
  const std::vector<double> seconds = intervals();
  const std::chrono::duration<double> now = std::chrono::steady_clock::now().time_since_epoch();
  spans_.emplace_back(now.count() - seconds[1] - seconds[0], now.count() - seconds[1]);
  buffers_in_use_ = 0;
  return buffer;
}

void Lane::finish(const std::function<void()>& kernels, const Polys& result, const Polys& out) {
  const std::size_t n = ring().limb_size();
  const int count = out.count() * out.limbs();
  const auto* rows =
      static_cast<const u64*>(finish(kernels, cuda::View(result).data, count * n * sizeof(u64)));
  for (int row = 0; row < count; ++row) {
    std::copy_n(rows + row * n, n, HostStorage::limb(out, row / out.limbs(), row % out.limbs()));
  }
}

}  // namespace cipherbench::offload
