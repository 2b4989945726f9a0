// A reimplementation of the design of Fan, Wang, Xu, Hou, Meng and Zhang, "TensorFHE: Achieving
// Practical Computation on Encrypted Data Using GPGPU": the NTT on tensor cores, and every kernel
// on a whole batch. All else is the engine's kernels, on its words and in its layout. Without the
// options `fuse` and `register_sums`, it is the baseline that Neo's paper describes.
#pragma once

#include <optional>

#include "cipherbench/cuda/view_backend.cuh"
#include "matrix_transform.cuh"
#include "segments.cuh"
#include "term_by_term.cuh"

namespace cipherbench::tensorfhe {

template <class Word>
class TensorFheBackend : public cuda::ViewBackend<cuda::BatchedView<Word>> {
 public:
  using Base = cuda::ViewBackend<cuda::BatchedView<Word>>;

  TensorFheBackend(const Ring& ring, const Recipe& recipe, const Settings& settings)
      : Base(ring, recipe, settings, cuda::CudaBackend::Arithmetic::integer,
             /*overlap_launches=*/false),
        launcher_{*this, this->device(), this->transforms().tables().primes, settings.flag("fuse")},
        register_sums_(settings.flag("register_sums")),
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

  void convert(const Polys& out, const Polys& prepared, const Conversion& conversion) override {
    if (register_sums_) return Base::convert(out, prepared, conversion);
    convert_term_by_term(own_kernels(), out, prepared, conversion);
  }

  void inner_product(const Polys& out, const Polys& digits, const Polys& key,
                     const KeySwitchPlan& plan) override {
    if (register_sums_) return Base::inner_product(out, digits, key, plan);
    const Stage stage(*this, "inner_product");
    inner_product_term_by_term(own_kernels(), out, digits, key, plan);
  }

  void rotated_product(const Polys& out, const Polys& digits, const Polys& body, u32 galois,
                       const Polys& key, const KeySwitchPlan& plan, bool first) override {
    register_sums_ ? Base::rotated_product(out, digits, body, galois, key, plan, first)
                   : Backend::rotated_product(out, digits, body, galois, key, plan, first);
  }

  void key_matrix(const Polys& out, const Polys& digits, const Polys& key,
                  const KlssPlan& plan) override {
    register_sums_ ? Base::key_matrix(out, digits, key, plan)
                   : Backend::key_matrix(out, digits, key, plan);
  }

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

 protected:
  const Launcher& launcher() const { return launcher_; }

 private:
  auto own_kernels() const { return this->template kernels<typename Base::Held>(); }

  /// Made on first use, as a variant that builds on this one may have another.
  const MatrixTransform<Word>& transform() {
    if (!transform_) transform_.emplace(launcher_, threads_);
    return *transform_;
  }

  Launcher launcher_;
  bool register_sums_;
  int threads_;
  std::optional<MatrixTransform<Word>> transform_;
};

}  // namespace cipherbench::tensorfhe
