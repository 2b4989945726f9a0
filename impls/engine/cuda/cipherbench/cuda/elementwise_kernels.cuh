// Kernels in which each position of a limb is worked out on its own. V is the type of their views,
// and so fixes the word and the order of limbs in memory.
#pragma once

#include <algorithm>

#include "cipherbench/backend.hpp"
#include "cipherbench/cuda/tile.cuh"

namespace cipherbench::cuda::elementwise {

/// What a thread works on: `Width` adjacent positions of one limb of one item.
template <int Width>
struct Site {
  u32 item;
  int prime;
  u32 position;
  Modulus m;

  template <class V>
  __device__ auto load(const V& x, u32 poly) const {
    return fetch<Width>(x.limb(poly, prime), position);
  }

  template <class V>
  __device__ void store(const V& x, u32 poly, const Run<typename V::Word, Width>& run) const {
    put(x.limb(poly, prime), position, run);
  }
};

/// A limb is a whole number of tiles.
template <class Work>
constexpr unsigned kThreads = std::min(256, kTile / Work::kWidth);

/// Runs Work::operator() on a grid of (part of a limb, item, limb), so that the items of a batch
/// find the limb of a key or plaintext in L2.
template <class Work>
__global__ void __launch_bounds__(kThreads<Work>)
    elementwise_kernel(const Prime* table, const __grid_constant__ PrimeList primes,
                       const __grid_constant__ Work work) {
  const int prime = primes.at[blockIdx.z];
  const u32 position = (blockIdx.x * kThreads<Work> + threadIdx.x) * Work::kWidth;
  const Site<Work::kWidth> site{blockIdx.y, prime, position, table[prime].modulus};
  await_previous_kernel();
  work(site);
}

template <class V>
struct Lift {
  static constexpr int kWidth = 1;
  V out;
  const i64* integers;

  __device__ void operator()(const Site<kWidth>& s) const {
    const i64 integer = integers[u64{s.item} * out.limb_size + s.position];
    put_one(out.limb(s.item, s.prime), s.position, s.m.reduce_signed(integer));
  }
};

/// The end of CKKS encoding.
template <class V>
struct Coefficients {
  static constexpr int kWidth = 1;
  V out;
  const Slot* rows;
  int log_slots;
  double scale;

  __device__ void operator()(const Site<kWidth>& s) const {
    const Slot* row = rows + (u64{s.item} << log_slots);
    double value = encoded_coefficient(row, log_slots, s.position, scale);
    int shifts = 0;  // A double so large is a multiple of 2^8.
    for (; fabs(value) >= 0x1p62; value /= 0x1p8) ++shifts;
    u64 residue = s.m.reduce_signed(static_cast<i64>(value));
    for (; shifts > 0; --shifts) residue = s.m.multiply(residue, 1U << 8);
    put_one(out.limb(s.item, s.prime), s.position, residue);
  }
};

template <class V>
struct Sample {
  static constexpr int kWidth = kSamplesPerBlock;
  V out;
  Sampling sampling;

  __device__ void operator()(const Site<kWidth>& s) const {
    u64 values[kWidth];
    if (sampling.distribution == Distribution::uniform) {
      sample_uniform(sampling, s.item, s.prime, s.position / kWidth, s.m, values);
    } else {
      i64 integers[kWidth];
      sample_small(sampling, s.item, s.position / kWidth, integers);
      for (int i = 0; i < kWidth; ++i) values[i] = s.m.reduce_signed(integers[i]);
    }
    for (int first = 0; first < kWidth; first += V::kWidest) {
      Run<typename V::Word, V::kWidest> run;
      for (int i = 0; i < V::kWidest; ++i) run.at[i] = values[first + i];
      put(out.limb(s.item, s.prime), s.position + first, run);
    }
  }
};

template <class To, class From>
struct Copy {
  static constexpr int kWidth = std::min(To::kWidest, From::kWidest);
  To out;
  From x;

  __device__ void operator()(const Site<kWidth>& s) const {
    const auto value = s.load(x, s.item);
    Run<typename To::Word, kWidth> copy;
    for (int i = 0; i < kWidth; ++i) copy.at[i] = value.at[i];
    s.store(out, s.item, copy);
  }
};

/// An item is `Parts` polynomials of a that meet one of b. Only the first `Changed` are operated
/// on; the rest are copied.
template <class V, Operator Op, int Parts, int Changed = Parts>
struct Combine {
  static constexpr int kWidth = V::kWidest;
  V out, a, b;
  u32 items_per_b;

