// Base conversion and the inner product as Neo's paper prints its baseline, in Algorithms 1 and 3.
// The loop over the terms of a sum is outermost, so each term is a kernel that adds to the sum in
// device memory. All inner loops run in parallel, with 16 bytes in each access. The first term
// writes the sum without reading it.
#pragma once

#include "cipherbench/cuda/elementwise.cuh"

namespace cipherbench::tensorfhe {

/// One source limb's share in every limb of the result.
template <class V>
struct SourceTerm {
  static constexpr int kWidth = V::kWidest;
  V out, x;
  cuda::elementwise::AffineArgument weights;
  int source;
  bool first;
};

/// On a grid of (limb of the result, part of a limb, polynomial), so that all limbs but one find
/// the source in L2.
template <class V>
__global__ void __launch_bounds__(cuda::elementwise::kThreads<SourceTerm<V>>)
    source_term_kernel(const cuda::Prime* table, const __grid_constant__ cuda::PrimeList targets,
                       const __grid_constant__ SourceTerm<V> p) {
  const int prime = targets.at[blockIdx.x];
  const Modulus m = table[prime].modulus;
  const u32 position = (blockIdx.y * blockDim.x + threadIdx.x) * V::kWidest;
  cuda::await_previous_kernel();
  const auto x = cuda::fetch<V::kWidest>(p.x.limb(blockIdx.z, p.source), position);
  auto* limb = p.out.limb(blockIdx.z, prime);
  auto sum = p.first ? decltype(x){} : cuda::fetch<V::kWidest>(limb, position);
  for (int i = 0; i < V::kWidest; ++i) sum.at[i] = m.add(sum.at[i], p.weights(x.at[i], prime, m));
  cuda::put(limb, position, sum);
}

/// Backend::convert.
template <class V>
void convert_term_by_term(const cuda::elementwise::Kernels<V>& kernels, const Polys& out,
                          const Polys& prepared, const Conversion& conversion) {
  constexpr unsigned kThreads = cuda::elementwise::kThreads<SourceTerm<V>>;
  const dim3 blocks(conversion.to.size(), kernels.ring.limb_size() / (kThreads * V::kWidest),
                    out.count());
  for (std::size_t i = 0; i < conversion.from.size(); ++i) {
    Affine column;
    for (const auto& row : conversion.matrix) column.factors.push_back(row[i]);
    if (i == 0) column.shifts = conversion.offsets;
    kernels.device->launch(
        source_term_kernel<V>, {blocks, kThreads}, kernels.table, cuda::list_of(conversion.to),
        SourceTerm<V>{
            out, prepared, {kernels.ring, conversion.to, column}, conversion.from[i], i == 0});
  }
}

/// One digit's share in an inner product. Both parts of the key meet one read of the digit.
template <class V>
struct DigitTerm {
  static constexpr int kWidth = V::kWidest;
  V out, digit, key;
  bool first;

  __device__ void operator()(const cuda::elementwise::Site<kWidth>& s) const {
    const auto x = s.load(digit, s.item);
    u128 sums[2][kWidth];
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      const auto k = s.load(key, part);
      const auto before = first ? decltype(x){} : s.load(out, 2 * s.item + part);
      for (int i = 0; i < kWidth; ++i) sums[part][i] = u128{x.at[i]} * k.at[i] + before.at[i];
    }
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      cuda::elementwise::store_products(out, 2 * s.item + part, s, sums[part], 2);
    }
  }
};

/// Backend::inner_product.
template <class V>
void inner_product_term_by_term(const cuda::elementwise::Kernels<V>& kernels, const Polys& out,
                                const Polys& digits, const Polys& key, const KeySwitchPlan& plan) {
  const int batch = out.count() / 2;
  for (int d = 0; d < std::ssize(plan.digits); ++d) {
    kernels.launch(plan.extended, batch,
                   DigitTerm<V>{out, digits.range(d * batch, batch),
                                key.range(2 * plan.digits[d].key_index, 2), d == 0});
  }
}

}  // namespace cipherbench::tensorfhe
