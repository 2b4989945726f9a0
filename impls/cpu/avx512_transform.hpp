// The transform of HostTransform, eight butterflies at a time.
#pragma once

#include "avx512_lanes.hpp"
#include "cipherbench/host_transform.hpp"

namespace cipherbench::cpu {

/// Depth first, two stages a pass, so that most passes stay in the first-level cache. The last four
/// stages work on 16 values in two registers: interleaving them between stages brings each next
/// pair of partners into one lane, with twiddles in the order that the table already has.
template <class Arithmetic>
class VectorTransform {
 public:
  /// The parts of a transform, as LimbKernels describes them.
  template <bool Forward>
  CB_AVX512 static void head(const HostTransform& t, u64* tile, std::size_t n) {
    const VectorTransform self(t.modulus(), Forward ? t.forward_table() : t.inverse_table());
    self.two_stages<Forward>(tile, tile, n, 1);
  }

  template <bool Forward>
  CB_AVX512 static void tail(const HostTransform& t, u64* out, const u64* x, std::size_t n,
                             std::size_t node) {
    const VectorTransform self(t.modulus(), Forward ? t.forward_table() : t.inverse_table());
    Forward ? self.descend(out, x, n, node) : self.ascend(out, x, n, node);
  }

  /// Values stay in [0, 4q).
  CB_LANES static void butterfly(Lanes& a, Lanes& b, ShoupLanes w, Lanes q) {
    const Lanes x = fold(a, q + q);
    const Lanes y = Arithmetic::times_lazy(b, w, q);
    a = x + y;
    b = x + (q + q) - y;
  }

 private:
  static constexpr std::size_t kLeaf = 16;
  static constexpr std::size_t kCached = 1024;

  CB_LANES VectorTransform(const Modulus& m, const HostTransform::Table& table)
      : q_(splat(m.q)), values_(table.values.data()), quotients_(table.quotients.data()) {}

  /// Values stay in [0, 2q).
  CB_LANES static void unbutterfly(Lanes& a, Lanes& b, ShoupLanes w, Lanes q) {
    const Lanes difference = a + (q + q) - b;
    a = fold(a + b, q + q);
    b = Arithmetic::times_lazy(difference, w, q);
  }

  /// `Count` consecutive entries, repeated to fill the lanes.
  template <int Count>
  CB_LANES static Lanes repeat(const u64* from) {
    if constexpr (Count == 1) return splat(*from);
    if constexpr (Count == 2) {
      return lanes(_mm512_maskz_broadcast_i64x2(
          0xff, _mm_loadu_si128(reinterpret_cast<const __m128i*>(from))));
    }
    if constexpr (Count == 4) {
      return lanes(_mm512_maskz_broadcast_i64x4(
          0xff, _mm256_loadu_si256(reinterpret_cast<const __m256i*>(from))));
    }
    return load(from);
  }

  template <int Count = 1>
  CB_LANES ShoupLanes twiddles(std::size_t node) const {
    return {repeat<Count>(values_ + Count * node), repeat<Count>(quotients_ + Count * node)};
  }

  /// Picks among the lanes of a, which are numbered from 0, and those of b, from 8.
  CB_LANES static Lanes shuffle(Lanes a, Lanes b, Lanes picks) {
    return lanes(_mm512_permutex2var_epi64(raw(a), raw(picks), raw(b)));
  }

  CB_LANES static void interleave(Lanes& a, Lanes& b) {
    const Lanes low = shuffle(a, b, Lanes{0, 8, 1, 9, 2, 10, 3, 11});
    b = shuffle(a, b, Lanes{4, 12, 5, 13, 6, 14, 7, 15});
    a = low;
  }

  CB_LANES static void deinterleave(Lanes& a, Lanes& b) {
    const Lanes even = shuffle(a, b, Lanes{0, 2, 4, 6, 8, 10, 12, 14});
    b = shuffle(a, b, Lanes{1, 3, 5, 7, 9, 11, 13, 15});
    a = even;
  }

  /// The first stage of the block of n values at `node`.
  template <bool Forward>
  CB_LANES void one_stage(u64* out, const u64* x, std::size_t n, std::size_t node) const {
    const ShoupLanes w = twiddles(node);
    const Lanes q = q_;
    for (std::size_t i = 0; i < n / 2; i += kLanes) {
      Lanes a = load(x + i);
      Lanes b = load(x + i + n / 2);
      Forward ? butterfly(a, b, w, q) : unbutterfly(a, b, w, q);
      store(out + i, a);
      store(out + i + n / 2, b);
    }
  }

