// Homomorphic operations, common to BGV, BFV and CKKS.
#pragma once

#include <algorithm>
#include <functional>

#include "cipherbench/backend.hpp"

namespace cipherbench {

/// Checks operands, allocates results and splits large batches, then calls the backend. Levels,
/// scales and noise are the Evaluator's business. Every method throws std::invalid_argument when
/// its operands differ in basis or batch size, before any work.
class Server {
 public:
  /// A key switch takes as many ciphertexts at once as keep its digits in `scratch_bytes`, or in
  /// what the backend asks for. Whenever memory runs out, it goes on with half as many.
  Server(Backend& backend, std::size_t scratch_bytes)
      : backend_(backend), scratch_bytes_(std::max(scratch_bytes, backend.scratch_bytes())) {}

  Polys forward(const Polys& x);
  Polys inverse(const Polys& x);
  Polys repartition(const Polys& x);

  /// One batch that holds these, one after another.
  Polys stack(const std::vector<Polys>& xs);

  Polys add(const Polys& a, const Polys& b);
  Polys subtract(const Polys& a, const Polys& b);
  /// `plain` is one polynomial, or one for each ciphertext.
  Polys add_plain(const Polys& x, const Polys& plain);
  Polys multiply_plain(const Polys& x, const Polys& plain);
  /// Multiplies by the integer with these residues.
  Polys scale(const Polys& x, const std::vector<u64>& residues);
  /// The sum of weights[k] * xs[k], for weights within 2^60 of zero.
  Polys weighted_sum(const std::vector<Polys>& xs, const std::vector<i64>& weights);
  /// For each row of the plains, the sum of plains[k] * xs[k], indexed [row][ciphertext].
  Polys dot_plain(const std::vector<Polys>& xs, const std::vector<Polys>& plains);
  /// Indexed [window][filter].
  Polys convolve(const Polys& x, const Filters& filters);
  /// Adds the integer with these residues to each message. It changes x.
  void add_in_place(const Polys& x, const std::vector<u64>& residues);

  /// The relinearised product. A `target` other than the operands' basis merges a modulus switch
  /// into the key switch's division.
  Polys multiply(const Polys& a, const Polys& b, const Polys& key, const Basis& target);
  /// The sum of a[i] * b[i] and of at most kMaxTerms weights[k] * xs[k], relinearised once.
  /// BFV takes no such terms.
  Polys sum_of_products(const std::vector<Polys>& a, const std::vector<Polys>& b, const Polys& key,
                        const Basis& target, const std::vector<Polys>& xs = {},
                        const std::vector<i64>& weights = {});
  Polys switch_key(const Polys& x, const Polys& key);
  /// The same with a Client::small_switching_key for x's basis.
  Polys switch_small_key(const Polys& x, const Polys& key);
  Polys rotate(const Polys& x, u32 galois, const Polys& key);

  /// A hybrid key in the form that KLSS takes.
  Polys decompose_key(const Polys& key);

  /// Indexed [rotation][ciphertext]. The digits are raised once.
  Polys rotations(const Polys& x, const std::vector<Rotation>& rotations);

  /// For each row, the sum of plain * x(X^galois), indexed [row][ciphertext]. The digits are raised
  /// once, and each row is divided once, to `target`. Given a giant step for each row, it is the
  /// sum of the rows so rotated, which is divided once: double hoisting.
  ///
  /// The plaintexts are on x's primes and the special ones. If they have only some special primes,
  /// the key switches take only those. Under KLSS, a plaintext may have the auxiliary primes last.
  /// That promises that T has room for it, as klss.hpp describes.
  Polys linear_transform(const Polys& x, const std::vector<Diagonal>& diagonals,
                         const Basis& target, const std::vector<Rotation>& giants = {});
  /// The same with one row, for ciphertexts that have just been raised and so are small. Every
  /// diagonal has a Client::raising_key for `factor`, which also changes the secret. The sum is
  /// multiplied by the primes of `factor`, and divided to `target`.
  Polys raised_transform(const Polys& x, std::vector<Diagonal> diagonals, const Basis& factor,
                         const Basis& target);

  /// Multiplies by Q_target / Q and rounds.
  Polys switch_modulus(const Polys& x, const Basis& target);
  /// Reads the same coefficients modulo a larger basis, which adds a multiple of Q to the message.
  Polys raise_modulus(const Polys& x, const Basis& target);

 private:
  static int batch_of(const Polys& x);
  static void check_plain(const Polys& x, const Polys& plain);
  Polys like(const Polys& x) { return backend_.allocate(x.basis(), x.count()); }
  Polys combine(Operator op, const Polys& a, const Polys& b);
  void check_key(const Polys& key) const;
  static void check_weights(std::span<const i64> weights);
  static void check_terms(const std::vector<Polys>& xs, const std::vector<i64>& weights,
                          const Polys& like);
  /// Backend::switch_key by the recipe's method.
  void switch_parts(const Polys& out, const Polys& x, const Polys& key, const KeySwitchPlan& plan);
  /// The three parts of a sum of at most kMaxProducts products, or under BFV of one.
  void tensor_sum(const Polys& out, std::span<const Polys> a, std::span<const Polys> b,
                  std::span<const Polys> xs, std::span<const i64> weights);
  bool is_bfv() const { return !backend_.planner().recipe().extension.empty(); }
  /// Calls step(first, count) for shares of a batch, whose items each take `rows` key switches.
  void each_share(int batch, int rows, const KeySwitchPlan& plan,
                  const std::function<void(int, int)>& step);
  /// Allocates `batch` ciphertexts and calls step(their view, first, count) for each share of them.
  template <class Step>
  Polys in_shares(int batch, const KeySwitchPlan& plan, const Step& step);

  // hoisting.cpp. Results are on the extended basis, until `divided_rows`.

  struct Hoisted {
    Polys digits;  ///< Of the second parts.
    Polys lifted;  ///< P times the ciphertexts.
  };

  /// Backend::divide, or a copy if it drops nothing.
  void divide(const Polys& out, const Polys& x, const Division& division);
  void check_rotation(const Rotation& rotation) const;
  Polys raised_digits(const Polys& x, const KeySwitchPlan& plan);
  Hoisted hoist(const Polys& x, const KeySwitchPlan& plan);
  /// Adds to `out`, or if `first` replaces it.
  void rotate_hoisted(const Polys& out, const Hoisted& x, const Rotation& rotation,
                      const KeySwitchPlan& plan, bool first);
  /// If `early`, the diagonals have limbs on T.
  Polys baby_steps(const Hoisted& x, std::span<const Diagonal> diagonals, const KeySwitchPlan& plan,
                   bool early);
  Polys mask_of(const Polys& row, const KeySwitchPlan& plan);
  /// It may overwrite the rows.
  Polys giant_steps(const Polys& rows, std::span<const Rotation> giants, const KeySwitchPlan& plan);
  /// The same with one Recover Limbs.
  Polys early_giant_steps(const Polys& rows, std::span<const Rotation> giants,
                          const KeySwitchPlan& plan);
  /// Divides the rows that `extended` makes of each share of x.
  Polys divided_rows(const Polys& x, int rows, const KeySwitchPlan& plan,
                     const std::function<Polys(const Polys&)>& extended);

  Backend& backend_;
  std::size_t scratch_bytes_;
};

}  // namespace cipherbench
