// The seam between the schemes and an accelerator.
#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <span>
#include <string>

#include "cipherbench/encoding.hpp"
#include "cipherbench/plans.hpp"
#include "cipherbench/polys.hpp"
#include "cipherbench/random.hpp"

namespace cipherbench {

/// The most terms that a backend is given to sum at once.
constexpr std::size_t kMaxTerms = 8;
/// The same for products of ciphertexts.
constexpr std::size_t kMaxProducts = 4;

/// What some polynomials take as they are held now.
struct Footprint {
  std::size_t bytes;
  int deferred;  ///< How many of them are still to be worked out, and so take no bytes yet.
};

struct Rotation {
  u32 galois;
  std::optional<Polys> key;  ///< Empty when galois is 1.
};

/// One term of a linear transform.
struct Diagonal {
  Rotation rotation;
  Polys plain;  ///< A polynomial for each row, on the extended basis.
};

/// Integer weights that slide over a batch of ciphertexts. The windows take the groups of filters
/// in turn, and the results are indexed [window][filter of its group].
struct Filters {
  static constexpr int kPadding = -1;

  int groups, each, taps;
  std::span<const int> windows;  ///< Indexed [window][tap]: a ciphertext of the batch, or kPadding.
  std::span<const i64> weights;  ///< Indexed [group][filter][tap], and within 2^60 of zero.
  std::span<const u64> shifts;   ///< Indexed [group][filter][limb]. They join each first part.

  int results() const { return static_cast<int>(windows.size() / taps) * each; }
  std::span<const int> window(std::size_t index) const {
    return windows.subspan(index * taps, taps);
  }
  /// Counted through all groups.
  std::size_t filter_of(int result) const { return result % (groups * each); }
};

/// Arithmetic on batches of limbs. A variant supplies the primitives and overrides whichever
/// composites it fuses.
///
/// Every value that crosses this interface is in [0, q). Operands have the basis and count of `out`
/// unless stated. Primitives may work in place, except `automorphism` and `convert`; composites may
/// not. Calls are ordered but need not have finished when they return, except `download`. A backend
/// serves one thread at a time, and every plan it is given comes from its own planner.
class Backend {
 public:
  Backend(Ring ring, Recipe recipe);
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  const Ring& ring() const { return ring_; }
  Planner& planner() { return planner_; }

  // Storage. Host arrays are indexed [polynomial][limb][position].

  /// The contents are undefined. Throws std::bad_alloc when memory runs out.
  virtual Polys allocate(const Basis& basis, int count) = 0;
  virtual void upload(const Polys& out, std::span<const u64> residues) = 0;
  virtual void download(std::span<u64> residues, const Polys& x) = 0;
  /// Reduces integers, indexed [polynomial][position], into every limb.
  virtual void lift(const Polys& out, std::span<const i64> integers) = 0;
  /// The coefficients of CKKS plaintexts, whose slots are indexed [polynomial][slot], times `scale`
  /// and rounded. By default they are worked out on the host.
  virtual void encode(const Polys& out, std::span<const Slot> slots, double scale);
  virtual void sample(const Polys& out, const Sampling& sampling) = 0;
  virtual void copy(const Polys& out, const Polys& x) = 0;

  // Primitives.

  /// From coefficient form to evaluation form.
  virtual void forward(const Polys& out, const Polys& x) = 0;
  virtual void inverse(const Polys& out, const Polys& x) = 0;
  /// b may be shorter: each of its polynomials then meets a.count() / b.count() consecutive ones.
  virtual void combine(Operator op, const Polys& out, const Polys& a, const Polys& b) = 0;
  virtual void affine(const Polys& out, const Polys& x, const Affine& map) = 0;
  /// X -> X^galois, in evaluation form.
  virtual void automorphism(const Polys& out, const Polys& x, u32 galois) = 0;
  /// The matrix product of a conversion; `prepared` has been through its `prepare` map.
  virtual void convert(const Polys& out, const Polys& prepared, const Conversion& conversion) = 0;

