// Key switching and division on a ring whose order is not a power of two. Bluestein's first kernel
// converts bases as it loads, and its last one multiplies by the key. So the raised digits never
// lie in memory, and a key switch takes 12 launches however many digits it has.
#pragma once

#include "cipherbench/cuda/backend.cuh"
#include "conversions.cuh"

namespace cipherbench::tuned {

struct ConvertedLimbs;

class Cyclic final : public cuda::CudaBackend {
 public:
  using CudaBackend::CudaBackend;

  void mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) override;
  void divide(const Polys& out, const Polys& x, const Division& division) override;
  void switch_key(const Polys& out, const Polys& x, const Polys& key,
                  const KeySwitchPlan& plan) override;

 private:
  bool can_fuse() const;
  /// The results of these conversions, one after another. `owner` never moves, and names them.
  ConvertedLimbs converted(const Polys& prepared, const void* owner,
                           const std::vector<const Conversion*>& conversions);
  cuda::Bluestein::Begun begin_digits(const Polys& x, const KeySwitchPlan& plan);

  cuda::TableCache<ConversionTable> tables_;
  cuda::TableCache<cuda::Buffer<cuda::Factor>> lifts_;
};

}  // namespace cipherbench::tuned
