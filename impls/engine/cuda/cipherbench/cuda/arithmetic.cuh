// The two kinds of lazy modular arithmetic that transform kernels take as a parameter.
//
// Both offer the same operations on a Value, an unreduced residue. `product` may leave a constant
// factor 1 / bias in its result, which the host folds into a later Factor.
#pragma once

#include <cuda_runtime.h>

#include <cmath>
#include <cstring>

#include "cipherbench/modular.hpp"

namespace cipherbench::cuda {

/// A constant in the forms that both kinds multiply by, with a shift to add after it.
struct Factor {
  Shoup integer;
  double real;
  u64 shift;

  static Factor of(const Modulus& m, u64 value, u64 shift = 0) {
    return {m.shoup(value), static_cast<double>(m.centre(value)), shift};
  }
};

struct Prime {
  Modulus modulus;
  u64 montgomery;  ///< 1 / q modulo 2^64
  double real;
  double reciprocal;

  static Prime of(const Modulus& m) {
    u64 inverse = 1;
    for (int step = 0; step < 6; ++step) inverse *= 2 - m.q * inverse;  // Doubles the good bits.
    return {m, inverse, static_cast<double>(m.q), 1 / static_cast<double>(m.q)};
  }
};

template <class To, class From>
CB_SHARED To same_bits(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

CB_SHARED u32 low_word(u64 x) { return static_cast<u32>(x); }
CB_SHARED u32 high_word(u64 x) { return static_cast<u32>(x >> 32); }
CB_SHARED u64 widen(u32 a, u32 b) { return u64{a} * b; }

/// Barrett's reduction of sums of at most `terms` products of residues. Up to 32, it takes half
/// the arithmetic of `Modulus::reduce_wide`, which matters to kernels on packed limbs.
template <class Word, int Count>
__device__ __forceinline__ void reduce_products(Word (&out)[Count], const u128 (&sums)[Count],
                                                const Modulus& m, u32 terms = 32) {
  const int bits = 64 - __clzll(m.q);
  if (bits > 57 || terms > 32) {
#pragma unroll
    for (int k = 0; k < Count; ++k) out[k] = m.reduce_wide(sums[k]);
    return;
  }
  // 2^(bits + 62) / q, from 2^128 / q.
  const auto ratio = static_cast<u64>((u128{m.ratio} << 64 | m.radix.quotient) >> (66 - bits));
#pragma unroll
  for (int k = 0; k < Count; ++k) {
    const auto low = static_cast<u64>(sums[k]), high = static_cast<u64>(sums[k] >> 64);
    const u64 quotient = multiply_high(low >> (bits - 2) | high << (66 - bits), ratio);
    out[k] = fold(fold(low - quotient * m.q, m.q), m.q);  // The quotient is at most 2 short.
  }
}

/// 64-bit words, for any prime under 2^60. Values are below 16q.
class IntegerArithmetic {
 public:
  using Value = u64;
  using Twiddle = Shoup;
  static constexpr int kMaxBits = 60;

  CB_SHARED explicit IntegerArithmetic(const Prime& p)
      : q_(p.modulus.q), montgomery_(p.montgomery), radix_(p.modulus.radix) {}

  static u64 bias(const Modulus& m) { return m.radix.value; }
  static Twiddle twiddle(const Modulus& m, u64 value) { return m.shoup(value); }
  CB_SHARED static Twiddle twiddle(const Factor& f) { return f.integer; }

  CB_SHARED static Value from_residue(u64 x) { return x; }
  CB_SHARED u64 to_residue(Value x) const { return exact(below(below(x, 8 * q_), 4 * q_)); }
  /// The same for a value below 4q.
  CB_SHARED u64 exact(Value x) const { return below(below(x, 2 * q_), q_); }

  /// Any x; below 4q. Shoup's quotient without its lowest partial products is at most 2 short.
  CB_SHARED Value times(Value x, Twiddle w) const {
    const u64 quotient = widen(high_word(x), high_word(w.quotient)) +
                         high_word(widen(high_word(x), low_word(w.quotient))) +
                         high_word(widen(low_word(x), high_word(w.quotient)));
    return x * w.value + quotient * (0 - q_);
  }

  /// x y / 2^64 in (0, 2q), for y below q.
  CB_SHARED Value product(Value x, Value y) const { return montgomery(u128{x} * y); }
  CB_SHARED Value unbias(Value x) const { return times(x, radix_); }
  /// x / 2^64, positive and at most q above the high word of x.
  CB_SHARED Value montgomery(u128 x) const {
    return static_cast<u64>(x >> 64) + q_ - multiply_high(static_cast<u64>(x) * montgomery_, q_);
  }

  /// Operands and result below 4q.
  CB_SHARED Value add(Value a, Value b) const { return below(a + b, 4 * q_); }
  /// y + x w, where y is the output of a forward pass.
  CB_SHARED Value add_scaled(Value y, Value x, Twiddle w) const { return settle(y) + times(x, w); }
  /// Makes the output of a forward pass fit for another: below 8q.
  CB_SHARED Value settle(Value x) const { return below(x, 8 * q_); }
  /// Makes a sum fit for an inverse pass, which `add` has seen to already.
  CB_SHARED static Value tighten(Value x) { return x; }

  /// Each stage adds 4q to the bound. A pass starts below 12q and its odd stages shed 8q.
  CB_SHARED void forward(Value& a, Value& b, Twiddle w, int stage) const {
    const u64 x = stage % 2 == 1 ? settle(a) : a;
    const u64 y = times(b, w);
    a = x + y;
    b = x + 4 * q_ - y;
  }

  /// (a + b, (b - a) w). Values stay below 4q.
  CB_SHARED void inverse(Value& a, Value& b, Twiddle w) const {
    const u64 difference = b + 4 * q_ - a;
    a = add(a, b);
    b = times(difference, w);
  }

 private:
  /// `fold` for a bound of at most 2^63, by the sign of the difference.
  CB_SHARED static u64 below(u64 x, u64 bound) {
    const u64 less = x - bound;
    return static_cast<i64>(less) < 0 ? x : less;
  }

  u64 q_;
  u64 montgomery_;
  Shoup radix_;
};

/// Signed integers held in doubles, for primes under 2^48. Values are within 16q < 2^52 of zero.
/// Every result is exact: an FMA recovers what a product's rounding lost.
class FloatArithmetic {
 public:
  using Value = double;
  using Twiddle = double;  ///< Centred, so within q / 2 of zero.
  static constexpr int kMaxBits = 48;

  CB_SHARED explicit FloatArithmetic(const Prime& p)
      : integer_(p.modulus.q), q_(p.real), reciprocal_(p.reciprocal) {}

  static u64 bias(const Modulus& /*m*/) { return 1; }
  static Twiddle twiddle(const Modulus& m, u64 value) {
    return static_cast<double>(m.centre(value));
  }
  CB_SHARED static Twiddle twiddle(const Factor& f) { return f.real; }

  CB_SHARED static Value from_residue(u64 x) {
    return same_bits<double>(x | same_bits<u64>(0x1p52)) - 0x1p52;
  }
  CB_SHARED u64 to_residue(Value x) const { return to_integer(settle(x)); }
  /// The same for a result of `times` on a value within 8q.
  CB_SHARED u64 exact(Value x) const { return to_integer(x); }

  /// Within q (1/2 + |x w| / (2^52 q)) of zero, provided |x w| < 2^51 q.
  CB_SHARED Value times(Value x, Twiddle w) const {
    const double high = rounded_product(x, w);
    return settle(high) + fma(x, w, -high);
  }

  /// Within q of zero, for x within 8q and y in [0, q).
  CB_SHARED Value product(Value x, Value y) const { return times(x, y); }
  CB_SHARED static Value unbias(Value x) { return x; }

  /// Does not reduce: call `tighten` after at most 8 products.
  CB_SHARED static Value add(Value a, Value b) { return a + b; }
  CB_SHARED Value add_scaled(Value y, Value x, Twiddle w) const { return y + times(x, w); }
  /// Within q / 2 of zero, give or take the error of the quotient.
  CB_SHARED Value settle(Value x) const { return fma(kRound - fma(x, reciprocal_, kRound), q_, x); }
  CB_SHARED Value tighten(Value x) const { return settle(x); }

  /// A bound of A q becomes (33 A / 32 + 1/2) q: from A = 1, nine stages end below 6.5.
  CB_SHARED void forward(Value& a, Value& b, Twiddle w, int /*stage*/) const {
    const double y = times(b, w);
    b = a - y;
    a += y;
  }

  /// (a + b, (b - a) w). Sums double, so a round of three stages must start within 1.5q.
  CB_SHARED void inverse(Value& a, Value& b, Twiddle w) const {
    const double difference = b - a;
    a += b;
    b = times(difference, w);
  }

 private:
  /// Adding it rounds any value within 2^51 of zero to an integer.
  static constexpr double kRound = 0x1.8p52;

  /// A product that the compiler may not contract into an FMA.
  CB_SHARED static double rounded_product(double a, double b) {
#ifdef __CUDA_ARCH__
    return __dmul_rn(a, b);
#else
    return a * b;
#endif
  }

  /// For x within q of zero.
  CB_SHARED u64 to_integer(Value x) const {
    const i64 value = same_bits<i64>(x + kRound) - same_bits<i64>(kRound);
    return value < 0 ? value + integer_ : value;
  }

  u64 integer_;
  double q_;
  double reciprocal_;
};

/// The residue of x under a factor's affine map, for an x that an inverse pass has left.
template <class A>
CB_SHARED u64 mapped(const A& m, typename A::Value x, const Factor& factor, u64 q) {
  return fold(m.exact(m.times(x, A::twiddle(factor))) + factor.shift, q);
}

}  // namespace cipherbench::cuda
