// The two passes of the transform, each on a tile of 1,024 values in the registers of 128 threads.
//
// A limb is a matrix whose rows have 256 values. The forward transform runs down the columns, then
// along the rows; the inverse does the opposite. A thread holds 8 values and does up to three
// stages on them (a round); between rounds the tile is exchanged through shared memory, padded so
// that no exchange has a bank conflict. Between passes a limb is *staged*: stored in the order in
// which the column pass holds it, which the row pass also reads in whole cache lines.
#pragma once

#include <type_traits>

#include "cipherbench/cuda/arithmetic.cuh"
#include "cipherbench/cuda/view.cuh"

namespace cipherbench::cuda {

constexpr int kLogTile = 10;
constexpr int kTile = 1 << kLogTile;
constexpr int kTileThreads = 128;
constexpr int kHeld = kTile / kTileThreads;
constexpr int kLogRow = 8;

/// log2 of the number of columns in a column tile.
CB_SHARED constexpr int log_tile_width(int log_degree) { return kLogTile + kLogRow - log_degree; }

/// Where a staged limb keeps the value of one row and column.
CB_SHARED constexpr u32 staged_position(u32 row, u32 column, int log_degree) {
  const int width = log_tile_width(log_degree);
  const int held = width < 7 ? width : 7;
  const u32 index = row << width | (column & ((1U << width) - 1));
  return (column >> width) << kLogTile | (index >> held & 7) << 7 | (index >> (held + 3)) << held |
         (index & ((1U << held) - 1));
}

/// A ring's constants in device memory. Tables are indexed by prime.
struct DeviceRing {
  const Prime* primes;
  const void* integer_twiddles;
  const double* float_twiddles;
  int log_degree;  ///< Of the power-of-two transform.
  u32 limb_size;
  u32 staged_steps[kHeld];  ///< staged_position of columns 0, 32, 64... of row 0.

  /// Without tables.
  static DeviceRing of(int log_degree, u32 limb_size) {
    DeviceRing ring{nullptr, nullptr, nullptr, log_degree, limb_size, {}};
    for (int k = 0; k < kHeld; ++k) ring.staged_steps[k] = staged_position(0, 32 * k, log_degree);
    return ring;
  }

  /// The prime's twiddle tree. The inverse transform reads it too: the inverse of a node's twiddle
  /// is minus that of its mirror image in the same level.
  template <class A>
  __device__ const typename A::Twiddle* twiddles(int prime) const {
    if constexpr (std::is_same_v<A, FloatArithmetic>) {
      return float_twiddles + (prime << log_degree);
    } else {
      return static_cast<const typename A::Twiddle*>(integer_twiddles) + (prime << log_degree);
    }
  }
};

/// An exchange within a warp waits for that warp alone, unless asked to hold up the whole block.
__device__ __forceinline__ void await_warp(bool whole_block) {
  whole_block ? __syncthreads() : __syncwarp();
}

/// Stages First to Last - 1 of a radix-8 butterfly; stage s pairs values 4 >> s apart.
template <class A, bool Forward, int First = 0, int Last = 3>
class Round {
 public:
  using Value = typename A::Value;
  using Twiddle = typename A::Twiddle;

  /// `left` and `right` are the tree nodes of values 0-3 and 4-7, mirrored for the inverse.
  __device__ __forceinline__ Round(const Twiddle* tree, u32 left, u32 right) {
    if constexpr (First == 0) top_ = tree[left >> 1];
    if constexpr (First <= 1 && Last > 1) middle_[0] = tree[left], middle_[1] = tree[right];
    if constexpr (Last > 2) {
      bottom_[0] = load_pair(tree + 2 * left);
      bottom_[1] = load_pair(tree + 2 * right);
    }
  }

  /// For 8 values that share the unmirrored node `node`, whose level is `level`.
  __device__ __forceinline__ static Round under(const Twiddle* tree, u32 node, int level) {
    if constexpr (Forward) return Round(tree, 2 * node, 2 * node + 1);
    const u32 mirror = node ^ ((1U << level) - 1);
    return Round(tree, 2 * mirror + 1, 2 * mirror);
  }