  __device__ void operator()(const Site<kWidth>& s) const {
    const auto y = s.load(b, s.item / items_per_b);
    Run<typename V::Word, kWidth> x[Parts];
    for (int part = 0; part < Parts; ++part) x[part] = s.load(a, s.item * Parts + part);
    for (int part = 0; part < Parts; ++part) {
      if constexpr (Op == Operator::multiply) {
        u128 products[kWidth];
        for (int i = 0; i < kWidth; ++i) products[i] = u128{x[part].at[i]} * y.at[i];
        reduce_products(x[part].at, products, s.m);
      } else if (part < Changed) {
        for (int i = 0; i < kWidth; ++i) x[part].at[i] = apply(Op, s.m, x[part].at[i], y.at[i]);
      }
      s.store(out, s.item * Parts + part, x[part]);
    }
  }
};

/// An Affine as a kernel's argument, by prime.
struct AffineArgument {
  AffineArgument(const Ring& ring, const Basis& basis, const Affine& map) {
    for (std::size_t i = 0; i < basis.size(); ++i) {
      factors.at[basis[i]] = ring.modulus(basis[i]).shoup(map.factors[i]);
      shifts.at[basis[i]] = map.shifts.empty() ? 0 : map.shifts[i];
    }
  }

  __device__ u64 operator()(u64 x, int prime, const Modulus& m) const {
    return m.add(m.times(x, factors.at[prime]), shifts.at[prime]);
  }

  PrimeArray<Shoup> factors{};
  PrimeArray<u64> shifts{};
};

template <class V>
struct Scale {
  static constexpr int kWidth = V::kWidest;
  V out, x;
  AffineArgument map;

  __device__ void operator()(const Site<kWidth>& s) const {
    auto v = s.load(x, s.item);
    for (auto& value : v.at) value = map(value, s.prime, s.m);
    s.store(out, s.item, v);
  }
};

template <class V, int Width>
__device__ __forceinline__ void store_reduced(const V& out, u32 poly, const Site<Width>& s,
                                              const u128 (&sums)[Width]) {
  Run<typename V::Word, Width> reduced;
  for (int i = 0; i < Width; ++i) reduced.at[i] = s.m.reduce_wide(sums[i]);
  s.store(out, poly, reduced);
}

/// The same for sums that `reduce_products` takes.
template <class V, int Width>
__device__ __forceinline__ void store_products(const V& out, u32 poly, const Site<Width>& s,
                                               const u128 (&sums)[Width], u32 terms = 32) {
  Run<typename V::Word, Width> reduced;
  reduce_products(reduced.at, sums, s.m, terms);
  s.store(out, poly, reduced);
}

/// Polynomials with integer weights.
template <class V>
struct Terms {
  Terms(std::span<const Polys> polys, std::span<const i64> integers) : count(polys.size()) {
    std::copy(polys.begin(), polys.end(), xs);
    std::copy(integers.begin(), integers.end(), weights);
  }

  template <int Width>
  __device__ void add_to(u128 (&sums)[Width], const Site<Width>& s, u32 poly) const {
#pragma unroll 4
    for (u32 k = 0; k < count; ++k) {
      const auto x = s.load(xs[k], poly);
      const bool negative = weights[k] < 0;
      const auto size = static_cast<u64>(negative ? -weights[k] : weights[k]);
      for (int i = 0; i < Width; ++i) sums[i] += u128{negative ? s.m.q - x.at[i] : x.at[i]} * size;
    }
  }

  V xs[kMaxTerms];
  i64 weights[kMaxTerms]{};
  u32 count;
};

template <class V>
struct WeightedSum {
  static constexpr int kWidth = V::kWidest;
  V out;
  Terms<V> terms;

  __device__ void operator()(const Site<kWidth>& s) const {
    u128 sums[kWidth] = {};
    terms.add_to(sums, s, s.item);
    store_reduced(out, s.item, s, sums);
  }
};

/// An item is one ciphertext of every term. Its values stay in registers for all rows, and both of
/// its parts share one read of each plaintext.
template <class V>
struct MultiplyAccumulate {
  static constexpr int kWidth = 1;
  V out;
  V xs[kMaxTerms], plains[kMaxTerms];
  u32 terms, rows, count;
  bool first;

  __device__ void operator()(const Site<kWidth>& s) const {
    typename V::Word x[2][kMaxTerms];
#pragma unroll
    for (u32 k = 0; k < kMaxTerms; ++k) {
      for (int part = 0; part < 2; ++part) {
        x[part][k] = k < terms ? s.load(xs[k], 2 * s.item + part).at[0] : 0;
      }
    }
    for (u32 row = 0; row < rows; ++row) {
      const u32 poly = row * count + 2 * s.item;
      typename V::Word plain[kMaxTerms];
#pragma unroll
      for (u32 k = 0; k < kMaxTerms; ++k) plain[k] = k < terms ? s.load(plains[k], row).at[0] : 0;
      u128 sums[2][kWidth] = {};
      for (int part = 0; part < 2 && !first; ++part) sums[part][0] = s.load(out, poly + part).at[0];
#pragma unroll
      for (int part = 0; part < 2; ++part) {
#pragma unroll
        for (u32 k = 0; k < kMaxTerms; ++k) sums[part][0] += u128{x[part][k]} * plain[k];
        store_products(out, poly + part, s, sums[part]);
      }
    }
  }
};

/// X -> X^galois on a power-of-two ring. An aligned run of positions comes from an aligned run, so
/// the gather stays coalesced.
struct Gather {
  u32 galois;
  int log_degree;

