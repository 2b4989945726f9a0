// What one host thread needs to offload work: a stream, device memory, and pinned buffers.
#pragma once

#include <functional>
#include <utility>

#include "cipherbench/cuda/backend.cuh"

namespace cipherbench::offload {

/// The engine's 64-bit kernels on a stream of their own. Host polynomials are in HostStorage.
class Lane final : public cuda::CudaBackend {
 public:
  /// From when to when kernels ran, in seconds on the host's steady clock.
  using Span = std::pair<double, double>;

  Lane(const Ring& ring, const Recipe& recipe, const Settings& settings)
      : CudaBackend(ring, recipe, settings, Arithmetic::integer, /*overlap_launches=*/false) {}
  /// Shares the tables of `owner`.
  explicit Lane(Lane* owner) : CudaBackend(owner) {}

  using CudaBackend::bluestein;
  using CudaBackend::device;

  /// Gathers the rows of host polynomials into one buffer, and uploads that in one transfer.
  Polys send(const Polys& x);
  /// Runs `kernels`, downloads so many bytes from `result`, and waits. The bytes that it returns
  /// last until the next transfer.
  const void* finish(const std::function<void()>& kernels, const void* result, std::size_t bytes);
  /// The same for a whole allocation, whose rows it scatters to the host polynomials `out`.
  void finish(const std::function<void()>& kernels, const Polys& result, const Polys& out);

  /// The spans of the kernels finished since the last call.
  std::vector<Span> take_spans() { return std::exchange(spans_, {}); }

 private:
  struct Pinned {
    std::unique_ptr<void, decltype(&cudaFreeHost)> data{nullptr, cudaFreeHost};
    std::size_t bytes = 0;
  };

  /// A buffer that no transfer since the last `finish` is using.
  void* next_buffer(std::size_t bytes);

  std::vector<Pinned> buffers_;
  std::size_t buffers_in_use_ = 0;
  std::vector<Span> spans_;
};

}  // namespace cipherbench::offload
