// The two ways in which Al Badawi et al., "Multi-GPU Design and Performance Evaluation of
// Homomorphic Encryption on GPU Clusters", divide a polynomial's matrix of residues among devices,
// and the copies that turn one into the other. A row is a limb, and a column a position.
#pragma once

#include "cipherbench/ring.hpp"

namespace cipherbench::partitions {

/// A position in one partition's polynomials.
struct Place {
  int partition, poly, prime;
  std::size_t position;
};

/// One copy of adjacent values.
struct Segment {
  Place from, to;
  std::size_t size;
};

class Layout {
 public:
  static constexpr int kMaxPartitions = 16;

  /// Throws std::invalid_argument unless there are 1 to kMaxPartitions.
  Layout(int partitions, std::size_t limb_size);

  int partitions() const { return partitions_; }

  /// The primes are dealt in turn, so that Q, B and both together are each as even as they can be.
  Basis rows(const Basis& basis, int partition) const;

  /// The polynomials that hold a partition's columns of `count`. Work on columns is the same at any
  /// position, so the columns of several lie side by side in whole limbs.
  int packed(int count) const { return (count + side_by_side_ - 1) / side_by_side_; }

  /// The paper's Algorithm 1.
  std::vector<Segment> columns_to_rows(const Basis& basis, int count) const;
  /// Its Algorithm 2.
  std::vector<Segment> rows_to_columns(const Basis& basis, int count) const;
  /// Every row to every partition, as relinearisation needs each digit on all primes.
  std::vector<Segment> rows_to_all(const Basis& basis, int count) const;

 private:
  std::size_t first_column(int partition) const { return limb_size_ * partition / partitions_; }
  /// From a row to the partition that has these of its columns.
  Segment share(int poly, int prime, int partition) const;

  int partitions_;
  std::size_t limb_size_;
  int side_by_side_ = 1;
};

}  // namespace cipherbench::partitions
