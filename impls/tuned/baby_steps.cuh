// A linear transform's hoisted rotations, multiplied by their diagonals while still in registers.
// Only keys and diagonals then come from DRAM: a limb's digits stay in L2 for all rotations.
#pragma once

#include "cipherbench/cuda/elementwise.cuh"

namespace cipherbench::tuned {

/// Backend::rotated_sums, for at most kRows rows. More sums would spill.
template <class V>
struct BabySteps {
  static constexpr int kWidth = 2;
  static constexpr u32 kRows = 4;
  using Site = cuda::elementwise::Site<kWidth>;
  using Values = cuda::Run<u64, kWidth>;

  V out, digits, lifted;
  u32 batch, rows, terms;
  int log_degree;
  bool first;
  V keys[kMaxTerms]{}, plains[kMaxTerms]{};
  u32 galois[kMaxTerms]{};
  cuda::PrimeList key_indices{};
  u32 digit_count = 0;

  __device__ void operator()(const Site& s) const {
    u128 sums[kRows][2][kWidth] = {};
    for (u32 k = 0; k < terms; ++k) {
      Values plain[kRows] = {};
#pragma unroll
      for (u32 row = 0; row < kRows; ++row) {
        if (row < rows) plain[row] = s.load(plains[k], row);
      }
      Values image[2];
      rotate(image, s, k);
#pragma unroll
      for (u32 row = 0; row < kRows; ++row) {
#pragma unroll
        for (int i = 0; i < 2 * kWidth; ++i) {
          const int part = i / kWidth, at = i % kWidth;
          sums[row][part][at] += u128{image[part].at[at]} * plain[row].at[at];
        }
      }
    }
#pragma unroll
    for (u32 i = 0; i < 2 * kRows; ++i) {
      const u32 row = i / 2, part = i % 2, poly = 2 * (row * batch + s.item) + part;
      if (row >= rows) break;
      const Values before = first ? Values{} : s.load(out, poly);
      for (int at = 0; at < kWidth; ++at) sums[row][part][at] += before.at[at];
      store_products(out, poly, s, sums[row][part]);
    }
  }

 private:
  __device__ void rotate(Values (&image)[2], const Site& s, u32 k) const {
    const cuda::elementwise::Gather gather{galois[k], log_degree};
    image[0] = gather.load(lifted, 2 * s.item, s);
    if (galois[k] == 1) {
      image[1] = s.load(lifted, 2 * s.item + 1);
      return;
    }
    u128 products[2][kWidth] = {};
#pragma unroll 3
    for (u32 d = 0; d < digit_count; ++d) {
      const Values x = gather.load(digits, d * batch + s.item, s);
#pragma unroll
      for (int part = 0; part < 2; ++part) {
        const Values key = s.load(keys[k], 2 * key_indices.at[d] + part);
        for (int i = 0; i < kWidth; ++i) products[part][i] += u128{x.at[i]} * key.at[i];
      }
    }
    for (int i = 0; i < kWidth; ++i) products[0][i] += image[0].at[i];
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      cuda::reduce_products(image[part].at, products[part], s.m, digit_count + 1);
    }
  }
};

}  // namespace cipherbench::tuned
