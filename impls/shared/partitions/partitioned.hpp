// One backend made of several, each of which holds some rows of every polynomial.
#pragma once

#include <functional>

#include "cipherbench/backend.hpp"
#include "layout.hpp"
#include "storage.hpp"

namespace cipherbench::partitions {

/// Transforms and point-wise work stay within rows. Base extension and scaling go to columns and
/// back. A subclass makes the copies, and every one between two partitions is counted.
class PartitionedBackend : public Backend {
 public:
  /// All parts have this ring and recipe.
  PartitionedBackend(const Ring& ring, const Recipe& recipe,
                     std::vector<std::shared_ptr<Backend>> parts);

  Polys allocate(const Basis& basis, int count) override;
  void upload(const Polys& out, std::span<const u64> residues) override;
  void download(std::span<u64> residues, const Polys& x) override;
  void lift(const Polys& out, std::span<const i64> integers) override;
  void sample(const Polys& out, const Sampling& sampling) override;
  void copy(const Polys& out, const Polys& x) override;
  void forward(const Polys& out, const Polys& x) override;
  void inverse(const Polys& out, const Polys& x) override;
  void combine(Operator op, const Polys& out, const Polys& a, const Polys& b) override;
  void affine(const Polys& out, const Polys& x, const Affine& map) override;
  void automorphism(const Polys& out, const Polys& x, u32 galois) override;
  void convert(const Polys& out, const Polys& prepared, const Conversion& conversion) override;

  void tensor(const Polys& out, const Polys& a, const Polys& b) override;
  void convolve(const Polys& out, const Polys& x, const Filters& filters) override;
  void recover(const Polys& out, const Polys& x, const Recovery& recovery) override;
  void scale_and_round(const Polys& x, const Polys& extended, const ProductPlan& plan) override;
  /// Each partition raises every digit to its own rows. In columns, all raised digits would move.
  void mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) override;
  void inner_product(const Polys& out, const Polys& digits, const Polys& key,
                     const KeySwitchPlan& plan) override;
  /// To columns and back.
  void repartition(const Polys& out, const Polys& x) override;

  void synchronize() override;
  /// "values from I to J" and "copies from I to J", for each two partitions, with a copy for each
  /// strip. "limbs" and "most_limbs" are those of its polynomials, without what exchanges take.
  std::map<std::string, double> statistics() override;
  Footprint footprint(const Polys& x) override;
  std::string description() const override;

 protected:
  /// Makes the copies, in order with the work of the parts.
  virtual void exchange(const Shares& out, const Shares& x, std::span<const Segment> segments) = 0;

  /// All of a partition's arithmetic is queued by such a call.
  virtual void compute(int /*partition*/, const std::function<void()>& work) { work(); }

  Backend& part(int partition) const { return *parts_[partition]; }
  const Layout& layout() const { return layout_; }
  /// `exchange`, counted.
  void move(const Shares& out, const Shares& x, const std::vector<Segment>& segments);
  /// All of x in every partition.
  Shares gathered(const Polys& x);

 private:
  struct Transfers {
    std::size_t values = 0, copies = 0;
  };

  /// Calls body(part, its rows of out, those of each operand) for each that has rows of `out`.
  template <class Body, class... Operands>
  void by_rows(const Body& body, const Polys& out, const Operands&... operands);
  /// Of the whole allocation that x is a view of. They are made or brought back if need be.
  const Shares& stored_rows(const Polys& x);
  Polys rows_of(const Polys& x, int partition);
  Shares rows_of(const Polys& x);
  Shares columns_like(const Polys& x);
  Shares to_columns(const Polys& x);
  void to_rows(const Polys& out, const Shares& columns);
  /// Calls body(part, its columns of out, its columns of x).
  template <class Body>
  void by_columns(const Polys& out, const Polys& x, const Body& body);
  /// With the digits raised to a partition's rows alone, which are its `extended`.
  const KeySwitchPlan& narrowed(const KeySwitchPlan& plan, const Basis& rows);

  std::vector<std::shared_ptr<Backend>> parts_;
  Layout layout_;
  std::vector<std::vector<Transfers>> traffic_;
  std::shared_ptr<Tally> tally_ = std::make_shared<Tally>();
  std::map<std::pair<const KeySwitchPlan*, Basis>, KeySwitchPlan> narrowed_;
};

}  // namespace cipherbench::partitions