  // Composites, all in evaluation form. Keys are hybrid ones, on all primes of P Q, and the plan
  // says which of their digits and primes to use. Only the default bodies of the two `rotated` ones
  // also take a KLSS plan, with its digits and keys.

  /// (c0 + plain, c1) for each ciphertext; `plain` is one polynomial or one for each.
  virtual void add_plain(const Polys& out, const Polys& ciphertexts, const Polys& plain);
  /// The sum of weights[k] * xs[k], for at most kMaxTerms terms and weights within 2^60 of zero.
  /// `out` may be xs[0].
  virtual void weighted_sum(const Polys& out, std::span<const Polys> xs,
                            std::span<const i64> weights);
  /// Adds the sum of plains[k] * xs[k] to `out`, or if `first` replaces it. The xs are ciphertexts.
  /// Each of the at most kMaxTerms plains has a polynomial for every row, and `out` is indexed
  /// [row][polynomial of x].
  virtual void multiply_accumulate(const Polys& out, std::span<const Polys> xs,
                                   std::span<const Polys> plains, bool first);
  /// The three parts of the product of each pair of ciphertexts.
  virtual void tensor(const Polys& out, const Polys& a, const Polys& b);
  /// The sum of the `tensor`s of 1 to kMaxProducts pairs, and a `weighted_sum` of any ciphertexts.
  virtual void tensor_sum(const Polys& out, std::span<const Polys> a, std::span<const Polys> b,
                          std::span<const Polys> xs, std::span<const i64> weights);
  /// BFV's `tensor`: taken over the integers, times t / Q, and rounded to nearest.
  virtual void scaled_tensor(const Polys& out, const Polys& a, const Polys& b,
                             const ProductPlan& plan);
  /// Its last step, in coefficient form and in place: x is a polynomial's limbs on Q, and
  /// `extended` those on B, which it may overwrite.
  virtual void scale_and_round(const Polys& x, const Polys& extended, const ProductPlan& plan);
  /// BFV's `multiply`: `scaled_tensor`, then `switch_any_key`.
  virtual void scaled_multiply(const Polys& out, const Polys& a, const Polys& b, const Polys& key,
                               const KeySwitchPlan& plan);
  /// A weighted sum of ciphertexts for each window and filter.
  virtual void convolve(const Polys& out, const Polys& x, const Filters& filters);
  /// Every digit of x on the extended basis, indexed [digit][polynomial].
  virtual void mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan);
  /// The sum over digits of digit * key: a ciphertext on the extended basis for each polynomial.
  virtual void inner_product(const Polys& out, const Polys& digits, const Polys& key,
                             const KeySwitchPlan& plan);
  /// A hoisted rotation: `inner_product` of the digits under X -> X^galois, with `body` under the
  /// same added to each first part. The result is added to `out`, or if `first` replaces it.
  virtual void rotated_product(const Polys& out, const Polys& digits, const Polys& body, u32 galois,
                               const Polys& key, const KeySwitchPlan& plan, bool first);
  /// `multiply_accumulate` of at most kMaxTerms `rotated_product`s. `lifted` has both parts of each
  /// ciphertext, and is itself the term of a diagonal with no key.
  virtual void rotated_sums(const Polys& out, const Polys& digits, const Polys& lifted,
                            std::span<const Diagonal> diagonals, const KeySwitchPlan& plan,
                            bool first);
  /// Adds x under X -> X^galois to `sum`.
  void add_moved(const Polys& sum, const Polys& x, u32 galois);
  /// `mod_up`, then `inner_product`.
  virtual void key_product(const Polys& out, const Polys& x, const Polys& key,
                           const KeySwitchPlan& plan);
  /// `mod_up` of x, then `rotated_product`: a rotation whose digits serve no other.
  virtual void giant_step(const Polys& out, const Polys& x, const Polys& body, u32 galois,
                          const Polys& key, const KeySwitchPlan& plan, bool first);
  virtual void divide(const Polys& out, const Polys& x, const Division& division);
  /// x holds ciphertexts of two or three parts. Switches the last part and adds the others.
  virtual void switch_key(const Polys& out, const Polys& x, const Polys& key,
                          const KeySwitchPlan& plan);
  /// `switch_key`, whose overrides may count on special primes. Without them, its default body.
  void switch_any_key(const Polys& out, const Polys& x, const Polys& key,
                      const KeySwitchPlan& plan);
  /// `tensor`, then `switch_key`.
  virtual void multiply(const Polys& out, const Polys& a, const Polys& b, const Polys& key,
                        const KeySwitchPlan& plan);
  /// `automorphism`, then `switch_key`.
  virtual void rotate(const Polys& out, const Polys& x, u32 galois, const Polys& key,
                      const KeySwitchPlan& plan);

