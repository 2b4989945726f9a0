// What enters a key switch, computed as it is read so that it is never stored.
#pragma once

#include "cipherbench/cuda/tile.cuh"
#include "packed_view.cuh"

namespace cipherbench::tuned {

using cuda::fetch;
using cuda::kHeld;
using cuda::RowTile;
using cuda::View;

/// One run of a thread's values: the part to be switched, and those that are added to the result.
template <class A>
struct Parts {
  typename A::Value switched[RowTile<A>::kRun];
  typename A::Value added[2][RowTile<A>::kRun];
};

/// Stored ciphertexts of two or three parts, under an automorphism unless `galois` is 1.
template <class V>
struct Ciphertexts {
  /// `load` and `added` carry this power of the arithmetic's 1 / bias; `switched` carries none.
  static constexpr int kBiasPower = 0;

  V x;
  u32 parts;
  u32 galois;
  int log_degree;

  /// The part to be switched, as a source for `inverse_rows`.
  template <class A>
  __device__ void load(typename A::Value (&v)[kHeld], const RowTile<A>& tile, u32 item,
                       int prime) const {
    const auto limb = x.limb(item * parts + parts - 1, prime);
    gather(v, tile, limb, 0);
    gather(v + tile.kRun, tile, limb, 1);
  }

  template <class A>
  __device__ Parts<A> read(const RowTile<A>& tile, u32 item, int prime, int run) const {
    Parts<A> r{};
    gather(r.switched, tile, x.limb(item * parts + parts - 1, prime), run);
    gather(r.added[0], tile, x.limb(item * parts, prime), run);
    if (parts == 3) gather(r.added[1], tile, x.limb(item * parts + 1, prime), run);
    return r;
  }

  /// An automorphism maps each aligned run onto an aligned run, so whole sectors are still read.
  template <class A, class Limb>
  __device__ void gather(typename A::Value* v, const RowTile<A>& tile, const Limb& limb,
                         int run) const {
    if (galois == 1) return tile.load_run(v, limb, run);
#pragma unroll
    for (int k = 0; k < tile.kRun; k += 2) {
      const u32 source =
          automorphism_source(tile.position(run * tile.kRun + k), galois, log_degree);
      const auto pair = fetch<2>(limb, source & ~1U);
      v[k] = A::from_residue(source % 2 == 0 ? pair.at[0] : pair.at[1]);
      v[k + 1] = A::from_residue(source % 2 == 0 ? pair.at[1] : pair.at[0]);
    }
  }
};

/// The operands of Backend::giant_step. The body is on the special primes too, and needs no
/// lifting.
template <class V>
struct Giants : Ciphertexts<V> {
  V body;
  bool first;

  template <class A>
  __device__ Parts<A> read(const RowTile<A>& tile, u32 item, int prime, int run) const {
    Parts<A> r{};
    this->gather(r.switched, tile, this->x.limb(item, prime), run);
    return r;
  }

  /// Adds the body under the automorphism to a first part, and what `sum` holds unless `first`.
  template <class A, class Limb>
  __device__ void add_rest(typename A::Value (&v)[kHeld], const RowTile<A>& tile, u32 item,
                           int prime, int part, const Limb& sum) const {
    typename A::Value moved[kHeld] = {}, before[kHeld] = {};
    if (part == 0) {
      this->gather(moved, tile, body.limb(item, prime), 0);
      this->gather(moved + tile.kRun, tile, body.limb(item, prime), 1);
    }
    if (!first) tile.load(before, sum);
#pragma unroll
    for (int k = 0; k < kHeld; ++k) v[k] += moved[k] + before[k];
  }
};

/// The tensor products of two batches of ciphertexts.
template <class V>
struct Products {
  static constexpr int kBiasPower = 1;

  V a, b;

  template <class A>
  __device__ void load(typename A::Value (&v)[kHeld], const RowTile<A>& tile, u32 item,
                       int prime) const {
    typename A::Value y[kHeld];
    tile.load(v, a.limb(2 * item + 1, prime));
    tile.load(y, b.limb(2 * item + 1, prime));
#pragma unroll
    for (int k = 0; k < kHeld; ++k) v[k] = tile.arithmetic.product(v[k], y[k]);
  }

  template <class A>
  __device__ Parts<A> read(const RowTile<A>& tile, u32 item, int prime, int run) const {
    typename A::Value x[2][RowTile<A>::kRun];
    typename A::Value y[2][RowTile<A>::kRun];
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      tile.load_run(x[part], a.limb(2 * item + part, prime), run);
      tile.load_run(y[part], b.limb(2 * item + part, prime), run);
    }
    const A& m = tile.arithmetic;
    Parts<A> r;
#pragma unroll
    for (int k = 0; k < tile.kRun; ++k) {
      r.added[0][k] = m.product(x[0][k], y[0][k]);
      r.added[1][k] = m.product(x[0][k], y[1][k]) + m.product(x[1][k], y[0][k]);
      r.switched[k] = m.unbias(m.product(x[1][k], y[1][k]));
    }
    return r;
  }
};

}  // namespace cipherbench::tuned
