// BluesteinNTT as BoostCom's paper lays it out: a chirp, a convolution that is padded to a power of
// two, a second chirp, and the filter. The engine's own Bluestein transform cannot serve, since it
// needs primes that HElib does not choose.
#pragma once

#include <optional>

#include "convolution.cuh"

namespace cipherbench::cuhelib {

class BluesteinNtt {
 public:
  /// `ring` is the host's `convolution_ring`. The tables stay in the memory of `device`, on whose
  /// stream `transforms` runs.
  BluesteinNtt(const HostRing& host, const Ring& ring, const std::shared_ptr<cuda::Device>& device,
               const cuda::Transforms& transforms, bool branch_removal);

  /// The length of a row.
  u32 degree() const { return units_.size(); }

  // As in Offloader.
  void forward(Lane& lane, int prime, std::span<u64> row, std::span<const u64> coefficients) const;
  void inverse(Lane& lane, int prime, std::span<u64> coefficients, std::span<const u64> row) const;

 private:
  struct Direction {
    cuda::Buffer<u64> before, after;  ///< The two chirps.
    Convolution convolution;
  };
  /// A quotient by the cyclotomic polynomial is the top of a product with its cofactor in X^m - 1.
  struct Division {
    Convolution cofactor, cyclotomic;
  };
  struct Tables {
    Modulus modulus;
    Direction forward, inverse;
    std::optional<Division> division;  ///< A prime m needs none.
  };

  const Tables& tables_of(int prime) const;

  u32 order_;
  bool branch_removal_;
  std::vector<u32> units_;
  std::vector<u32> is_unit_;
  /// For each k, the units below it. A last entry has them all.
  cuda::Buffer<u32> units_before_;
  std::vector<Tables> tables_;  ///< By the host's prime.
};

}  // namespace cipherbench::cuhelib