  // The steps of KLSS key switching. The first three are in coefficient form.

  /// A whole conversion: its `prepare` map, then `convert`.
  virtual void extend(const Polys& out, const Polys& x, const Conversion& conversion);
  /// It may overwrite x. BFV's product uses it too.
  virtual void recover(const Polys& out, const Polys& x, const Recovery& recovery);
  virtual void divide_coefficients(const Polys& out, const Polys& x, const Division& division);
  /// `inner_product` with each of the plan's key digits, indexed [key digit][item][part].
  virtual void key_matrix(const Polys& out, const Polys& digits, const Polys& key,
                          const KlssPlan& plan);

  /// `copy`. A backend that divides polynomials among devices goes through its other layout.
  virtual void repartition(const Polys& out, const Polys& x) { copy(out, x); }

  /// For real polynomials, indexed [polynomial][position], the largest value of each at the ring's
  /// roots. Throws Unavailable if this backend does not measure norms.
  virtual std::vector<double> norms(std::span<const double> coefficients);

  /// Whether it has `decode`. If not, the host decodes what it downloads.
  virtual bool decodes() const { return false; }
  /// The slots of one CKKS plaintext in coefficient form, divided by `scale`. Every limb counts, as
  /// in reconstruct.hpp. Rounding may differ from the host's.
  virtual void decode(std::span<Slot> slots, const Polys& x, double scale);

  /// How many bytes of raised digits a key switch should hold at once, if more than the server's
  /// own choice. A larger share of a batch reads the key less often.
  virtual std::size_t scratch_bytes() const { return 0; }

  // Measurement.

  virtual void synchronize() {}
  /// Notes the time at which the work queued so far ends.
  virtual void mark();
  /// Waits for the marks, forgets them, and returns the seconds from each to the next.
  virtual std::vector<double> intervals();
  /// Brackets a stage for a profiler or a trace.
  virtual void begin_stage(const char* /*name*/) {}
  virtual void end_stage() {}
  /// Named counters, such as "peak_device_bytes" and "launches".
  virtual std::map<std::string, double> statistics() { return {}; }
  /// By default, a word for each value. It does no work that has been put off.
  virtual Footprint footprint(const Polys& x);
  /// Which code paths are in use.
  virtual std::string description() const = 0;
  /// Measures "copy_bytes_per_s" and "butterflies_per_s" on this hardware, for this ring's primes.
  /// Any other values become the record's counters.
  virtual std::map<std::string, double> ceilings() { return {}; }

 protected:
  /// The rest of `mod_up`, given x in coefficient form and through `plan.prepare`.
  void convert_digits(const Polys& out, const Polys& x, const Polys& prepared,
                      const KeySwitchPlan& plan);
  /// This ring's `encoding_twiddles`.
  const std::vector<Slot>& slot_twiddles();

 private:
  /// Adds a division's share of x to its correction.
  void add_kept(const Polys& out, const Polys& x, const Division& division);

  Ring ring_;
  Planner planner_;
  std::vector<Slot> slot_twiddles_;
  std::vector<std::chrono::steady_clock::time_point> marks_;
};

/// Holds a stage open for its lifetime.
class Stage {
 public:
  Stage(Backend& backend, const char* name) : backend_(backend) { backend_.begin_stage(name); }
  Stage(const Stage&) = delete;
  Stage& operator=(const Stage&) = delete;
  ~Stage() { backend_.end_stage(); }

 private:
  Backend& backend_;
};

}  // namespace cipherbench
