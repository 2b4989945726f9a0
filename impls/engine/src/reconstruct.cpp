#include "cipherbench/reconstruct.hpp"

#include <array>

namespace cipherbench {

Reconstructor::Reconstructor(const Ring& ring, const Basis& basis) {
  for (const int prime : basis) {
    const Modulus& m = ring.modulus(prime);
    u64 weight = 1;
    for (const Modulus& lower : moduli_) {
      weights_.push_back(m.shoup(weight));
      weight = m.multiply(weight, lower.q);
    }
    weights_.push_back(m.shoup(m.invert(weight)));
    moduli_.push_back(m);
  }
}

void Reconstructor::run(std::span<const u64> residues, std::span<double> values,
                        std::span<u64> remainders, u64 plain_modulus, int threads) const {
  const std::size_t n = values.size();
  const Modulus plain = Modulus::of(plain_modulus);
  const MixedRadix radix{moduli_.data(), weights_.data(), static_cast<int>(moduli_.size())};
#pragma omp parallel for num_threads(threads)
  for (std::size_t position = 0; position < n; ++position) {
    std::array<i64, kMaxPrimes> digits;
    for (int i = 0; i < radix.limbs; ++i) digits[i] = static_cast<i64>(residues[i * n + position]);
    const int used = radix.to_digits(digits.data());
    values[position] = radix.value_of(digits.data(), used);
    if (remainders.empty()) continue;
    u64 remainder = 0;
    for (int i = used - 1; i >= 0; --i) {
      remainder =
          plain.add(plain.multiply(remainder, moduli_[i].q), plain.reduce_signed(digits[i]));
    }
    remainders[position] = remainder;
  }
}

}  // namespace cipherbench