  /// `done` is the number of stages that a forward pass has behind it.
  __device__ __forceinline__ void run(const A& arithmetic, Value (&v)[kHeld], int done = 0) const {
#pragma unroll
    for (int step = 0; step < Last - First; ++step) {
      const int stage = Forward ? First + step : Last - 1 - step;
      const int gap = 4 >> stage;
#pragma unroll
      for (int k = 0; k < kHeld; ++k) {
        if ((k & gap) != 0) continue;
        const Twiddle w = stage == 0   ? top_
                          : stage == 1 ? middle_[k / 4]
                                       : bottom_[k / 4].at[(k / 2 + (Forward ? 0 : 1)) % 2];
        if constexpr (Forward) {
          arithmetic.forward(v[k], v[k + gap], w, done + step);
        } else {
          arithmetic.inverse(v[k], v[k + gap], w);
        }
      }
    }
    if constexpr (!Forward) {
      // Only values that neither of the last two stages multiplied can have grown past 1.5q.
      constexpr int kMultiplied = 4 >> First | (First + 1 < Last ? 2 >> First : 0);
#pragma unroll
      for (int k = 0; k < kHeld; ++k) {
        if ((k & kMultiplied) == 0) v[k] = arithmetic.tighten(v[k]);
      }
    }
  }

 private:
  Twiddle top_{};
  Twiddle middle_[2]{};
  Pair<Twiddle> bottom_[2]{};
};

/// All rows of a few columns. A tile's values are numbered row by row. In natural order, thread t
/// holds values t, t + 128...; in staged order it holds the same positions of the staged tile.
template <class A, int LogDegree>
class ColumnTile {
 public:
  using Value = typename A::Value;
  static constexpr int kSharedValues = kTile + kTile / 8;

  /// Where value `index` lies in shared memory.
  __device__ __forceinline__ static constexpr u32 padded(u32 index) {
    return index + 2 * (index >> 4);
  }

  /// The position in the limb of value `index` of tile `tile`.
  __device__ __forceinline__ static u32 position(u32 tile, u32 index) {
    return (index >> kWidth << kLogRow) + (tile << kWidth) + (index & ((1U << kWidth) - 1));
  }

  __device__ __forceinline__ ColumnTile(const DeviceRing& ring, int prime, u64* shared, u32 thread)
      : arithmetic(ring.primes[prime]),
        tree_(ring.twiddles<A>(prime)),
        shared_(shared),
        thread_(thread) {}

  /// From natural to staged order.
  __device__ __forceinline__ void forward(Value (&v)[kHeld]) const {
    round<true, 7, 10>().run(arithmetic, v);
    if constexpr (kWidth < 7) {
      const auto second = round<true, kSecond, 7>();
      exchange<7, kSecond>(v, [] { __syncthreads(); });
      second.run(arithmetic, v, 3);
    }
    if constexpr (kWidth < 4) {
      const auto third = round<true, kWidth, 4>();
      exchange<4, kWidth>(v, [this] { await_warp(block_barriers); });
      third.run(arithmetic, v, 6);
    }
#pragma unroll
    for (Value& value : v) value = arithmetic.settle(value);
  }

  /// From staged to natural order, without the division by the degree.
  __device__ __forceinline__ void inverse(Value (&v)[kHeld]) const {
    if constexpr (kWidth < 4) {
      round<false, kWidth, 4>().run(arithmetic, v);
      exchange<kWidth, 4>(v, [this] { await_warp(block_barriers); });
    }
    if constexpr (kWidth < 7) {
      round<false, kSecond, 7>().run(arithmetic, v);
      exchange<kSecond, 7>(v, [] { __syncthreads(); });
    }
    round<false, 7, 10>().run(arithmetic, v);
  }

  const A arithmetic;
  bool block_barriers = false;

 private:
  static constexpr int kWidth = log_tile_width(LogDegree);
  static constexpr int kSecond = kWidth > 4 ? kWidth : 4;

  /// The stages on index bits Top - 1 down to Low (or the lowest row bit), for a thread whose
  /// values differ in bits Low to Low + 2.
  template <bool Forward, int Low, int Top>
  __device__ __forceinline__ auto round() const {
    using Stages = Round<A, Forward, Low + 3 - Top, (Low < kWidth ? 3 - (kWidth - Low) : 3)>;
    return Stages::under(tree_, (kTileThreads + thread_) >> Low, 7 - Low);
  }

