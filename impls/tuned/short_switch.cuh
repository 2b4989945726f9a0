// A whole key switch in one cooperative launch, for work too short to fill the card.
//
// There the time goes to launches, and to the passes that a block runs one after another. So each
// step gives a block one pass on one tile of one limb, and the grid waits between steps.
//
// On an H200 at N = 2^13, the waits take 30% of the kernel, and the step with the inner
// product a fifth. Fewer blocks gain nothing, and loading a pass's twiddles first gains under 3%.
#pragma once

#include "conversions.cuh"
#include "key_rows.cuh"

namespace cipherbench::tuned {

template <class V>
class ShortSwitch {
 public:
  /// Tells whether one launch is the faster way to switch so many ciphertexts.
  static bool suits(const cuda::Transforms& transforms, const KeySwitchPlan& plan, int batch);

  ShortSwitch(const std::shared_ptr<cuda::Device>& device, const Ring& ring,
              const cuda::Transforms& transforms, const KeySwitchPlan& plan);

  /// How many polynomials on the plan's extended basis `run` needs as scratch.
  int scratch_count(int batch) const { return batch * (static_cast<int>(plan_.digits.size()) + 5); }

  /// `Operand` is `Ciphertexts<V>` or `Products<V>`.
  template <class Operand>
  void run(const Polys& out, const Operand& operand, const Polys& key, const Polys& scratch,
           const SwitchFactors& factors) const;

 private:
  cuda::Device& device_;
  const cuda::Transforms& transforms_;
  const KeySwitchPlan& plan_;
  ConversionTable raises_, correction_;
  cuda::PrimeList primes_;
};

}  // namespace cipherbench::tuned
