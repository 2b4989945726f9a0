// What one host thread needs to offload work. BoostCom's paper calls its buffers CuBuffers.
#pragma once

#include <map>
#include <mutex>

#include "cipherbench/cuda/transforms.cuh"
#include "fft_plan.cuh"

namespace cipherbench::cuhelib {

/// A stream, and a buffer in device memory with its twin in pinned host memory.
class Lane {
 public:
  /// `transforms` has the tables of `ring`, and lends them to this lane's stream.
  Lane(const Ring& ring, const cuda::Transforms& transforms);

  cuda::Device& device() const { return *device_; }
  const cuda::Transforms& transforms() const { return transforms_; }

  /// Makes both buffers hold at least so many words. It may lose their contents.
  void reserve(std::size_t words);
  u64* host() const { return host_.get(); }
  u64* card() const { return card_.data(); }
  /// Queues a copy of some words of the host's buffer to the same place on the card.
  void upload(std::size_t first, std::size_t words) const;
  /// Copies the first words of the card's buffer to the host's, and waits.
  void download(std::size_t words) const;
  /// Queues a copy between any host memory and any device memory.
  void copy(u64* to, const u64* from, std::size_t words, cudaMemcpyKind kind) const;

  /// One of two polynomials of scratch, on one or two of the ring's primes.
  Polys scratch(int number, const Basis& basis) const { return {scratch_[number], basis, 1}; }

  /// The plan for a length, which is made on first use and kept until `forget_plans`.
  const cuda::FftPlan& plan(int length);
  void forget_plans() { plans_.clear(); }

 private:
  std::shared_ptr<cuda::Device> device_;
  cuda::Transforms transforms_;
  std::shared_ptr<Storage> scratch_[2];
  std::size_t words_ = 0;
  std::unique_ptr<u64, decltype(&cudaFreeHost)> host_{nullptr, cudaFreeHost};
  cuda::Buffer<u64> card_;
  std::map<int, cuda::FftPlan> plans_;
};

/// Lends lanes to threads, and makes another when all are out. HElib starts threads as it pleases,
/// so a thread has its lane for one step.
class LanePool {
 public:
  struct Return {
    LanePool* pool;
    void operator()(Lane* lane) const;
  };
  using Loan = std::unique_ptr<Lane, Return>;

  LanePool(const Ring& ring, const cuda::Transforms& transforms)
      : ring_(ring), transforms_(transforms) {}

  Loan borrow();
  /// "launches" and "peak_device_bytes", summed over all lanes. None may be out.
  std::map<std::string, double> statistics() const;

 private:
  const Ring& ring_;
  const cuda::Transforms& transforms_;
  std::mutex turn_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<Lane*> idle_;
};

}  // namespace cipherbench::cuhelib