  template <int Low>
  __device__ __forceinline__ u64* held() const {
    return shared_ + padded((thread_ >> Low << (Low + 3)) | (thread_ & ((1U << Low) - 1)));
  }

  template <int From, int To, class Barrier>
  __device__ __forceinline__ void exchange(Value (&v)[kHeld], const Barrier& barrier) const {
#pragma unroll
    for (int k = 0; k < kHeld; ++k) held<From>()[padded(k << From)] = same_bits<u64>(v[k]);
    barrier();
#pragma unroll
    for (int k = 0; k < kHeld; ++k) v[k] = same_bits<Value>(held<To>()[padded(k << To)]);
  }

  const typename A::Twiddle* tree_;
  u64* shared_;
  u32 thread_;
};

/// A thread's values of a staged column tile, given the place of its first.
template <class Value>
__device__ __forceinline__ void load_tile(Value (&v)[kHeld], const u64* from) {
#pragma unroll
  for (int k = 0; k < kHeld; ++k) v[k] = same_bits<Value>(from[k * kTileThreads]);
}

template <class Value>
__device__ __forceinline__ void store_tile(u64* to, const Value (&v)[kHeld]) {
#pragma unroll
  for (int k = 0; k < kHeld; ++k) to[k * kTileThreads] = same_bits<u64>(v[k]);
}

/// Four whole rows, for 128 threads. In natural order a warp has one row, and a thread
/// two runs of four values, 128 apart.
template <class A>
class RowTile {
 public:
  using Value = typename A::Value;
  static constexpr int kSharedValues = 1168;
  static constexpr int kRun = 4;

  __device__ __forceinline__ RowTile(const DeviceRing& ring, int prime, u32 tile, u64* shared,
                                     u32 thread = threadIdx.x)
      : arithmetic(ring.primes[prime]), ring_(ring), tree_(ring.twiddles<A>(prime)) {
    const u32 lane = thread % 32;
    const u32 warp = thread / 32;
    const u32 staged_row = thread >> 2 & 3;
    const u32 staged_column = (thread >> 4 << 2) | (thread & 3);
    staged_ = staged_position(row(tile, staged_row), staged_column, ring.log_degree);
    natural_ = row(tile, warp) << kLogRow | lane * kRun;
    top_node_ = 1U << level() | row(tile, staged_row);
    shared_[0] = shared + padded(staged_row << kLogRow | staged_column);
    shared_[1] = shared + padded(warp << kLogRow | (lane >> 2 << 5) | (lane & 3));
    shared_[2] = shared + padded(warp << kLogRow | lane * kRun);
  }

  /// The position in the limb of value k in natural order.
  __device__ __forceinline__ u32 position(int k) const {
    return natural_ + k / kRun * 128 + k % kRun;
  }

  /// The same in a staged limb.
  __device__ __forceinline__ u32 staged(int k) const { return staged_ + ring_.staged_steps[k]; }

  /// Run 0 or 1 of this thread's residues.
  template <Reuse Hint = Reuse::likely, class Limb>
  __device__ __forceinline__ void load_run(Value* v, const Limb& limb, int run) const {
    const auto residues = fetch<kRun, Hint>(limb, position(run * kRun));
#pragma unroll
    for (int k = 0; k < kRun; ++k) v[k] = A::from_residue(residues.at[k]);
  }

  template <Reuse Hint = Reuse::likely, class Limb>
  __device__ __forceinline__ void load(Value (&v)[kHeld], const Limb& limb) const {
    load_run<Hint>(v, limb, 0);
    load_run<Hint>(v + kRun, limb, 1);
  }

  template <Reuse Hint = Reuse::likely, class Limb>
  __device__ __forceinline__ void store(const Limb& limb, const Value (&v)[kHeld]) const {
#pragma unroll
    for (int first = 0; first < kHeld; first += kRun) {
      Run<u64, kRun> residues;
#pragma unroll
      for (int k = 0; k < kRun; ++k) residues.at[k] = arithmetic.to_residue(v[first + k]);
      put<Hint>(limb, position(first), residues);
    }
  }

