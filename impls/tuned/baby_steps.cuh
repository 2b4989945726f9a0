// A linear transform's hoisted rotations, multiplied by their diagonals while still in registers.
// Only keys and diagonals then come from DRAM: a limb's digits stay in L2 for all rotations. Of a
// diagonal whose slots repeat, it reads only the start of each run of equal values.
//
// It takes FP64 limbs alone. Sums of 128 bits leave too few warps to hide the loads, and are slower
// than separate kernels.
#pragma once

#include "cipherbench/cuda/elementwise.cuh"

namespace cipherbench::tuned {

using cuda::fetch;

/// The operands of Backend::rotated_sums.
template <class V>
struct BabySteps {
  V out, digits, lifted;
  u32 rows, terms;
  int log_degree;
  bool first;
  V keys[kMaxTerms]{}, plains[kMaxTerms]{};
  u32 galois[kMaxTerms]{}, spacings[kMaxTerms]{};
  cuda::PrimeList key_indices{};
  u32 digit_count = 0;
};

constexpr int kBabyThreads = 128, kBabyWidth = 4;
constexpr u32 kMostBabyRows = 4;
/// The most blocks on a multiprocessor that spill no sum.
template <u32 Rows>
constexpr int kBabyBlocks = Rows == kMostBabyRows ? 4 : 7 - Rows;

/// It takes up to `Rows` rows. The grid is (ciphertext, part of a limb, limb).
template <class V, u32 Rows>
__global__ void __launch_bounds__(kBabyThreads, kBabyBlocks<Rows>)
    baby_steps_kernel(const cuda::Prime* table, const __grid_constant__ cuda::PrimeList primes,
                      const __grid_constant__ BabySteps<V> a) {
  using A = cuda::FloatArithmetic;
  const int prime = primes.at[blockIdx.z];
  const u32 item = blockIdx.x, position = (blockIdx.y * kBabyThreads + threadIdx.x) * kBabyWidth;
  const cuda::elementwise::Site<kBabyWidth> site{item, prime, position, {}};
  const A m(table[prime]);
  const auto once = [&](const V& x, u32 poly, u32 spacing = 1) {
    return fetch<kBabyWidth, cuda::Reuse::never>(x.limb(poly, prime), position & ~(spacing - 1));
  };
  cuda::await_previous_kernel();

  double sums[Rows][2][kBabyWidth] = {};
  for (u32 k = 0; k < a.terms; ++k) {
    const cuda::elementwise::Gather gather{a.galois[k], a.log_degree};
    const bool keyed = a.galois[k] != 1;
    double image[2][kBabyWidth] = {};
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      if (keyed && part == 1) break;
      const auto x = gather.load(a.lifted, 2 * item + part, site);
      for (int i = 0; i < kBabyWidth; ++i) image[part][i] = A::from_residue(x.at[i]);
    }
#pragma unroll 1
    for (u32 d = 0; d < (keyed ? a.digit_count : 0); ++d) {
      const auto x = gather.load(a.digits, d * gridDim.x + item, site);
#pragma unroll
      for (int part = 0; part < 2; ++part) {
        const auto key = once(a.keys[k], 2 * a.key_indices.at[d] + part);
        for (int i = 0; i < kBabyWidth; ++i) {
          const double term = m.product(A::from_residue(x.at[i]), A::from_residue(key.at[i]));
          image[part][i] = m.tighten(image[part][i] + term);
        }
      }
    }
#pragma unroll
    for (u32 row = 0; row < Rows; ++row) {
      // A row past the last repeats the first, so that no branch holds the loads back.
      const auto plain = once(a.plains[k], row < a.rows ? row : 0, a.spacings[k]);
      for (int i = 0; i < kBabyWidth; ++i) {
        const double factor = A::from_residue(plain.at[i]);
        for (int part = 0; part < 2; ++part)
          sums[row][part][i] += m.product(image[part][i], factor);
      }
    }
  }

#pragma unroll
  for (u32 n = 0; n < 2 * Rows; ++n) {
    const u32 row = n / 2, part = n % 2, poly = 2 * (row * gridDim.x + item) + part;
    if (row >= a.rows) break;
    auto run = a.first ? cuda::Run<u64, kBabyWidth>{} : once(a.out, poly);
    for (int i = 0; i < kBabyWidth; ++i) {
      run.at[i] = m.to_residue(sums[row][part][i] + A::from_residue(run.at[i]));
    }
    site.store(a.out, poly, run);
  }
}

/// The kernel with the fewest sums that takes so many rows.
template <class V>
auto* baby_steps_for(u32 rows) {
  if (rows == 1) return baby_steps_kernel<V, 1>;
  return rows == 2 ? baby_steps_kernel<V, 2> : baby_steps_kernel<V, kMostBabyRows>;
}

}  // namespace cipherbench::tuned
