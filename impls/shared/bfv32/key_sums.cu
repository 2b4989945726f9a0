// The inner product of a key switch's digits with its key.
#include "bfv32_backend.cuh"

namespace cipherbench::bfv32 {
namespace {

using namespace cuda;

constexpr unsigned kThreads = 128;
/// Ciphertexts that share one read of the key.
constexpr int kItems = 2;
/// So many products add less than 2^33 q to a sum.
constexpr u32 kRun = 8;

struct KeySums {
  const Prime* table;
  PrimeList primes, key_indices;
  View out, digits, key;
  u32 batch, digit_count;
  bool first;
};

/// The grid is (items, part of a limb, limb), so that a batch finds the key in L2.
__global__ void __launch_bounds__(kThreads) key_sums_kernel(const __grid_constant__ KeySums a) {
  const int prime = a.primes.at[blockIdx.z];
  const Arithmetic m(a.table[prime]);
  const u32 position = (blockIdx.y * kThreads + threadIdx.x) * 4;
  const auto item = [&](u32 i) { return min(blockIdx.x * kItems + i, a.batch - 1); };
  await_previous_kernel();

  u64 sums[kItems][2][4] = {};
  for (u32 start = 0; start < a.digit_count; start += kRun) {
#pragma unroll 4
    for (u32 d = start; d < min(start + kRun, a.digit_count); ++d) {
      const u32 index = 2 * a.key_indices.at[d];
      const Four key[2] = {fetch<4>(a.key.limb(index, prime), position),
                           fetch<4>(a.key.limb(index + 1, prime), position)};
#pragma unroll
      for (int i = 0; i < kItems; ++i) {
        const Four x =
            fetch<4, Reuse::never>(a.digits.limb(d * a.batch + item(i), prime), position);
#pragma unroll
        for (int k = 0; k < 8; ++k)
          sums[i][k / 4][k % 4] += widen(x.at[k % 4], key[k / 4].at[k % 4]);
      }
    }
#pragma unroll
    for (int k = 0; k < 8 * kItems; ++k) {
      u64& sum = sums[k / 8][k / 4 % 2][k % 4];
      sum = u64{below(high_word(sum), 2 * m.q)} << 32 | low_word(sum);
    }
  }

#pragma unroll
  for (int i = 0; i < kItems; ++i) {
    if (blockIdx.x * kItems + i >= a.batch) break;
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      u32* limb = a.out.limb(2 * item(i) + part, prime);
      Four v = a.first ? Four{} : fetch<4>(limb, position);
#pragma unroll
      for (int k = 0; k < 4; ++k) v.at[k] = m.reduce(sums[i][part][k] + v.at[k]);
      put(limb, position, v);
    }
  }
}

}  // namespace

void Bfv32Backend::key_sums(const Polys& out, const Polys& digits, const Polys& key,
                            const KeySwitchPlan& plan, bool first) {
  const Stage stage(*this, "inner_product");
  const u32 batch = out.count() / 2;
  KeySums a{
      transforms().tables().primes, list_of(plan.extended), {}, out, digits, key, batch, 0, first};
  for (const auto& digit : plan.digits) a.key_indices.at[a.digit_count++] = digit.key_index;
  const dim3 blocks((batch + kItems - 1) / kItems, ring().limb_size() / (4 * kThreads),
                    plan.extended.size());
  device()->launch(key_sums_kernel, {blocks, kThreads}, a);
}

}  // namespace cipherbench::bfv32
