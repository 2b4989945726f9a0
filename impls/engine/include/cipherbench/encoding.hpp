// The transform from CKKS slots to coefficients, shared by host and device. Every rounding is
// spelt out, so that all backends get the same integers.
#pragma once

#include <cmath>
#include <vector>

#include "cipherbench/modular.hpp"

namespace cipherbench {

/// Laid out as std::complex, which device code cannot use.
struct Slot {
  double real, imaginary;
};

/// For rows of n slots. Entry h + j, for j < h, is the root of order 8h to the power -5^j.
std::vector<Slot> encoding_twiddles(std::size_t n);

/// Butterfly `index` of the stage that pairs values `half` apart. The stages go from n / 2 to 1.
CB_SHARED void encoding_butterfly(Slot* row, const Slot* twiddles, u32 half, u32 index) {
  const u32 j = index & (half - 1);
  const u32 first = 2 * index - j;
  const Slot a = row[first];
  const Slot b = row[first + half];
  const Slot w = twiddles[half + j];
  const Slot d{a.real - b.real, a.imaginary - b.imaginary};
  row[first] = {a.real + b.real, a.imaginary + b.imaginary};
  row[first + half] = {fma(d.real, w.real, -(d.imaginary * w.imaginary)),
                       fma(d.real, w.imaginary, d.imaginary * w.real)};
}

/// A whole number, from a row of 2^log_slots values that has been through all stages. At the roots
/// 1 mod 4, X^(N/2) is i, so the upper half of a polynomial is the imaginary part of the lower.
CB_SHARED double encoded_coefficient(const Slot* row, int log_slots, u32 position, double scale) {
  const u32 slots = 1U << log_slots;
  const Slot value = row[reverse_bits(position & (slots - 1), log_slots)];
  return rint((position < slots ? value.real : value.imaginary) * (scale / slots));
}

}  // namespace cipherbench
