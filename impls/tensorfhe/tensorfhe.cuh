// A reimplementation of the design of Fan, Wang, Xu, Hou, Meng and Zhang, "TensorFHE: Achieving
// Practical Computation on Encrypted Data Using GPGPU": the NTT on tensor cores, and every kernel
// on a whole batch. All else is the engine's kernels, on its words and in its layout.
#pragma once

#include <optional>

#include "cipherbench/cuda/view_backend.cuh"
#include "matrix_transform.cuh"
#include "segments.cuh"

namespace cipherbench::tensorfhe {

template <class Word>
class TensorFheBackend : public cuda::ViewBackend<cuda::BatchedView<Word>> {
 public:
  TensorFheBackend(const Ring& ring, const Recipe& recipe, const Settings& settings)
      : TensorFheBackend::ViewBackend(ring, recipe, settings,
                                      cuda::CudaBackend::Arithmetic::integer,
                                      /*overlap_launches=*/false),
        threads_(settings.threads) {
    if (!ring.is_power_of_two()) throw Unavailable("this variant takes only power-of-two rings");
  }

  Polys allocate(const Basis& basis, int count) override {
    return {std::make_shared<cuda::BatchedStorage<Word>>(this->device(), basis.size(), count,
                                                         this->ring().limb_size()),
            basis, count};
  }

  void forward(const Polys& out, const Polys& x) override { transform().forward(out, x); }
  void inverse(const Polys& out, const Polys& x) override { transform().inverse(out, x); }

  /// Operation-level batching takes as much of a batch as the card can hold.
  std::size_t scratch_bytes() const override { return this->device()->memory_bytes() / 3; }

  Footprint footprint(const Polys& x) override {
    return {sizeof(Word) * this->ring().limb_size() * x.limbs() * x.count(), 0};
  }

  std::string description() const override {
    const Modulus widest = widest_modulus(this->ring());
    return std::to_string(8 * sizeof(Word)) + "-bit words in " +
           std::to_string(segments_of<Word>(widest)) + " segments";
  }

 private:
  /// Made on first use, as a variant that builds on this one may have another.
  const MatrixTransform<Word>& transform() {
    if (!transform_) {
      transform_.emplace(this->device(), this->ring(), this->transforms().tables().primes,
                         threads_);
    }
    return *transform_;
  }

  int threads_;
  std::optional<MatrixTransform<Word>> transform_;
};

}  // namespace cipherbench::tensorfhe
