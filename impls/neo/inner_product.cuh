// KLSS's inner product on FP64 tensor cores: at each position of each limb, and for each part of
// the key, items by digits times digits by key digits.
#pragma once

#include "cipherbench/cuda/key_matrix.cuh"
#include "products.cuh"

namespace cipherbench::neo {

using KeyMatrix = cuda::KeyMatrix<View>;

/// The share of the tensor cores' products that is not padding.
double valid_fraction(const KeyMatrix& operands);
/// What a block needs for so many digits.
std::size_t shared_bytes(const KeyMatrix& operands);

void key_matrix_on_tensor_cores(const Launcher& launcher, const KeyMatrix& operands,
                                const Basis& auxiliary);

}  // namespace cipherbench::neo
