// From residues back to centred integers.
#pragma once

#include <span>

#include "cipherbench/ring.hpp"

namespace cipherbench {

/// The constants of Garner's algorithm for one basis, where host or device code can read them.
struct MixedRadix {
  const Modulus* moduli;
  /// Row i has i + 1 entries: q_0 ... q_(k-1) modulo q_i for each k, and at k = i its inverse.
  const Shoup* weights;
  int limbs;

  /// Replaces an integer's residues by its centred digits. Gives how many are left without the
  /// leading zeros.
  CB_SHARED int to_digits(i64* values) const {
    int used = 0;
    const Shoup* row = weights;
    for (int i = 0; i < limbs; row += ++i) {
      const Modulus& m = moduli[i];
      auto rest = static_cast<u64>(values[i]);
      for (int k = 0; k < used; ++k) {
        const i64 digit = values[k];
        const u64 term = m.times(static_cast<u64>(digit < 0 ? -digit : digit), row[k]);
        rest = digit < 0 ? m.add(rest, term) : m.subtract(rest, term);
      }
      values[i] = rest == 0 ? 0 : m.centre(m.times(rest, row[i]));
      if (rest != 0) used = i + 1;
    }
    return used;
  }

  /// The integer rounded to a double, which is infinite past its range.
  CB_SHARED double value_of(const i64* digits, int used) const {
    double value = 0;
    while (used-- > 0) {
      value = value * static_cast<double>(moduli[used].q) + static_cast<double>(digits[used]);
    }
    return value;
  }
};

/// Garner's algorithm with centred digits. Every limb contributes, so a fault in any one of them
/// gives a huge value. Small values have few non-zero digits, which keeps the cost linear in limbs.
class Reconstructor {
 public:
  Reconstructor(const Ring& ring, const Basis& basis);

  /// `residues` is one polynomial, indexed [limb][position]. Writes each value rounded to a double
  /// (infinite past its range) and, unless `remainders` is empty, exactly modulo `plain_modulus`.
  void run(std::span<const u64> residues, std::span<double> values, std::span<u64> remainders,
           u64 plain_modulus, int threads) const;

  /// The tables of a MixedRadix.
  std::span<const Modulus> moduli() const { return moduli_; }
  std::span<const Shoup> weights() const { return weights_; }

 private:
  std::vector<Modulus> moduli_;
  std::vector<Shoup> weights_;
};

}  // namespace cipherbench