  /// Its first two stages.
  template <bool Forward>
  CB_LANES void two_stages(u64* out, const u64* x, std::size_t n, std::size_t node) const {
    const ShoupLanes top = twiddles(node);
    const ShoupLanes left = twiddles(2 * node);
    const ShoupLanes right = twiddles(2 * node + 1);
    const Lanes q = q_;
    const std::size_t quarter = n / 4;
    for (std::size_t i = 0; i < quarter; i += kLanes) {
      Lanes v[4];
      for (std::size_t k = 0; k < 4; ++k) v[k] = load(x + i + k * quarter);
      if constexpr (Forward) {
        butterfly(v[0], v[2], top, q);
        butterfly(v[1], v[3], top, q);
        butterfly(v[0], v[1], left, q);
        butterfly(v[2], v[3], right, q);
      } else {
        unbutterfly(v[0], v[1], left, q);
        unbutterfly(v[2], v[3], right, q);
        unbutterfly(v[0], v[2], top, q);
        unbutterfly(v[1], v[3], top, q);
      }
      for (std::size_t k = 0; k < 4; ++k) store(out + i + k * quarter, v[k]);
    }
  }

  /// One of the last four stages, on kAbreast consecutive leaves so that their latencies overlap.
  static constexpr std::size_t kAbreast = 4;
  template <bool Forward, int Count>
  CB_LANES void leaf_stage(Lanes (&v)[2 * kAbreast], std::size_t node) const {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kAbreast; ++k) {
      if constexpr (Forward) {
        butterfly(v[2 * k], v[2 * k + 1], twiddles<Count>(node + k), q_);
        interleave(v[2 * k], v[2 * k + 1]);
      } else {
        deinterleave(v[2 * k], v[2 * k + 1]);
        unbutterfly(v[2 * k], v[2 * k + 1], twiddles<Count>(node + k), q_);
      }
    }
  }

  template <bool Forward>
  CB_LANES void leaves(u64* out, const u64* x, std::size_t node) const {
    for (std::size_t i = 0; i < kCached; i += kAbreast * kLeaf, node += kAbreast) {
      Lanes v[2 * kAbreast];
      for (std::size_t k = 0; k < 2 * kAbreast; ++k) v[k] = load(x + i + k * kLanes);
      leaf_stage<Forward, Forward ? 1 : 8>(v, node);
      leaf_stage<Forward, Forward ? 2 : 4>(v, node);
      leaf_stage<Forward, Forward ? 4 : 2>(v, node);
      leaf_stage<Forward, Forward ? 8 : 1>(v, node);
      for (std::size_t k = 0; k < 2 * kAbreast; ++k) {
        store(out + i + k * kLanes, Forward ? fold(fold(v[k], q_ + q_), q_) : v[k]);
      }
    }
  }

  /// Two stages on each of the `blocks` parts of one cached block.
  template <bool Forward>
  CB_LANES void sweep(u64* out, const u64* x, std::size_t blocks, std::size_t node) const {
    const std::size_t n = kCached / blocks;
    for (std::size_t k = 0; k < blocks; ++k) {
      two_stages<Forward>(out + k * n, x + k * n, n, node * blocks + k);
    }
  }

  CB_AVX512 void descend(u64* out, const u64* x, std::size_t n, std::size_t node) const {
    if (n == kCached) {
      sweep<true>(out, x, 1, node);
      sweep<true>(out, out, 4, node);
      sweep<true>(out, out, 16, node);
      leaves<true>(out, out, node * (kCached / kLeaf));
      return;
    }
    const std::size_t parts = n == 2 * kCached ? 2 : 4;
    parts == 2 ? one_stage<true>(out, x, n, node) : two_stages<true>(out, x, n, node);
    for (std::size_t k = 0; k < parts; ++k) {
      descend(out + k * n / parts, out + k * n / parts, n / parts, parts * node + k);
    }
  }

  CB_AVX512 void ascend(u64* out, const u64* x, std::size_t n, std::size_t node) const {
    if (n == kCached) {
      leaves<false>(out, x, node * (kCached / kLeaf));
      sweep<false>(out, out, 16, node);
      sweep<false>(out, out, 4, node);
      sweep<false>(out, out, 1, node);
      return;
    }
    const std::size_t parts = n == 2 * kCached ? 2 : 4;
    for (std::size_t k = 0; k < parts; ++k) {
      ascend(out + k * n / parts, x + k * n / parts, n / parts, parts * node + k);
    }
    parts == 2 ? one_stage<false>(out, out, n, node) : two_stages<false>(out, out, n, node);
  }

  Lanes q_;
  const u64* values_;
  const u64* quotients_;
};

}  // namespace cipherbench::cpu
