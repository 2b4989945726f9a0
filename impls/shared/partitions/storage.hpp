// Polynomials that several backends hold between them.
#pragma once

#include <optional>
#include <stdexcept>

#include "cipherbench/polys.hpp"

namespace cipherbench::partitions {

/// Each partition's share of some polynomials. One that has nothing of them has no share.
using Shares = std::vector<std::optional<Polys>>;

/// Throws std::logic_error if that partition has none.
inline const Polys& share_of(const Shares& shares, int partition) {
  const std::optional<Polys>& share = shares[partition];
  if (!share) throw std::logic_error("a partition has no share of an operand");
  return *share;
}

/// How many limbs a backend's polynomials have, now and at the most.
struct Tally {
  std::size_t limbs = 0, most = 0;
};

/// It is in rows or in whole ciphertexts, and before its first use in neither.
struct DividedStorage final : Storage {
  DividedStorage(Basis primes, int polys, std::shared_ptr<Tally> tally)
      : basis(std::move(primes)), count(polys), tally_(std::move(tally)) {
    tally_->limbs += basis.size() * count;
    tally_->most = std::max(tally_->most, tally_->limbs);
  }
  ~DividedStorage() override { tally_->limbs -= basis.size() * count; }

  static DividedStorage& of(const Polys& x) { return static_cast<DividedStorage&>(x.storage()); }
  /// Where a view starts, and the distance between its polynomials, in polynomials.
  int first(const Polys& x) const { return static_cast<int>(x.slot(0, 0) / basis.size()); }
  int stride(const Polys& x) const { return static_cast<int>(x.step() / basis.size()); }

  Basis basis;
  int count;
  Shares rows, ciphertexts;
  Shares replicas;  ///< Of a key: all of it in every partition, until its next other use.

 private:
  std::shared_ptr<Tally> tally_;
};

}  // namespace cipherbench::partitions
