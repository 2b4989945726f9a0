// A layer of integer weights as one matrix product, whose sums are reduced once.
#include "bfv32_backend.cuh"

namespace cipherbench::bfv32 {
namespace {

using namespace cuda;

constexpr unsigned kThreads = 128;
/// The sizes of a filter's weights add up to less, so its sums are within 2^31 q of zero.
constexpr u64 kMostGain = u64{1} << 31;

template <int Held>
struct alignas(Held % 4 == 0 ? 16 : 4) Weights {
  int at[Held];
};

/// A tile is a few filters of one group. Past the group's last, its weights are zero.
struct Layer {
  const Prime* table;
  PrimeList primes;
  View out, x;
  u32 groups, each, taps, tiles;
  const int* weights;  ///< Indexed [group][tile][tap][filter].
  const int* windows;
  const int* shifts;
};

/// The grid is (window and tile, part of a ciphertext, limb), so that all windows find the same
/// positions of x in L2.
template <int Held>
__global__ void __launch_bounds__(kThreads) convolve_kernel(const __grid_constant__ Layer a) {
  const int prime = a.primes.at[blockIdx.z];
  const Arithmetic m(a.table[prime]);
  const u32 window = blockIdx.x / a.tiles, tile = blockIdx.x % a.tiles, group = window % a.groups;
  const u32 part = blockIdx.y % 2, position = (blockIdx.y / 2 * kThreads + threadIdx.x) * 4;
  const auto* weights = reinterpret_cast<const Weights<Held>*>(a.weights) +
                        std::size_t{group * a.tiles + tile} * a.taps;
  const int* sources = a.windows + std::size_t{window} * a.taps;
  const u32* first = a.x.limb(part, prime) + position;
  const u64 step = a.x.limb(2, prime) - a.x.limb(0, prime);
  await_previous_kernel();

  i64 sums[Held][4] = {};
#pragma unroll 4
  for (u32 tap = 0; tap < a.taps; ++tap) {
    const int source = sources[tap];
    const Four x = source < 0 ? Four{} : fetch<4>(first + source * step, 0);
    const Weights<Held> w = weights[tap];
#pragma unroll
    for (int k = 0; k < 4 * Held; ++k) {
      i64& sum = sums[k / 4][k % 4];
      sum = add_product(sum, static_cast<int>(x.at[k % 4]), w.at[k / 4]);
    }
  }

#pragma unroll
  for (int f = 0; f < Held; ++f) {
    const u32 filter = tile * Held + f;
    if (filter >= a.each) break;
    const int shift = part == 0 ? a.shifts[(group * a.each + filter) * gridDim.z + blockIdx.z] : 0;
    Four v;
#pragma unroll
    for (int k = 0; k < 4; ++k) v.at[k] = m.reduce(sums[f][k] + kMostGain * m.q + shift);
    put(a.out.limb(2 * (window * a.each + filter) + part, prime), position, v);
  }
}

}  // namespace

void Bfv32Backend::convolve(const Polys& out, const Polys& x, const Filters& filters) {
  const u32 groups = filters.groups, each = filters.each, taps = filters.taps;
  const u32 held = each == 1 ? 1 : each % 5 == 0 ? 5 : 8, tiles = (each + held - 1) / held;
  std::vector<int> table(std::size_t{groups} * tiles * taps * held);
  for (std::size_t filter = 0; filter < std::size_t{groups} * each; ++filter) {
    const std::size_t tile = filter / each * tiles + filter % each / held;
    u64 gain = 0;
    for (u32 tap = 0; tap < taps; ++tap) {
      const i64 weight = filters.weights[filter * taps + tap];
      gain += std::abs(weight);
      if (gain >= kMostGain) return Backend::convolve(out, x, filters);
      table[(tile * taps + tap) * held + filter % each % held] = static_cast<int>(weight);
    }
  }
  const std::size_t weights = table.size();
  table.insert(table.end(), filters.windows.begin(), filters.windows.end());
  table.insert(table.end(), filters.shifts.begin(), filters.shifts.end());
  const Buffer<int> uploaded(device(), table);
  const int* windows = uploaded.data() + weights;
  const dim3 blocks(filters.windows.size() / taps * tiles, 2 * ring().limb_size() / (4 * kThreads),
                    out.limbs());
  device()->launch(held == 1   ? convolve_kernel<1>
                   : held == 5 ? convolve_kernel<5>
                               : convolve_kernel<8>,
                   {blocks, kThreads},
                   Layer{transforms().tables().primes, list_of(out.basis()), out, x, groups, each,
                         taps, tiles, uploaded.data(), windows, windows + filters.windows.size()});
}

}  // namespace cipherbench::bfv32
