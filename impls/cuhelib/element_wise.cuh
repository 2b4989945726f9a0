// Element-wise work on matrices whose rows lie apart in host memory.
#pragma once

#include "lane.cuh"
#include "offloader.hpp"

namespace cipherbench::cuhelib {

class ElementWise {
 public:
  /// A row has `degree` values. Tables and keys stay in the memory of `device`.
  ElementWise(const HostRing& host, std::size_t degree, std::shared_ptr<cuda::Device> device);

  /// Layout transformation: each operand is gathered into one buffer and sent in one transfer, and
  /// one kernel does all rows.
  void whole_matrix(Lane& lane, Operator op, const Matrices<u64>& a, const Matrices<const u64>& b,
                    const ForEach& for_each) const;
  /// Without it, each row travels from where it lies, and has a kernel of its own.
  void row_by_row(Lane& lane, Operator op, const Matrices<u64>& a,
                  const Matrices<const u64>& b) const;

  // As in Offloader. Only one thread at a time may call `keep`.
  std::unique_ptr<ResidentKey> keep(const Matrices<const u64>& key) const;
  void key_product(Lane& lane, const Matrices<u64>& sums, const Matrices<const u64>& digits,
                   const ResidentKey& key, const ForEach& for_each) const;

 private:
  /// How many polynomials x has. Throws std::invalid_argument if it does not fit the ring.
  template <class Word>
  int count_of(const Matrices<Word>& x) const;
  void check_pair(const Matrices<u64>& a, const Matrices<const u64>& b) const;
  /// Copies rows into the lane's host buffer from its row `first` on, and uploads them together.
  template <class Word>
  void send(Lane& lane, std::size_t first, const Matrices<Word>& x, const ForEach& for_each) const;
  /// Downloads the first rows of the lane's buffer, and copies them to those of x.
  void receive(Lane& lane, const Matrices<u64>& x, const ForEach& for_each) const;
  cuda::Grid grid(std::size_t rows) const;

  std::shared_ptr<cuda::Device> device_;
  int prime_count_;
  u32 degree_;
  cuda::Buffer<Modulus> moduli_;
};

}  // namespace cipherbench::cuhelib
