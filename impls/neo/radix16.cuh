// The radix-16 NTT. Each of the four-step transform's two passes is itself cut in two, so that at
// N = 2^16 a value meets four matrices of 16 x 16 where it met two of 256 x 256.
#pragma once

#include "products.cuh"

namespace cipherbench::neo {

class Radix16Transform {
 public:
  /// Past it a pass has more than 16 x 16 points.
  static constexpr int kMostLogDegree = 16;

  Radix16Transform(const Launcher& launcher, bool fp64, int threads);

  /// It may work in place.
  void run(const Polys& out, const Polys& x, bool inverse) const;

 private:
  /// One direction's constants, each by prime and in the form that its unit takes.
  struct Tables {
    cuda::Buffer<std::uint8_t> matrices;  ///< Two for each pass.
    cuda::Buffer<u64> inner;              ///< The twiddles within each pass.
    cuda::Buffer<u64> outer;              ///< Those between the passes.
  };

  template <class Body>
  void with_unit(int prime, const Body& body) const;
  Tables tables(bool inverse, int threads) const;

  const Launcher& launcher_;
  const Ring& ring_;
  bool fp64_;
  Tables tables_[2];
};

}  // namespace cipherbench::neo
