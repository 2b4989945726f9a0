// The constants of base conversion, modulus switching and key switching.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "cipherbench/ring.hpp"

namespace cipherbench {

/// x -> factor * x + shift, with one pair for each limb.
struct Affine {
  std::vector<u64> factors;
  std::vector<u64> shifts;  ///< Empty for none.
};

/// Fast base conversion. With y = prepare(x) in [0, q) on each limb of `from`, limb j of the result
/// is offsets[j] + sum over i of matrix[j][i] * y_i. The shifts and offsets cancel; their effect is
/// to choose the representative of each y_i.
struct Conversion {
  Basis from;
  Basis to;
  Affine prepare;
  std::vector<std::vector<u64>> matrix;
  std::vector<u64> offsets;
};

/// A change of basis that multiplies the new primes in and divides the missing ones out, with
/// rounding. The result is `correction` applied to the dropped limbs, plus factors * x on `kept`.
struct Division {
  Basis kept;
  std::vector<u64> factors;
  Conversion correction;  ///< From the dropped primes to the target basis.
};

/// Exact conversion of an integer within half of the source's modulus of zero. After `prepare`, the
/// result of `top` is added to the last limb. That limb then holds the integer's highest digit in
/// mixed radix, less whatever the others overshoot by, so the conversion leaves no multiple over.
struct Recovery {
  Conversion conversion;
  Conversion top;  ///< From all other limbs, if any, to the last. It has no `prepare`.
};

/// BFV's product on one basis, whose modulus is Q. Scaling and rounding is (t x - [t x]_Q) / Q.
struct ProductPlan {
  Recovery raise;      ///< From Q to B.
  Recovery remainder;  ///< The same for -[t x]_Q / Q.
  Affine scale;        ///< Multiplication by t / Q, on B.
  Recovery lower;      ///< From B to Q.
};

struct KlssPlan;

struct KeySwitchPlan {
  struct Digit {
    int key_index;
    Conversion raise;  ///< From the digit's primes to the rest of `extended`.
  };

  /// A plan may leave out special primes. The key still holds their product as a factor, so the
  /// server divides by it whatever it switches. A backend need not know.
  struct Trim {
    Affine scale;   ///< That division, on `basis`.
    Division mask;  ///< From `extended` to `basis`, and then `scale`.
  };

  Basis basis;
  Basis extended;  ///< `basis`, then the special primes that this plan uses.
  std::vector<Digit> digits;
  Basis digit_order;  ///< The digits' primes, one digit after another.
  Affine prepare;     ///< The digits' `prepare` maps, in that order.
  Affine lift;        ///< Multiplication by P, the product of the special primes, on `basis`.
  Division lower;     ///< From `extended` to the target basis. Without P it may drop nothing.
  std::shared_ptr<const KlssPlan> klss;  ///< Null for the hybrid method.
  std::optional<Trim> trim{};

  /// Without them the digits are single primes, and only a backend's default `switch_key` applies.
  bool has_special_primes() const { return extended.size() > basis.size(); }
  /// Whether the division by P also switches the modulus.
  bool merged() const { return lower.correction.to != basis; }
  /// The basis of the raised digits.
  const Basis& raised() const;
};

/// What KLSS adds to a key switch; klss.hpp has the method.
struct KlssPlan {
  struct KeyDigit {
    int index;          ///< In the recipe.
    Recovery recovery;  ///< To those of its primes that are in the extended basis.
  };

  /// The hybrid plan's digits, with the auxiliary primes as `extended`. It has no division.
  KeySwitchPlan raised;
  std::vector<KeyDigit> key_digits;
};

inline const Basis& KeySwitchPlan::raised() const {
  return klss ? klss->raised.extended : extended;
}

/// The choices that decide the exact bits of a result. Every backend follows every recipe.
struct Recipe {
  Basis special;                 ///< The primes of P. BFV may have none.
  std::vector<Basis> digits;     ///< A partition of the primes of Q.
  u64 plain_modulus = 1;         ///< Noise and rounding are multiples of it; 1 unless BGV.
  bool centred_digits = true;    ///< Representatives in (-q/2, q/2) when raising, else in [0, q).
  bool centred_rounding = true;  ///< The same when dividing: to nearest, else downwards.
  // Both are empty for hybrid key switching. KLSS gives the same bits.
  Basis auxiliary{};                ///< The primes of T, which are the ring's last.
  std::vector<Basis> key_digits{};  ///< A partition of the primes of P Q.
  // Both are for BFV alone. No result depends on B.
  u64 message_modulus = 0;  ///< t.
  Basis extension{};        ///< The primes of B, which are the ring's last.

  /// How many of the ring's primes are in P Q. They are its first.
  int key_limbs(const Ring& ring) const {
    return ring.prime_count() - static_cast<int>(auxiliary.size() + extension.size());
  }
};

/// Builds plans on first use. They stay at one address for the planner's life.
class Planner {
 public:
  /// Throws std::invalid_argument unless the recipe uses each of the ring's primes once, and any T
  /// or B is large enough.
  Planner(const Ring& ring, Recipe recipe);

  const Recipe& recipe() const { return recipe_; }

  const Conversion& extension(const Basis& from, const Basis& to);
  /// For KLSS: from a key digit's primes to T, always centred.
  const Conversion& key_extension(int index);
  /// Throws std::invalid_argument if `to` drops no prime of `from`.
  const Division& division(const Basis& from, const Basis& to);
  const KeySwitchPlan& key_switch(const Basis& basis, const Basis& target);
  /// The same on some of the special primes, for hoisted rotations alone.
  const KeySwitchPlan& hoisting(const Basis& basis, const Basis& special, const Basis& target);
  /// For hoisted rotations of ciphertexts so small that they are their own one digit. The keys hold
  /// the product of `factor` in place of P. It is a hybrid plan under any recipe.
  const KeySwitchPlan& one_digit(const Basis& basis, const Basis& factor, const Basis& target);
  /// Throws std::invalid_argument unless the recipe is BFV's.
  const ProductPlan& product(const Basis& basis);

 private:
  using Route = std::pair<Basis, Basis>;

  Conversion convert(const Basis& from, const Basis& to, bool centred,
                     const std::vector<u64>& before, const std::vector<u64>& after) const;

  /// Of before * x. The result is times `after`, unless that is empty.
  Recovery recovery(const Basis& from, const Basis& to, u64 before = 1,
                    std::vector<u64> after = {}) const;

  KeySwitchPlan::Trim trim(const KeySwitchPlan& plan);
  KlssPlan klss(const KeySwitchPlan& hybrid);
  void check_klss(const Basis& primes) const;
  ProductPlan hps(const Basis& basis) const;
  void check_extension(const Basis& primes) const;

  const Ring& ring_;
  Recipe recipe_;
  std::map<Route, Conversion> extensions_;
  std::map<Route, Conversion> key_extensions_;
  std::map<Route, Division> divisions_;
  std::map<Route, KeySwitchPlan> key_switches_;  ///< By basis and special primes, and target.
  std::map<Basis, std::map<Route, KeySwitchPlan>> one_digits_;
  std::map<Route, ProductPlan> products_;
};

}  // namespace cipherbench
