#include "cipherbench/polys.hpp"

#include <numeric>

namespace cipherbench {

Polys::Polys(std::shared_ptr<Storage> storage, Basis basis, int count)
    : storage_(std::move(storage)),
      basis_(std::move(basis)),
      slots_(basis_.size()),
      step_(basis_.size()),
      count_(count) {
  std::iota(slots_.begin(), slots_.end(), 0);
}

Polys Polys::range(int first, int count) const {
  require(first >= 0 && count > 0 && first <= count_ - count, "polynomial range out of bounds");
  Polys view = *this;
  view.first_ += first * step_;
  view.count_ = count;
  return view;
}

Polys Polys::part(int index, int parts) const {
  require(index >= 0 && index < parts && count_ % parts == 0, "no such part");
  Polys view = *this;
  view.first_ += index * step_;
  view.step_ *= parts;
  view.count_ /= parts;
  return view;
}

Polys Polys::on(const Basis& basis) const {
  Polys view = *this;
  view.basis_ = basis;
  view.slots_.clear();
  for (const int prime : basis) {
    const int limb = position_in(basis_, prime);
    require(limb >= 0, "the polynomials have no limb for a prime of that basis");
    view.slots_.push_back(slots_[limb]);
  }
  return view;
}

Polys Polys::spaced(u32 spacing) const {
  Polys view = *this;
  view.spacing_ = spacing;
  return view;
}

}  // namespace cipherbench
