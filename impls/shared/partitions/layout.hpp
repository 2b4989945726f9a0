// The two ways in which Al Badawi et al., "Multi-GPU Design and Performance Evaluation of
// Homomorphic Encryption on GPU Clusters", divide a polynomial's matrix of residues among devices,
// and the copies that turn one into the other. A row is a limb, and a column a position. A third
// way, which they propose, gives each device whole ciphertexts.
#pragma once

#include "cipherbench/ring.hpp"

namespace cipherbench::partitions {

/// Where strips lie in one partition's polynomials. Its limbs for one prime count as one array.
struct Place {
  int partition;
  std::size_t position;
  std::size_t pitch;  ///< From one strip to the next.
};

/// The same copy of adjacent values, a strip, for each of several polynomials.
struct Segment {
  int prime;
  Place from, to;
  std::size_t size, strips;
};

class Layout {
 public:
  static constexpr int kMaxPartitions = 16;
  /// Every position, pitch and size is a multiple of it.
  static constexpr std::size_t kAlignment = 32;

  /// Throws std::invalid_argument unless there are 1 to kMaxPartitions.
  Layout(int partitions, std::size_t limb_size);

  int partitions() const { return partitions_; }

  /// The primes are dealt in turn, so that Q, B and both together are each as even as they can be.
  Basis rows(const Basis& basis, int partition) const;

  /// The polynomials that hold a partition's columns of `count`. Work on columns is the same at any
  /// position, so the columns of all lie side by side, and fill whole limbs.
  int packed(int count, int partition) const;

  /// Ciphertexts are dealt in turn too. A partition has so many of the first `count`.
  int dealt(int count, int partition) const {
    return (count + partitions_ - 1 - partition) / partitions_;
  }

  /// The paper's Algorithm 1.
  std::vector<Segment> columns_to_rows(const Basis& basis, int count) const;
  /// Its Algorithm 2.
  std::vector<Segment> rows_to_columns(const Basis& basis, int count) const;
  /// Every row to every partition, as relinearisation needs each digit on all primes.
  std::vector<Segment> rows_to_all(const Basis& basis, int count) const;
  /// For whole allocations of `count` polynomials.
  std::vector<Segment> rows_to_ciphertexts(const Basis& basis, int count) const;
  std::vector<Segment> ciphertexts_to_rows(const Basis& basis, int count) const;

 private:
  std::size_t first_column(int partition) const {
    return limb_size_ / kAlignment * partition / partitions_ * kAlignment;
  }
  std::size_t width(int partition) const {
    return first_column(partition + 1) - first_column(partition);
  }
  /// segment(prime, source, target) from each row to each partition, unless it has no strips.
  template <class Make>
  std::vector<Segment> from_rows(const Basis& basis, const Make& segment) const;

  int partitions_;
  std::size_t limb_size_;
};

}  // namespace cipherbench::partitions
