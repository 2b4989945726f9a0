// A warp's walk over compressed rows, with every lane busy however long each row is.
#pragma once

#include "lite_kernels/runs.cuh"

namespace lite_kernels {

/// A lane's share of one block of a row's entries.
template <int W>
struct Entries {
  __device__ bool has(int k) const { return index + k >= begin && index + k < end; }

  template <class M, class T>
  __device__ __forceinline__ Pack<T, W> fetch(M& memory, const Array<T>& array) const {
    return memory.fetch(array, index, W > 1 || has(0));
  }

  /// These values where the row has an entry, and elsewhere kNone.
  __device__ __forceinline__ Pack<int, W> own(const Pack<int, W>& values) const {
    return pack_of<W>([&](int k) { return has(k) ? values[k] : kNone; });
  }

  /// The same of an array, such as the heads of arcs.
  template <class M>
  __device__ __forceinline__ Pack<int, W> own(M& memory, const Array<int>& array) const {
    return own(memory.open(array, index, fetch(memory, array)));
  }

  int row, index, begin, end;
};

/// In a warp's shared memory.
struct alignas(16) Rows {
  /// The most that are loaded at once: one more start ends the last, and the next is at a block.
  static constexpr int kMost = 124;

  /// Calls visit(first, count) for batches of this warp's share of the rows.
  template <class Visit>
  __device__ __forceinline__ static void for_batches(int rows, const Visit& visit) {
    const Range own = grid_share(rows, 4);
#pragma unroll 1
    for (int first = own.first; first < own.end; first += kMost) {
      visit(first, min(own.end - first, kMost));
      __syncwarp();
    }
  }

  template <class M>
  __device__ __forceinline__ void load(M& memory, const Array<int>& all, int first, int count) {
    stage(memory, all, {0, count + 1}, From{first}, starts);
  }

  /// Calls visit(Entries) on all lanes, until it has seen the rows that are `wanted`.
  template <int W, class Wanted, class Visit>
  __device__ __forceinline__ void walk(int count, const Wanted& wanted, const Visit& visit) {
    Pack<int, 4> earlier;
    int own = 0;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const int j = 4 * lane() + k;
      earlier[k] = own;
      if (j < count && wanted(j) && starts[j] < starts[j + 1]) {
        own += parts_of(starts[j + 1], 4) - starts[j] / 4;
      }
    }
    const int through = running_sum(own), total = __shfl_sync(kWholeWarp, through, 31);
    pack_at<4>(before + 4 * lane()) = pack_of<4>([&](int k) { return earlier[k] + through - own; });
    __syncwarp();
#pragma unroll 1
    for (int first = 0; first < total; first += 8 * W) {
      const int block = first + lane() * W / 4;
      int j = 0;
#pragma unroll
      for (int step = 64; step > 0; step /= 2) j += before[j + step] <= block ? step : 0;
      Entries<W> entries{j, kNone, 0, -1};
      if (block < total) {
        entries = {j, (starts[j] / 4 + block - before[j]) * 4 + lane() * W % 4, starts[j],
                   starts[j + 1]};
      }
      visit(entries);
    }
    __syncwarp();
  }

  int starts[128];
  int before[128];  ///< The blocks of the wanted rows before each.
};

/// Adds each lane's value to its row's sum. Rows rise with the lanes.
template <class T>
__device__ __forceinline__ void add_by_row(T* sums, int row, T value) {
  const bool is_first = __shfl_up_sync(kWholeWarp, row, 1) != row || lane() == 0;
  const unsigned later_firsts = __ballot_sync(kWholeWarp, is_first) >> lane() >> 1;
  const int length = later_firsts == 0 ? 32 - lane() : __ffs(later_firsts);
#pragma unroll
  for (int by = 1; by < 32; by *= 2) {
    const T other = __shfl_down_sync(kWholeWarp, value, by);
    if (by < length) value += other;
  }
  if (is_first) sums[row] += value;
  __syncwarp();
}

/// All 128 of a warp's values for its rows.
template <class T>
__device__ __forceinline__ void clear(T* values) {
  for (int j = lane(); j < 128; j += 32) values[j] = 0;
  __syncwarp();
}

/// The shared memory of a kernel whose warps work alone, but for their votes.
template <class Own>
struct alignas(16) PerWarp {
  static int bytes(int warps) { return sizeof(PerWarp) + warps * sizeof(Own); }
  __device__ static PerWarp& in(char* shared) { return *reinterpret_cast<PerWarp*>(shared); }
  __device__ Own& own() { return reinterpret_cast<Own*>(this + 1)[warp()]; }

  int vote;
};

}  // namespace lite_kernels
