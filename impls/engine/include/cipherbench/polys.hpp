// Views of batches of RNS polynomials, over storage that only their backend understands.
#pragma once

#include <memory>

#include "cipherbench/ring.hpp"

namespace cipherbench {

class Storage {
 public:
  Storage() = default;
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;
};

/// `count` polynomials over one basis. Copies and sub-views share the storage and move no data.
/// A batch of ciphertexts or key digits holds the parts of each side by side: c0, c1, c0, c1...
class Polys {
 public:
  Polys(std::shared_ptr<Storage> storage, Basis basis, int count);

  /// Whether both are the same view of the same storage.
  bool operator==(const Polys&) const = default;

  int count() const { return count_; }
  int limbs() const { return static_cast<int>(basis_.size()); }
  const Basis& basis() const { return basis_; }
  Storage& storage() const { return *storage_; }

  /// Which of the storage's limbs holds limb `limb` of polynomial `poly`.
  std::size_t slot(int poly, int limb) const { return first_ + poly * step_ + slots_[limb]; }
  /// The distance in slots from one polynomial to the next.
  std::size_t step() const { return step_; }
  /// Each polynomial is known to be one in X^spacing, as a CKKS plaintext whose slots repeat is.
  /// In evaluation form its values are then equal in aligned runs of so many positions.
  u32 spacing() const { return spacing_; }

  /// Polynomials first to first + count - 1.
  Polys range(int first, int count) const;
  /// Part `index` of each group of `parts` polynomials.
  Polys part(int index, int parts) const;
  /// The limbs for the primes of `basis`, which must all be present.
  Polys on(const Basis& basis) const;
  /// The same view with this `spacing`. Nothing may write to its storage afterwards.
  Polys spaced(u32 spacing) const;

 private:
  std::shared_ptr<Storage> storage_;
  Basis basis_;
  std::vector<int> slots_;
  std::size_t first_ = 0;
  std::size_t step_;
  int count_;
  u32 spacing_ = 1;
};

}  // namespace cipherbench
