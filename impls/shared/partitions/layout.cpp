#include "layout.hpp"

#include <algorithm>

namespace cipherbench::partitions {
namespace {

/// The way back, by source and then by target.
std::vector<Segment> reversed(std::vector<Segment> segments) {
  for (Segment& segment : segments) std::swap(segment.from, segment.to);
  std::ranges::stable_sort(segments, {}, [](const Segment& s) { return s.from.partition; });
  return segments;
}

}  // namespace

Layout::Layout(int partitions, std::size_t limb_size)
    : partitions_(partitions), limb_size_(limb_size) {
  require(partitions >= 1 && partitions <= kMaxPartitions, "there must be 1 to 16 partitions");
}

Basis Layout::rows(const Basis& basis, int partition) const {
  Basis own = basis;
  std::erase_if(own, [&](int prime) { return prime % partitions_ != partition; });
  return own;
}

int Layout::packed(int count, int partition) const {
  return static_cast<int>((count * width(partition) + limb_size_ - 1) / limb_size_);
}

template <class Make>
std::vector<Segment> Layout::from_rows(const Basis& basis, const Make& segment) const {
  std::vector<Segment> segments;
  for (int source = 0; source < partitions_; ++source) {
    for (const int prime : rows(basis, source)) {
      for (int target = 0; target < partitions_; ++target) {
        const Segment next = segment(prime, source, target);
        if (next.strips > 0) segments.push_back(next);
      }
    }
  }
  return segments;
}

std::vector<Segment> Layout::columns_to_rows(const Basis& basis, int count) const {
  return reversed(rows_to_columns(basis, count));
}

std::vector<Segment> Layout::rows_to_columns(const Basis& basis, int count) const {
  return from_rows(basis, [&](int prime, int source, int target) {
    return Segment{prime,
                   {source, first_column(target), limb_size_},
                   {target, 0, width(target)},
                   width(target),
                   static_cast<std::size_t>(count)};
  });
}

std::vector<Segment> Layout::rows_to_all(const Basis& basis, int count) const {
  return from_rows(basis, [&](int prime, int source, int target) {
    return Segment{prime,
                   {source, 0, limb_size_},
                   {target, 0, limb_size_},
                   limb_size_,
                   static_cast<std::size_t>(count)};
  });
}

std::vector<Segment> Layout::rows_to_ciphertexts(const Basis& basis, int count) const {
  const std::size_t size = 2 * limb_size_;
  return from_rows(basis, [&](int prime, int source, int target) {
    return Segment{prime,
                   {source, target * size, partitions_ * size},
                   {target, 0, size},
                   size,
                   static_cast<std::size_t>(dealt(count / 2, target))};
  });
}

std::vector<Segment> Layout::ciphertexts_to_rows(const Basis& basis, int count) const {
  return reversed(rows_to_ciphertexts(basis, count));
}

}  // namespace cipherbench::partitions
