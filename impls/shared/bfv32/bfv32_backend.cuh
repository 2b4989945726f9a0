// BFV's kernels on 32-bit words, which `multi_gpu` and `tuned` share.
#pragma once

#include "bfv32_words.cuh"
#include "cipherbench/cuda/view_backend.cuh"

namespace cipherbench::bfv32 {

struct RecoveryTable;

/// For a power-of-two ring whose primes have at most kMaxBits bits. A variant adds the transforms.
class Bfv32Backend : public cuda::ViewBackend<View> {
 public:
  Bfv32Backend(const Ring& ring, const Recipe& recipe, const Settings& settings,
               bool overlap_launches);
  ~Bfv32Backend() override;

  Polys allocate(const Basis& basis, int count) override;

  /// Each is one kernel, which holds a column in registers.
  void recover(const Polys& out, const Polys& x, const Recovery& recovery) override;
  void scale_and_round(const Polys& x, const Polys& extended, const ProductPlan& plan) override;
  /// One kernel for the layer, unless the sizes of a filter's weights add up to 2^31 or more.
  void convolve(const Polys& out, const Polys& x, const Filters& filters) override;
  void inner_product(const Polys& out, const Polys& digits, const Polys& key,
                     const KeySwitchPlan& plan) override {
    key_sums(out, digits, key, plan, /*first=*/true);
  }

  std::size_t scratch_bytes() const override { return scratch_bytes_; }
  Footprint footprint(const Polys& x) override {
    return {sizeof(u32) * ring().limb_size() * x.limbs() * x.count(), 0};
  }

 protected:
  /// Adds `inner_product` to `out`, or if `first` replaces it.
  void key_sums(const Polys& out, const Polys& digits, const Polys& key, const KeySwitchPlan& plan,
                bool first);

 private:
  std::size_t scratch_bytes_ = device()->memory_bytes() / 16;
  cuda::TableCache<cuda::Buffer<RecoveryTable>> recoveries_, roundings_;
};

}  // namespace cipherbench::bfv32