  template <class V, int Width>
  __device__ auto load(const V& x, u32 poly, const Site<Width>& s) const {
    const u32 first = automorphism_source(s.position, galois, log_degree);
    auto v = fetch<Width>(x.limb(poly, s.prime), first & ~(Width - 1U));
    if constexpr (Width == 4) {
      if ((first & 2) != 0) v = {{v.at[2], v.at[3], v.at[0], v.at[1]}};
      const bool turned = (first & 1) != 0;
      const bool other = turned != (((first ^ galois) & 2) != 0);  // The second pair's source.
      return decltype(v){{turned ? v.at[1] : v.at[0], turned ? v.at[0] : v.at[1],
                          other ? v.at[3] : v.at[2], other ? v.at[2] : v.at[3]}};
    } else {
      return (first & 1) != 0 ? decltype(v){{v.at[1], v.at[0]}} : v;
    }
  }
};

/// The same on any other ring, where each position has its own source.
struct CyclicGather {
  u32 galois;
  u32 order;

  template <class V, int Width>
  __device__ auto load(const V& x, u32 poly, const Site<Width>& s) const {
    Run<typename V::Word, Width> v;
    for (int i = 0; i < Width; ++i) {
      const u32 source = cyclic_automorphism_source(s.position + i, galois, order);
      v.at[i] = fetch_one(x.limb(poly, s.prime), source);
    }
    return v;
  }
};

template <class V, class AnyGather>
struct Automorphism {
  static constexpr int kWidth = V::kWidest;
  V out, x;
  AnyGather gather;

  __device__ void operator()(const Site<kWidth>& s) const {
    s.store(out, s.item, gather.load(x, s.item, s));
  }
};

/// Adds the three parts of the product of this item's two ciphertexts.
template <class V, int Width>
__device__ __forceinline__ void add_tensor(u128 (&d)[3][Width], const V& a, const V& b,
                                           const Site<Width>& s) {
  const auto a0 = s.load(a, 2 * s.item), a1 = s.load(a, 2 * s.item + 1);
  const auto b0 = s.load(b, 2 * s.item), b1 = s.load(b, 2 * s.item + 1);
  for (int i = 0; i < Width; ++i) {
    d[0][i] += u128{a0.at[i]} * b0.at[i];
    d[1][i] += u128{a0.at[i]} * b1.at[i] + u128{a1.at[i]} * b0.at[i];
    d[2][i] += u128{a1.at[i]} * b1.at[i];
  }
}

template <class V>
struct Tensor {
  static constexpr int kWidth = V::kWidest;
  V out, a, b;

  __device__ void operator()(const Site<kWidth>& s) const {
    u128 d[3][kWidth] = {};
    add_tensor(d, a, b, s);
    for (int part = 0; part < 3; ++part) store_products(out, 3 * s.item + part, s, d[part]);
  }
};

template <class V>
struct TensorSum {
  static constexpr int kWidth = 2;
  V out;
  Terms<V> terms;
  V a[kMaxProducts], b[kMaxProducts];
  u32 products;

  __device__ void operator()(const Site<kWidth>& s) const {
    u128 d[3][kWidth] = {};
    for (u32 k = 0; k < products; ++k) add_tensor(d, a[k], b[k], s);
    store_products(out, 3 * s.item + 2, s, d[2]);
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      terms.add_to(d[part], s, 2 * s.item + part);
      store_reduced(out, 3 * s.item + part, s, d[part]);
    }
  }
};

/// If `Rotated`, it is Backend::rotated_product.
template <class V, bool Rotated, class AnyGather = Gather>
struct InnerProduct {
  static constexpr int kWidth = V::kWidest;
  V out, digits, key;
  u32 batch;
  V body{};
  AnyGather gather{};
  bool first = true;
  PrimeList key_indices{};
  u32 digit_count = 0;

  __device__ void operator()(const Site<kWidth>& s) const {
    u128 sums[2][kWidth] = {};
    if constexpr (Rotated) {
      const auto x = gather.load(body, s.item, s);
      for (int i = 0; i < kWidth; ++i) sums[0][i] = x.at[i];
#pragma unroll
      for (int part = 0; part < 2; ++part) {
        if (first) break;
        const auto before = s.load(out, 2 * s.item + part);
        for (int i = 0; i < kWidth; ++i) sums[part][i] += before.at[i];
      }
    }
#pragma unroll 3
    for (u32 d = 0; d < digit_count; ++d) {
      const u32 poly = d * batch + s.item;
      const auto x = Rotated ? gather.load(digits, poly, s) : s.load(digits, poly);
      for (int part = 0; part < 2; ++part) {
        const auto k = s.load(key, 2 * key_indices.at[d] + part);
        for (int i = 0; i < kWidth; ++i) sums[part][i] += u128{x.at[i]} * k.at[i];
      }
    }
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      store_products(out, 2 * s.item + part, s, sums[part], digit_count + 1);
    }
  }
};

}  // namespace cipherbench::cuda::elementwise