  template <Reuse Hint = Reuse::likely>
  __device__ __forceinline__ void load_staged(Value (&v)[kHeld], const u64* limb) const {
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      v[k] = same_bits<Value>(read<Hint>(limb + staged_ + ring_.staged_steps[k]));
    }
  }

  __device__ __forceinline__ void store_staged(u64* limb, const Value (&v)[kHeld]) const {
#pragma unroll
    for (int k = 0; k < kHeld; ++k) limb[staged_ + ring_.staged_steps[k]] = same_bits<u64>(v[k]);
  }

  /// From staged to natural order. `again` says that the block has used its shared memory before.
  __device__ __forceinline__ void forward(Value (&v)[kHeld], bool again = false) const {
    Round<A, true>::under(tree_, top_node_, level()).run(arithmetic, v);
    const auto second = Round<A, true>::under(tree_, middle_node(), level() + 3);
    if (again) __syncthreads();
    exchange<0, 1>(v);
    second.run(arithmetic, v, 3);
    const Round<A, true, 1> third(tree_, bottom_node<true>(0), bottom_node<true>(1));
    exchange<1, 2>(v);
    third.run(arithmetic, v, 6);
  }

  /// From natural to staged order.
  __device__ __forceinline__ void inverse(Value (&v)[kHeld], bool again = false) const {
    Round<A, false, 1>(tree_, bottom_node<false>(0), bottom_node<false>(1)).run(arithmetic, v);
    const auto second = Round<A, false>::under(tree_, middle_node(), level() + 3);
    if (again) __syncthreads();
    exchange<2, 1>(v);
    second.run(arithmetic, v);
    const auto third = Round<A, false>::under(tree_, top_node_, level());
    exchange<1, 0>(v);
    third.run(arithmetic, v);
  }

  const A arithmetic;
  bool block_barriers = false;

 private:
  /// The level of the twiddle tree whose nodes are whole rows.
  __device__ __forceinline__ int level() const { return ring_.log_degree - kLogRow; }

  /// Rows 8 apart are neighbours in a staged limb.
  __device__ __forceinline__ u32 row(u32 tile, u32 which) const {
    return level() >= 5 ? (tile >> 3 << 5) | which << 3 | (tile & 7) : tile << 2 | which;
  }

  __device__ __forceinline__ u32 middle_node() const {
    return 8U << level() | (natural_ >> kLogRow << 3) | threadIdx.x % 32 >> 2;
  }

  template <bool Forward>
  __device__ __forceinline__ u32 bottom_node(int run) const {
    const u32 first = 64U << level();
    const u32 offset = position(run * kRun) / kRun;
    return Forward ? first + offset : 2 * first - 1 - offset;
  }

  /// Index bits 0 to 9 weigh 1, 2, 17, 34, 72, 4, 8, 144, 292 and 584 values.
  __device__ __forceinline__ static constexpr u32 padded(u32 index) {
    return (index & 3) + (index >> 2 & 3) * 17 + (index >> 4 & 1) * 72 + (index >> 5 & 3) * 4 +
           (index >> 7 & 1) * 144 + (index >> 8) * 292;
  }

  /// A thread's values differ in column bits 5-7 in layout 0, 2-4 in layout 1, and 0, 1, 7 in 2.
  __device__ __forceinline__ static constexpr u32 offset(int layout, int k) {
    return padded(layout == 0 ? k << 5 : layout == 1 ? k << 2 : k / kRun * 128 + k % kRun);
  }

  template <int From, int To>
  __device__ __forceinline__ void exchange(Value (&v)[kHeld]) const {
#pragma unroll
    for (int k = 0; k < kHeld; ++k) shared_[From][offset(From, k)] = same_bits<u64>(v[k]);
    From == 0 || To == 0 ? __syncthreads() : await_warp(block_barriers);
#pragma unroll
    for (int k = 0; k < kHeld; ++k) v[k] = same_bits<Value>(shared_[To][offset(To, k)]);
  }

  const DeviceRing& ring_;
  const typename A::Twiddle* tree_;
  u64* shared_[3];
  u32 staged_;
  u32 natural_;
  u32 top_node_;
};

}  // namespace cipherbench::cuda
