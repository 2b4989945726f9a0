// Segmentation: a residue is S bytes, so a product of matrices is S^2 products of byte matrices on
// the INT8 tensor cores. Those of equal weight share an accumulator, and the 2S - 1 sums are then
// merged.
#pragma once

#include <algorithm>
#include <bit>

#include "cipherbench/cuda/arithmetic.cuh"

namespace cipherbench::tensorfhe {

inline Modulus widest_modulus(const Ring& ring) {
  return std::ranges::max(ring.moduli(), {}, &Modulus::q);
}

/// S for a prime held in this word.
template <class Word>
int segments_of(const Modulus& m) {
  return sizeof(Word) == 4 ? 4 : std::max<int>(5, (std::bit_width(m.q) + 7) / 8);
}

/// Byte s of each of four values.
__device__ __forceinline__ u32 segment(const u64* v, int s) {
  const auto pair = [&](int k) {
    return __byte_perm(v[k] >> s / 4 * 32, v[k + 1] >> s / 4 * 32, 0x40 + 0x11 * (s % 4));
  };
  return __byte_perm(pair(0), pair(2), 0x5410);
}

/// The sum of sums(i) 2^(8i), divided by 2^64 modulo the prime. It is below 4q.
template <int S, class Sums>
__device__ __forceinline__ u64 merged(const cuda::Prime& prime, const Sums& sums) {
  const auto part = [&](int first, int end) {
    u128 total = 0;
#pragma unroll
    for (int i = first; i < end; i += 4) {
      u64 four = 0;
#pragma unroll
      for (int j = i; j < i + 4 && j < end; ++j) four += cuda::widen(sums(j), 1U << 8 * (j - i));
      total += u128{four} << 8 * (i - first);
    }
    return total;
  };
  const cuda::IntegerArithmetic arithmetic(prime);
  if constexpr (S < 8) return arithmetic.montgomery(part(0, 2 * S - 1));
  // The whole would pass 2^128.
  return arithmetic.montgomery(part(0, 8)) + prime.modulus.reduce_wide(part(8, 2 * S - 1));
}

}  // namespace cipherbench::tensorfhe
