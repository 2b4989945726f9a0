#include <algorithm>
#include <array>

#include "cipherbench/bluestein.hpp"
#include "cipherbench/cuda/bluestein.cuh"

namespace cipherbench::cuda {
namespace {

using Kind = Bluestein::Ending::Kind;

template <class A, int Outputs>
__global__ void __launch_bounds__(kTileThreads)
    convolve_rows_kernel(const __grid_constant__ Convolution<A> c) {
  __shared__ u64 shared[RowTile<A>::kSharedValues];
  const int prime = c.primes.at[blockIdx.z];
  RowTile<A> tile(c.ring, prime, blockIdx.y, shared);
  tile.block_barriers = c.block_barriers;
  await_previous_kernel();
  if (c.own.has(blockIdx.x, prime)) return;
  u64* limb = c.staged.limb(blockIdx.x, prime);
  const A& m = tile.arithmetic;
  const int log_size = c.blocks.log_size;
  typename A::Value sums[Outputs][kHeld] = {};
  for (u32 input = 0; input < c.blocks.inputs; ++input) {
    typename A::Value v[kHeld];
    tile.load_staged(v, limb + (input << log_size));
    tile.forward(v, /*again=*/input > 0);
#pragma unroll
    for (int output = 0; output < Outputs; ++output) {
      const auto* kernel = c.kernel(prime) + ((input * Outputs + output) << log_size);
#pragma unroll
      for (int k = 0; k < kHeld; k += 2) {
        const auto pair = load_pair(kernel + tile.position(k));
        for (int i = 0; i < 2; ++i) {
          sums[output][k + i] = m.add(sums[output][k + i], m.times(v[k + i], pair.at[i]));
        }
      }
    }
  }
#pragma unroll
  for (int output = 0; output < Outputs; ++output) {
    if (c.blocks.inputs > 1) {
#pragma unroll
      for (auto& sum : sums[output]) sum = m.tighten(sum);
    }
    tile.inverse(sums[output], /*again=*/true);
    tile.store_staged(limb + (output << log_size), sums[output]);
  }
}

template <class A, int LogDegree, int Live>
__global__ void __launch_bounds__(kTileThreads)
    unchirp_columns_kernel(const __grid_constant__ Convolution<A> c,
                           const __grid_constant__ View out,
                           const __grid_constant__ Bluestein::Ending ending) {
  using Tile = ColumnTile<A, LogDegree>;
  __shared__ u64 shared[Tile::kSharedValues];
  const int prime = c.primes.at[blockIdx.z];
  Tile tile(c.ring, prime, shared, threadIdx.x);
  tile.block_barriers = c.block_barriers;
  const Factor factor = ending.factors != nullptr ? ending.factors[prime] : Factor{};
  const u64 q = c.ring.primes[prime].modulus.q;
  const auto positions =
      c.template positions<LogDegree, Live>(c.blocks.outputs, c.blocks.output_size);
  typename A::Twiddle after[kHeld];
  positions.load(after, c.after(prime));
  await_previous_kernel();
  u64* to = out.limb(blockIdx.x, prime);
  if (c.own.has(blockIdx.x, prime)) {
    const u64* own = ending.other.limb(blockIdx.x % c.own.batch, prime);
    for (u32 i = blockIdx.y * kTileThreads + threadIdx.x; i < c.ring.limb_size;
         i += gridDim.y * kTileThreads) {
      to[i] = own[i];
    }
    return;
  }
  const bool adds = ending.kind == Kind::add && factor.integer.value != 0;
  u64 addends[kHeld] = {};
  if (adds) positions.load(addends, ending.other.limb(blockIdx.x, prime));
  typename A::Value v[kHeld];
  c.columns_back(v, tile, blockIdx.x, prime);
  const A& m = tile.arithmetic;
#pragma unroll
  for (int k = 0; k < kHeld; ++k) {
    if (!positions.has(k)) continue;
    const u32 i = positions.at[k];
    const auto value = m.times(v[k], after[k]);
    if (ending.kind == Kind::affine) {
      to[i] = mapped(m, value, factor, q);
    } else if (adds) {
      to[i] = m.to_residue(m.add_scaled(value, A::from_residue(addends[k]), A::twiddle(factor)));
    } else {
      to[i] = m.exact(value);
    }
  }
}

}  // namespace

Bluestein::Bluestein(std::shared_ptr<Device> device, const Ring& ring, const Transforms& transforms,
                     int threads)
    : device_(std::move(device)),
      ring_(ring),
      transforms_(transforms),
      tables_(chirp_tables<IntegerArithmetic>(threads), chirp_tables<FloatArithmetic>(threads)) {}

template <class A>
Buffer<typename A::Twiddle> Bluestein::chirp_tables(int threads) const {
  Basis primes;
  for (int prime = 0; prime < ring_.prime_count(); ++prime) {
    if (transforms_.is_float(prime) == std::is_same_v<A, FloatArithmetic>) primes.push_back(prime);
  }
  if (primes.empty()) return {};
  std::vector<typename A::Twiddle> tables(2 * (primes.back() + 1) * table_size());
#pragma omp parallel for num_threads(threads)
  for (const int prime : primes) {
    const Modulus& m = ring_.modulus(prime);
    const HostTransform convolution(m, ring_.root(prime), ring_.log_transform_size());
    auto* to = &tables[2 * prime * table_size()];
    for (const bool forward : {false, true}) {
      const Chirps chirps(ring_, convolution, forward);
      for (const auto* table : {&chirps.before, &chirps.after, &chirps.kernel}) {
        to =
            std::ranges::transform(*table, to, [&](u64 value) { return A::twiddle(m, value); }).out;
      }
    }
  }
  return {device_, tables};
}

void Bluestein::forward(const Polys& out, const Polys& x, const Factor* factors,
                        const View& addend) const {
  end(out, begin(out.basis(), out.count(), StoredLimbs{x}, /*forward=*/true),
      {Kind::add, factors, addend});
}

void Bluestein::inverse(const Polys& out, const Polys& x, const Factor* factors) const {
  end(out, begin(out.basis(), out.count(), StoredLimbs{x}, /*forward=*/false),
      {factors != nullptr ? Kind::affine : Kind::add, factors, {}});
}

void Bluestein::forward_digits(const Polys& digits, const Polys& x,
                               const KeySwitchPlan& plan) const {
  end(digits, begin_digits(StoredLimbs{digits}, x.count(), plan), {Kind::add, nullptr, x});
}

void Bluestein::convolve_rows(const Begun& begun) const {
  transforms_.by_arithmetic(begun.staged.basis(), [&]<class A>(const Basis& primes) {
    constexpr std::array kRows{convolve_rows_kernel<A, 1>, convolve_rows_kernel<A, 2>,
                               convolve_rows_kernel<A, 3>};
    static_assert(kRows.size() == Blocks::kMaxOutputs);
    device_->launch(kRows[ring_.blocks().outputs - 1],
                    transforms_.grid(begun.staged.count(), primes), convolution<A>(begun, primes));
  });
}

void Bluestein::end(const Polys& out, const Begun& begun, const Ending& ending) const {
  each_last_launch(
      begun, out.count(),
      [&]<class A, int LogDegree, int Live>(const Grid& grid, const Convolution<A>& c) {
        device_->launch(unchirp_columns_kernel<A, LogDegree, Live>, grid, c, View(out), ending);
      });
}

}  // namespace cipherbench::cuda
