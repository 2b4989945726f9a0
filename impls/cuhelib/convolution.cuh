// Products with fixed polynomials modulo HElib's primes, through transforms of a power-of-two size.
#pragma once

#include "lane.cuh"
#include "offloader.hpp"

namespace cipherbench::cuhelib {

/// The ring of those transforms, whose size is at least 2m - 1. It has those of the host's primes
/// that have its roots of unity. HElib's smallest primes lack them, so their products are taken
/// over the integers, modulo two primes of our own.
///
/// Throws Unavailable for an order that is too large or a power of two, and std::invalid_argument
/// for primes or roots that are not what HostRing describes.
Ring convolution_ring(const HostRing& host);

/// What a convolution reads. The values are in device memory, and the rest are zero.
struct Operand {
  const u64* values;
  u32 length;
  const u64* factors = nullptr;  ///< If there are any, they multiply the values first.
};

/// Which coefficients of the product are kept, and where.
struct Result {
  u64* values;
  u32 length;
  u32 first = 0;                 ///< The power of X that the first value belongs to.
  const u64* factors = nullptr;  ///< If there are any, they multiply the coefficients.
  bool subtract = false;         ///< From what `values` holds, instead of replacing that.
  /// If this is given, it counts the coefficients that are kept before each, and at the end all.
  const u32* kept_before = nullptr;
};

class Convolution {
 public:
  /// The fixed polynomial has these coefficients, from the power `lowest` on, which may be
  /// negative. It stays in the memory of `device`, on whose stream `transforms` runs.
  Convolution(const Ring& ring, const std::shared_ptr<cuda::Device>& device,
              const cuda::Transforms& transforms, const Modulus& modulus,
              std::span<const u64> coefficients, i64 lowest);

  /// Queues the product. The result may overwrite the operand.
  void run(Lane& lane, const Operand& x, const Result& result) const;

  /// What its kernels need to know.
  struct Primes {
    Modulus host, first, second;
    Shoup inverse;  ///< Of the first modulo the second.
    u32 count;      ///< 1 if the host's prime is the first.
    u32 size;       ///< Of the transform.
  };

 private:
  Polys transformed_;
  Primes primes_;
};

}  // namespace cipherbench::cuhelib
