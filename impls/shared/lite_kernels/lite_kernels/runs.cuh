// A warp's loads and stores of a run of words, which may be strung together from several rows.
#pragma once

#include "lite_kernels/arguments.cuh"

namespace lite_kernels {

/// Word n of the run is element `first` + n.
struct From {
  __device__ int operator()(int n) const { return first + n; }
  int first;
};

template <class M, class T>
__device__ __forceinline__ auto load(M& memory, const Array<T>& array, int index) {
  return memory.open(array, index, memory.fetch(array, index));
}

/// Calls sink(n, pack) for the words in the range, which start at a block. Word n is element
/// source(n). The next loads are under way while a pack is opened.
template <class M, class T, class Source, class Sink>
__device__ __forceinline__ void load_run(M& memory, const Array<T>& array, Range words,
                                         const Source& source, const Sink& sink) {
  constexpr int W = M::kWidth, B = M::kBatch, kStrip = 32 * W;
  const int end = round_up(words.end, 4);
  Pack<T, W> ahead[B] = {};
  int ahead_at[B] = {};
#pragma unroll 1
  for (int n = words.first - B * kStrip; n < end; n += B * kStrip) {
    Pack<T, W> fetched[B];
    int at[B];
#pragma unroll
    for (int b = 0; b < B; ++b) {
      fetched[b] = ahead[b];
      at[b] = ahead_at[b];
      const int strip = n + (B + b) * kStrip, own = strip + lane() * W;
      ahead_at[b] = own < end ? source(own) : kNone;
      if (strip < end) ahead[b] = memory.fetch(array, ahead_at[b]);
    }
    if (n < words.first) continue;
#pragma unroll
    for (int b = 0; b < B; ++b) {
      if (n + b * kStrip >= end) break;
      const Pack<T, W> pack = memory.open(array, at[b], fetched[b]);
      if (at[b] >= 0) sink(n + b * kStrip + lane() * W, pack);
    }
  }
}

/// Into shared memory, at word n.
template <class M, class T, class Source>
__device__ __forceinline__ void stage(M& memory, const Array<T>& array, Range words,
                                      const Source& source, T* to) {
  load_run(memory, array, words, source,
           [&](int n, const auto& pack) { pack_at<M::kWidth>(to + n) = pack; });
  __syncwarp();
}

/// Stores the packs that value(n) gives, up to a whole block, at the elements target(n).
template <class M, class T, class Target, class Value>
__device__ __forceinline__ void store_run(M& memory, const Array<T>& array, Range words,
                                          const Target& target, const Value& value) {
  constexpr int W = M::kWidth;
  const int end = round_up(words.end, 4);
#pragma unroll 1
  for (int strip = words.first; strip < end; strip += 32 * W) {
    const int n = strip + lane() * W;
    memory.store(array, n < end ? target(n) : kNone, n < end ? value(n) : Pack<T, W>{});
  }
}

/// From shared memory, at word n.
template <class M, class T, class Target>
__device__ __forceinline__ void unstage(M& memory, const Array<T>& array, Range words,
                                        const Target& target, T* from) {
  __syncwarp();
  store_run(memory, array, words, target, [&](int n) { return pack_at<M::kWidth>(from + n); });
  __syncwarp();
}

/// Element n becomes value(n).
template <class M, class T, class Value>
__device__ __forceinline__ void fill(M& memory, const Array<T>& array, Range words,
                                     const Value& value) {
  store_run(memory, array, words, From{0},
            [&](int n) { return pack_of<M::kWidth>([&](int k) { return T(value(n + k)); }); });
}

/// Element n of `to` becomes change(element n of `from`). The arrays may be the same.
template <class M, class T, class Change>
__device__ __forceinline__ void map(M& memory, const Array<T>& from, const Array<T>& to,
                                    Range words, const Change& change) {
  constexpr int W = M::kWidth;
  const int end = round_up(words.end, 4);
  const auto own = [&](int strip) { return strip + lane() * W < end ? strip + lane() * W : kNone; };
  Pack<T, W> ahead{};
#pragma unroll 1
  for (int strip = words.first - 32 * W; strip < end; strip += 32 * W) {
    const Pack<T, W> fetched = ahead;
    if (strip + 32 * W < end) ahead = memory.fetch(from, own(strip + 32 * W));
    if (strip < words.first) continue;
    const Pack<T, W> pack = memory.open(from, own(strip), fetched);
    memory.store(to, own(strip), pack_of<W>([&](int k) { return T(change(pack[k])); }));
  }
}

/// Tells the policy of a run whose rows lie far apart.
template <class M, class T, class Place>
__device__ __forceinline__ void expect_run(M& memory, const Array<T>& array, Range words,
                                           const Place& place) {
  if (words.first >= words.end) return;
  const int n = words.first + (words.end - 1 - words.first) * lane() / 31;
  memory.expect(array.block(place(n & ~3)));
}

}  // namespace lite_kernels
