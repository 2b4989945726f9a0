#include "layout.hpp"

namespace cipherbench::partitions {

Layout::Layout(int partitions, std::size_t limb_size)
    : partitions_(partitions), limb_size_(limb_size) {
  require(partitions >= 1 && partitions <= kMaxPartitions, "there must be 1 to 16 partitions");
  side_by_side_ = static_cast<int>(limb_size / ((limb_size + partitions - 1) / partitions));
}

Basis Layout::rows(const Basis& basis, int partition) const {
  Basis own = basis;
  std::erase_if(own, [&](int prime) { return prime % partitions_ != partition; });
  return own;
}

Segment Layout::share(int poly, int prime, int partition) const {
  const std::size_t width = first_column(partition + 1) - first_column(partition);
  return {{prime % partitions_, poly, prime, first_column(partition)},
          {partition, poly / side_by_side_, prime, poly % side_by_side_ * width},
          width};
}

std::vector<Segment> Layout::columns_to_rows(const Basis& basis, int count) const {
  std::vector<Segment> segments;
  for (int source = 0; source < partitions_; ++source) {
    for (int target = 0; target < partitions_; ++target) {
      for (const int prime : rows(basis, target)) {
        for (int poly = 0; poly < count; ++poly) {
          const Segment opposite = share(poly, prime, source);
          segments.push_back({opposite.to, opposite.from, opposite.size});
        }
      }
    }
  }
  return segments;
}

std::vector<Segment> Layout::rows_to_columns(const Basis& basis, int count) const {
  std::vector<Segment> segments;
  for (int source = 0; source < partitions_; ++source) {
    for (const int prime : rows(basis, source)) {
      for (int poly = 0; poly < count; ++poly) {
        for (int target = 0; target < partitions_; ++target) {
          segments.push_back(share(poly, prime, target));
        }
      }
    }
  }
  return segments;
}

std::vector<Segment> Layout::rows_to_all(const Basis& basis, int count) const {
  std::vector<Segment> segments;
  for (const int prime : basis) {
    for (int poly = 0; poly < count; ++poly) {
      for (int target = 0; target < partitions_; ++target) {
        segments.push_back(
            {{prime % partitions_, poly, prime, 0}, {target, poly, prime, 0}, limb_size_});
      }
    }
  }
  return segments;
}

}  // namespace cipherbench::partitions
