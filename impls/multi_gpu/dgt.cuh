// One partition: BFV on 32-bit words, with the discrete Galois transform (DGT).
#pragma once

#include "bfv32_backend.cuh"

namespace cipherbench::multi_gpu {

/// A Gaussian integer modulo a prime: real + i imaginary, where i^2 = -1.
struct alignas(8) Gaussian {
  u32 real, imaginary;
};

/// The DGT folds N coefficients into N / 2 Gaussian integers, twists them by the powers of an
/// (N / 2)-th root of i, and takes a cyclic transform of N / 2 points, whose twiddles are real.
///
/// Our primes have a square root s of -1, so a result u + i v is the pair of the NTT's values
/// u + s v and u - s v. The transform ends by splitting it so. A point-wise product then takes two
/// multiplications where a Gaussian one takes three, and every bit is that of the other backends.
class DgtBackend final : public bfv32::Bfv32Backend {
 public:
  /// On the current GPU. N is at least 2^11.
  DgtBackend(const Ring& ring, const Recipe& recipe, const Settings& settings);

  using Bfv32Backend::device;

  void forward(const Polys& out, const Polys& x) override;
  void inverse(const Polys& out, const Polys& x) override;
  std::string description() const override { return "32-bit words, with the DGT"; }

  /// One direction's constants, by prime.
  struct Tables {
    cuda::Buffer<bfv32::Constant> twiddles;
    cuda::Buffer<Gaussian> twists;        ///< Times 2^32. The inverse's also divide by N.
    cuda::Buffer<bfv32::Constant> roots;  ///< s, or 1 / s.
  };

 private:
  Tables tables(bool inverse, int threads) const;
  cuda::DeviceRing half_ring(const Tables& tables) const;
  /// Limbs between the two passes.
  Polys staged_like(const Polys& x) const;

  Tables forward_, inverse_;
};

}  // namespace cipherbench::multi_gpu
