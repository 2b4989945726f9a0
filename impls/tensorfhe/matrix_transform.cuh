// The NTT as two matrix products, with an element-wise product between them.
//
// A limb is a matrix X of R rows and C columns, each about the square root of the degree. Its
// transform is ((W1 X) o W2) W3, and the inverse takes the inverse factors in the opposite order.
// The rows of W1 and W2 and the columns of W3 are bit-reversed, as evaluation form is.
#pragma once

#include "cipherbench/cuda/arithmetic.cuh"
#include "steps.cuh"

namespace cipherbench::tensorfhe {

template <class Word>
class MatrixTransform {
 public:
  MatrixTransform(const Launcher& launcher, int threads);

  // Both may work in place.

  void forward(const Polys& out, const Polys& x) const;
  void inverse(const Polys& out, const Polys& x) const;

 private:
  /// One direction's constants for all primes, each times 2^64 for Montgomery's reduction.
  struct Factors {
    cuda::Buffer<std::uint8_t> columns, rows;  ///< W1 and W3, in segments.
    cuda::Buffer<Word> twiddles;               ///< W2.
  };

  enum class Along : std::uint8_t { columns, rows };

  Factors factors(bool inverse, int threads) const;
  void multiply(const Polys& out, const Polys& x, Along along, const Factors& factors,
                bool with_twiddles) const;

  const Launcher& launcher_;
  const Ring& ring_;
  u32 segments_;  ///< Of the widest prime.
  int log_rows_, log_columns_;
  Factors forward_, inverse_;
};

}  // namespace cipherbench::tensorfhe
