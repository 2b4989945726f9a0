// A cyclotomic ring with its table of primes, and bases drawn from that table.
#pragma once

#include <bit>
#include <cstddef>
#include <stdexcept>
#include <string>
#include <vector>

#include "cipherbench/modular.hpp"

namespace cipherbench {

constexpr int kMaxPrimes = 128;
constexpr int kMinPrimeBits = 20;
constexpr int kMaxPrimeBits = 60;

/// Distinct indices into a ring's primes, in any order.
using Basis = std::vector<int>;

/// The position of `prime` in `basis`, or -1.
int position_in(const Basis& basis, int prime);
/// The primes of a that are not in b, in a's order.
Basis without(const Basis& a, const Basis& b);
/// The primes of a that are also in b, in a's order.
Basis common(const Basis& a, const Basis& b);
/// a, then the primes of b that a lacks.
Basis joined(const Basis& a, const Basis& b);

/// Throws std::invalid_argument unless `condition` holds.
inline void require(bool condition, const char* rule) {
  if (!condition) throw std::invalid_argument(rule);
}

/// This machine or this backend cannot run what was asked; nothing is wrong with the request.
class Unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// How Bluestein's convolution is cut up. Whole, it would be padded to a power of two of up to four
/// times m; a few blocks of a smaller size waste less. Each input block is transformed once, and
/// each output block once, after summing a product with every input block.
struct Blocks {
  static constexpr u32 kMaxInputs = 4;
  static constexpr u32 kMaxOutputs = 3;

  int log_size;  ///< Of the transforms.
  u32 inputs = 1, outputs = 1;
  u32 input_size = 0, output_size = 0;  ///< Multiples of 16. The last blocks end with the limb.
};

/// Z[X] modulo the cyclotomic polynomial of order m.
///
/// If m is a power of two, a limb has m / 2 coefficients, and position i of its evaluation form is
/// the value at root(prime)^(2 bitrev(i) + 1).
///
/// Otherwise a limb is any polynomial modulo X^m - 1 that reduces to the element, so the cyclotomic
/// polynomial is never divided by. Position k of its evaluation form is the value at the k-th power
/// of the smallest root of order m if k is a unit; the other positions, and the padding, mean
/// nothing. The inverse transform gives the polynomial that vanishes at the other roots: 1 / m
/// times one with small coefficients, if the element is small.
class Ring {
 public:
  /// Throws std::invalid_argument unless the primes are distinct, 20 to 60 bits, and 1 modulo both
  /// m and twice the transform's size. Primality is the caller's promise.
  Ring(u32 order, const std::vector<u64>& primes);

  u32 order() const { return order_; }
  bool is_power_of_two() const { return std::has_single_bit(order_); }
  /// The coefficients of a polynomial.
  std::size_t terms() const { return is_power_of_two() ? order_ / 2 : order_; }
  /// The values in a limb: the same, padded to a multiple of 1,024.
  std::size_t limb_size() const { return (terms() + 1023) / 1024 * 1024; }
  /// The numbers below the order that are prime to it, in ascending order.
  std::vector<u32> units() const;
  /// Of the negacyclic transform: the ring's own, or that of Bluestein's convolution. 10 to 17.
  int log_transform_size() const { return blocks_.log_size; }
  std::size_t transform_size() const { return std::size_t{1} << blocks_.log_size; }
  const Blocks& blocks() const { return blocks_; }

  int prime_count() const { return static_cast<int>(moduli_.size()); }
  const Modulus& modulus(int prime) const { return moduli_[prime]; }
  const std::vector<Modulus>& moduli() const { return moduli_; }
  /// The bits in the largest.
  int widest_prime() const;
  /// The smallest root whose order is twice the transform's size.
  u64 root(int prime) const { return roots_[prime]; }

  /// For each position in evaluation form, the position that X -> X^galois moves there.
  std::vector<u32> automorphism_sources(u32 galois) const;

  /// The product of the primes of `basis` modulo m.q.
  u64 product(const Basis& basis, const Modulus& m) const;
  /// log2 of the product itself.
  double log_product(const Basis& basis) const;

  /// Throws std::invalid_argument unless `basis` is a non-empty set of this ring's primes.
  void check(const Basis& basis) const;

 private:
  u32 order_;
  Blocks blocks_{};
  std::vector<Modulus> moduli_;
  std::vector<u64> roots_;
};

/// The smallest primitive root of unity of the given order modulo the prime m.q.
u64 smallest_root(const Modulus& m, u32 order);

}  // namespace cipherbench
