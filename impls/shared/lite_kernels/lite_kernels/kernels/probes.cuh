// Kernels that measure the cipher itself, and the calls round it.
#pragma once

#include "lite_kernels/runs.cuh"

namespace lite_kernels {

template <class M>
struct Copy : Kernel {
  explicit Copy(const Arguments& a)
      : from(a.array<unsigned>("words")), to(a.array<unsigned>("result")) {}

  __device__ __forceinline__ void run(M& memory, char*) const {
    if (memory.copy(from, to)) return;
    map(memory, from, to, grid_share(from.count), [](unsigned word) { return word; });
  }

  Array<unsigned> from, to;
};

/// One thread encrypts a block again and again, so that each round waits for the one before. The
/// first block finds the tables cold, and the later half of the chain finds them warm.
template <class M>
struct Chain : Kernel {
  static constexpr std::array<const char*, kCounts> kCounted{
      "cold_round_cycles", "cold_block_cycles", "warm_cycles", "warm_blocks"};

  explicit Chain(const Arguments& a) : result(a.array<Block>("result")), blocks(a.size("blocks")) {
    if (!M::kEncrypts) throw Unavailable("this variant has no cipher to time");
    Block words{};
    for (int i = 0; i < 4; ++i) words.words[i] = a.size("key" + std::to_string(i));
    key = lite::Schedule(lite::expand_key(words));
    result.count /= 4;
  }

  /// The time at which the state is ready.
  __device__ __forceinline__ static unsigned long long now([[maybe_unused]] Block& state) {
#ifdef __CUDACC__
    unsigned long long cycles = 0;
    asm volatile(
        "{ .reg .pred p; .reg .b32 x; xor.b32 x, %1, %2; xor.b32 x, x, %3; setp.ne.b32 p, x, %4;"
        " @p mov.u64 %0, %%clock64; @!p mov.u64 %0, %%clock64; }"
        : "+l"(cycles), "+r"(state.words[0]), "+r"(state.words[1]), "+r"(state.words[2]),
          "+r"(state.words[3]));
    return cycles;
#else
    return std::chrono::steady_clock::now().time_since_epoch().count();
#endif
  }

  __device__ __forceinline__ void run(M& memory, char*) const {
    if constexpr (M::kEncrypts) {
      if (blockIdx.x > 0 || warp() > 0) return;
      const Block last = lane() == 0 ? encrypt(memory.tables(), memory.context().counts) : Block{};
      __syncwarp();
      memory.put(result, lane() == 0 ? 0 : kNone, last);
    }
  }

  template <class Tables>
  __device__ __forceinline__ Block encrypt(const Tables& tables, unsigned long long* counts) const {
    constexpr auto kForward = lite::Direction::encrypt;
    Block state = key.keys[0];
    const unsigned long long start = now(state);
    unsigned long long before = start, longest = 0;
#pragma unroll 1
    for (int r = 1; r <= lite::kRounds; ++r) {
      state = r < lite::kRounds ? tables.template round<kForward>(state, key, r)
                                : tables.template last_round<kForward>(state, key);
      const unsigned long long after = now(state);
      longest = max(longest, after - before);
      before = after;
    }
    counts[0] = longest;
    counts[1] = before - start;
    for (int n = 1; n < blocks; ++n) {
      if (n == blocks / 2) before = now(state);
      state = lite::aes<kForward>(tables, key, state);
    }
    counts[2] = now(state) - before;
    counts[3] = blocks - blocks / 2;
    return state;
  }

  Array<Block> result;
  int blocks;
  lite::Schedule key;
};

/// The first lanes of one warp add two words that they load independently. The counts are the
/// cycles at which each call returns, in the last of several rounds on words not yet read.
template <class M>
struct WarpTrace : Kernel {
  static constexpr std::array<const char*, kCounts> kCounted{"fetch_a_cycles", "fetch_b_cycles",
                                                             "open_a_cycles", "open_b_cycles"};

  explicit WarpTrace(const Arguments& arguments)
      : a(arguments.array<unsigned>("a")),
        b(arguments.array<unsigned>("b")),
        result(arguments.array<unsigned>("result")),
        lanes(arguments.size("lanes")) {
    if (M::kWidth > 1) throw Unavailable("this variant's lanes take whole blocks, and not words");
  }

  __device__ __forceinline__ static unsigned long long now() {
#ifdef __CUDACC__
    unsigned long long cycles = 0;
    asm volatile("mov.u64 %0, %%clock64;" : "=l"(cycles)::"memory");
    return cycles;
#else
    return std::chrono::steady_clock::now().time_since_epoch().count();
#endif
  }

  __device__ __forceinline__ void run(M& memory, char*) const {
    if constexpr (M::kWidth == 1) {
      if (blockIdx.x > 0 || warp() > 0) return;
#pragma unroll 1
      for (int first = 0; first < result.count; first += 32) {
        const int index = lane() < lanes ? first + lane() : kNone;
        unsigned long long ends[kCounts];
        const unsigned long long start = now();
        auto x = memory.fetch(a, index);
        ends[0] = now();
        auto y = memory.fetch(b, index);
        ends[1] = now();
        x = memory.open(a, index, x);
        ends[2] = now();
        y = memory.open(b, index, y);
        ends[3] = now();
        memory.store(result, index, Pack<unsigned, 1>{x[0] + y[0]});
#pragma unroll
        for (int i = 0; i < kCounts; ++i) {
          if (lane() == 0) memory.context().counts[i] = ends[i] - start;
        }
      }
    }
  }

  Array<unsigned> a, b, result;
  int lanes;
};

}  // namespace lite_kernels
