// BConv as a matrix product: positions by source limbs, times source limbs by result limbs. Each
// source is read once, and reordered in shared memory so that the limbs are the inner dimension.
#pragma once

#include "cipherbench/cuda/conversion.cuh"
#include "products.cuh"

namespace cipherbench::neo {

/// What comes before and after the product. Null tables are left out.
struct Ends {
  const cuda::Factor* prepare = nullptr;  ///< By prime.
  const u64* top = nullptr;               ///< The row of a Recovery's `top`.
  const cuda::Factor* kept = nullptr;     ///< By prime: x's share in the result, or zero.
};

class BConv {
 public:
  explicit BConv(const Launcher& launcher) : launcher_(launcher) {}

  /// `matrix` is that of `convert_group`.
  void on_cuda_cores(const Polys& out, const Polys& x, const Conversion& conversion,
                     const Ends& ends, const cuda::SplitWord* matrix) const;
  void on_tensor_cores(const Polys& out, const Polys& x, const Conversion& conversion,
                       const Ends& ends);

 private:
  struct Tables {
    cuda::Buffer<double> fragments;
    cuda::Buffer<u64> offsets;
  };

  const Launcher& launcher_;
  cuda::TableCache<Tables> tables_;
};

}  // namespace cipherbench::neo
