// The paper's proposed next step: parallelism between ciphertexts as well as within them.
#pragma once

#include "partitioned.hpp"

namespace cipherbench::partitions {

/// If `spread`, the ciphertexts of a batch are dealt to the partitions for their products, and each
/// multiplies its own with a copy of the key. Operands and results then stay there, also through
/// sums, until another operation takes them back to rows. Otherwise it changes nothing.
class SpreadBackend : public PartitionedBackend {
 public:
  SpreadBackend(const Ring& ring, const Recipe& recipe, std::vector<std::shared_ptr<Backend>> parts,
                bool spread)
      : PartitionedBackend(ring, recipe, std::move(parts)), spread_(spread) {}

  /// Ciphertexts that were dealt out are dealt out again once they have their new values.
  void copy(const Polys& out, const Polys& x) override;
  void combine(Operator op, const Polys& out, const Polys& a, const Polys& b) override;
  void scaled_multiply(const Polys& out, const Polys& a, const Polys& b, const Polys& key,
                       const KeySwitchPlan& plan) override;
  std::string description() const override;

 private:
  /// Whether these are whole ciphertexts, of which those that meet fall to the same partition.
  bool dealt_alike(const Polys& out, const Polys& a, const Polys& b) const;
  Shares ciphertexts_of(const Polys& x);
  const Shares& replicas_of(const Polys& key);
  /// Calls body(partition, out, a, b) with the ciphertexts of each that has any.
  template <class Body>
  void by_ciphertexts(const Polys& out, const Polys& a, const Polys& b, const Body& body);

  bool spread_;
};

}  // namespace cipherbench::partitions
