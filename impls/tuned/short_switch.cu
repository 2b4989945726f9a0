#include <cooperative_groups.h>

#include "short_switch.cuh"

namespace cipherbench::tuned {
namespace {

using namespace cuda;

constexpr int kMostLogDegree = 15;
/// Tiles of the raised digits and the corrections. On an H200, one launch beat seven at 800 tiles,
/// and lost at 3,200.
constexpr std::size_t kMostTiles = 1024;
/// From so many sources on, a conversion gives their last pass a step of its own. With fewer, each
/// target repeats that pass, which costs less than another wait.
constexpr std::size_t kPreparedApart = 2;
constexpr int kBlocks = 4;
constexpr std::size_t kSharedBytes =
    sizeof(u64) * std::max(RowTile<IntegerArithmetic>::kSharedValues,
                           ColumnTile<IntegerArithmetic, kLogTile>::kSharedValues);

/// Staged polynomials in the scratch, from `from` on, converted to others from `to` on.
struct Converting {
  Conversions conversions;
  const Factor* prepare;
  u32 from, to;
  u32 polys;    ///< That each conversion takes.
  u32 count;    ///< Of the conversions.
  u32 targets;  ///< So many of the primes, from the first on.
  bool prepares_apart;
};

template <class V>
struct Arguments {
  DeviceRing ring;
  V out, key;
  View scratch;
  /// The extended basis, with the primes that the division keeps first, and the special ones last.
  PrimeList primes;
  u32 limbs;  ///< How many are not special.
  KeyDigits digits;
  const Factor *lift, *lower;
  Converting raise, correct;
};

struct AllHeld {
  __device__ static constexpr bool has(int /*k*/) { return true; }
};

/// Calls step(polynomial, prime, tile) for this block's share of the tiles, on so many of the
/// primes from the `first` on.
template <class V, class Step>
__device__ __forceinline__ void each_tile(const Arguments<V>& a, u32 polys, u32 first, u32 limbs,
                                          const Step& step) {
  const int log_tiles = a.ring.log_degree - kLogTile;
  for (u32 task = blockIdx.x; task < polys * limbs << log_tiles; task += gridDim.x) {
    const u32 limb = task >> log_tiles;
    step(limb / limbs, a.primes.at[first + limb % limbs], task & ((1U << log_tiles) - 1));
  }
}

/// Calls body.operator()<log_degree>().
template <int LogDegree = kLogTile, class Body>
__device__ __forceinline__ void on_ring(int log_degree, const Body& body) {
  if (log_degree == LogDegree) {
    body.template operator()<LogDegree>();
  } else if constexpr (LogDegree < kMostLogDegree) {
    on_ring<LogDegree + 1>(log_degree, body);
  }
}

/// Takes a column tile of a source through its last pass, to its prepared residues.
template <class A>
__device__ __forceinline__ void prepare(typename A::Value (&y)[kHeld], const DeviceRing& ring,
                                        const Converting& c, int prime, u64* shared) {
  const A m(ring.primes[prime]);
  const Factor factor = c.prepare[prime];
  const u64 q = ring.primes[prime].modulus.q;
  __syncthreads();
  on_ring(ring.log_degree, [&]<int LogDegree>() {
    ColumnTile<A, LogDegree>(ring, prime, shared, threadIdx.x).inverse(y);
  });
#pragma unroll
  for (auto& value : y) value = A::from_residue(mapped(m, value, factor, q));
}

/// Ends the inverse transforms of so many sources from the `first` on, converts them, and begins
/// the forward transforms. It leaves out the limbs for which skips(polynomial, prime).
template <class A, class V, class Skips>
__device__ __forceinline__ void convert(const Arguments<V>& a, const Converting& c, u32 first,
                                        u32 sources, u64* shared, const Skips& skips) {
  using Values = typename A::Value[kHeld];
  const auto tile_of = [&](u32 poly, int prime, u32 index) {
    return a.scratch.limb(poly, prime) + index * kTile + threadIdx.x;
  };
  if (c.prepares_apart) {
    each_tile(a, c.polys, first, sources, [&](u32 poly, int prime, u32 index) {
      Values y;
      load_tile(y, tile_of(c.from + poly, prime, index));
      prepare<A>(y, a.ring, c, prime, shared);
      store_tile(tile_of(c.from + poly, prime, index), y);
    });
    cooperative_groups::this_grid().sync();
  }
  each_tile(a, c.count * c.polys, 0, c.targets, [&](u32 poly, int prime, u32 index) {
    if (skips(poly, prime)) return;
    const A m(a.ring.primes[prime]);
    Values v;
    const auto load = [&](Values& y, int source) {
      load_tile(y, tile_of(c.from + poly % c.polys, source, index));
    };
    if (c.prepares_apart) {
      c.conversions.convert<3>(v, m, poly / c.polys, prime, AllHeld{}, load);
    } else {
      c.conversions.convert<1>(v, m, poly / c.polys, prime, AllHeld{}, [&](Values& y, int source) {
        load(y, source);
        prepare<A>(y, a.ring, c, source, shared);
      });
    }
#pragma unroll
    for (auto& value : v) value = m.tighten(value);
    __syncthreads();
    on_ring(a.ring.log_degree, [&]<int LogDegree>() {
      ColumnTile<A, LogDegree>(a.ring, prime, shared, threadIdx.x).forward(v);
    });
    store_tile(tile_of(c.to + poly, prime, index), v);
  });
}

/// One part of the inner product with the key, plus P times the operand's own.
template <class A, class V, class Operand>
__device__ __forceinline__ void key_sum(typename A::Value (&sum)[kHeld], const Arguments<V>& a,
                                        const Operand& operand, const RowTile<A>& tile, u32 item,
                                        int part, int prime) {
  constexpr int kRun = RowTile<A>::kRun;
  const A& m = tile.arithmetic;
  const u32 own = a.digits.own.at[prime];
  const auto key = [&](u32 digit) { return a.digits.key_limb(a.key, digit, part, prime); };
#pragma unroll
  for (auto& value : sum) value = 0;
  if (own != kNoDigit) {
    const auto lift = A::twiddle(a.lift[prime]);
#pragma unroll
    for (int run = 0; run < 2; ++run) {
      const Parts<A> x = operand.read(tile, item, prime, run);
      typename A::Value k[kRun];
      tile.load_run(k, key(own), run);
#pragma unroll
      for (int i = 0; i < kRun; ++i) {
        const auto added = part == 0 ? x.added[0][i] : x.added[1][i];
        sum[run * kRun + i] = m.add(m.times(added, lift), m.product(x.switched[i], k[i]));
      }
    }
  }
  const u32 steps = a.digits.others(own);
#pragma unroll 2
  for (u32 step = 0; step < steps; ++step) {
    const u32 digit = KeyDigits::other(own, step);
    typename A::Value v[kHeld], k[kHeld];
    tile.load_staged(v, a.scratch.limb(a.raise.to + digit * a.raise.polys + item, prime));
    tile.load(k, key(digit));
#pragma unroll
    for (int i = 0; i < kHeld; ++i) {
      sum[i] = m.add(sum[i], m.product(v[i], k[i]));
      if (step % 8 == 7) sum[i] = m.tighten(sum[i]);
    }
  }
#pragma unroll
  for (auto& value : sum) value = m.tighten(value);
}

// The scratch holds the operands, their raised digits, the sums and the corrections, in that order.
// Values in evaluation form lie there in staged order too, as only the same tile reads them again.
template <class A, class V, class Operand>
__global__ void __launch_bounds__(kTileThreads, kBlocks)
    short_switch_kernel(const __grid_constant__ Arguments<V> a,
                        const __grid_constant__ Operand operand) {
  using Values = typename A::Value[kHeld];
  auto* shared = reinterpret_cast<u64*>(dynamic_shared());
  const auto grid = cooperative_groups::this_grid();
  const u32 batch = a.raise.polys, extended = a.raise.targets, kept = a.correct.targets;
  const auto is_own = [&](u32 poly, int prime) { return a.digits.own.at[prime] == poly / batch; };

  each_tile(a, batch, 0, a.limbs, [&](u32 item, int prime, u32 index) {
    const RowTile<A> tile(a.ring, prime, index, shared);
    Values v;
    operand.load(v, tile, item, prime);
    tile.inverse(v, /*again=*/true);
    tile.store_staged(a.scratch.limb(a.raise.from + item, prime), v);
  });
  grid.sync();
  convert<A>(a, a.raise, 0, a.limbs, shared, is_own);
  grid.sync();
  each_tile(a, a.raise.count * batch, 0, extended, [&](u32 poly, int prime, u32 index) {
    if (is_own(poly, prime)) return;
    const RowTile<A> tile(a.ring, prime, index, shared);
    u64* limb = a.scratch.limb(a.raise.to + poly, prime);
    Values v;
    tile.load_staged(v, limb);
    tile.forward(v, /*again=*/true);
    tile.store_staged(limb, v);
  });
  grid.sync();
  each_tile(a, 2 * batch, 0, extended, [&](u32 poly, int prime, u32 index) {
    const RowTile<A> tile(a.ring, prime, index, shared);
    Values v;
    key_sum(v, a, operand, tile, poly / 2, poly % 2, prime);
    const bool is_dropped = a.lower[prime].integer.value == 0;
    if (is_dropped) tile.inverse(v, /*again=*/true);
    tile.store_staged(a.scratch.limb(a.correct.from + poly, prime), v);
  });
  grid.sync();
  convert<A>(a, a.correct, kept, extended - kept, shared, [](u32, int) { return false; });
  grid.sync();
  each_tile(a, 2 * batch, 0, kept, [&](u32 poly, int prime, u32 index) {
    const RowTile<A> tile(a.ring, prime, index, shared);
    const auto lower = A::twiddle(a.lower[prime]);
    Values v, sum;
    tile.load_staged(v, a.scratch.limb(a.correct.to + poly, prime));
    tile.load_staged(sum, a.scratch.limb(a.correct.from + poly, prime));
    tile.forward(v, /*again=*/true);
#pragma unroll
    for (int k = 0; k < kHeld; ++k) v[k] = tile.arithmetic.add_scaled(v[k], sum[k], lower);
    tile.store(a.out.limb(poly, prime), v);
  });
}

}  // namespace

template <class V>
bool ShortSwitch<V>::suits(const Transforms& transforms, const KeySwitchPlan& plan, int batch) {
  const Conversion& correction = plan.lower.correction;
  const int log_degree = transforms.tables().log_degree;
  const std::size_t limbs = batch * (plan.digits.size() + 2) * plan.extended.size();
  const bool adds_no_prime = correction.to.size() == plan.lower.kept.size();
  return log_degree <= kMostLogDegree && limbs << (log_degree - kLogTile) <= kMostTiles &&
         adds_no_prime && has_one_arithmetic(transforms, plan.extended);
}

template <class V>
ShortSwitch<V>::ShortSwitch(const std::shared_ptr<Device>& device, const Ring& ring,
                            const Transforms& transforms, const KeySwitchPlan& plan)
    : device_(*device),
      transforms_(transforms),
      plan_(plan),
      raises_(device, ring, raises_of(plan)),
      correction_(device, ring, {&plan.lower.correction}),
      primes_(list_of(joined(plan.lower.kept, without(plan.extended, plan.lower.kept)))) {}

template <class V>
template <class Operand>
void ShortSwitch<V>::run(const Polys& out, const Operand& operand, const Polys& key,
                         const Polys& scratch, const SwitchFactors& factors) const {
  const u32 batch = out.count() / 2, digits = plan_.digits.size(), limbs = plan_.extended.size();
  const u32 sums = batch * (1 + digits), kept = out.limbs();
  const Arguments<V> arguments{
      transforms_.tables(),
      out,
      key,
      scratch,
      primes_,
      static_cast<u32>(plan_.basis.size()),
      KeyDigits::of(plan_),
      factors.lift.data(),
      factors.lower.data(),
      {raises_.conversions(), factors.prepare_digits.data(), 0, batch, batch, digits, limbs,
       plan_.basis.size() > (kPreparedApart - 1) * digits},
      {correction_.conversions(), factors.prepare_dropped.data(), sums, sums + 2 * batch, 2 * batch,
       1, kept, limbs - kept >= kPreparedApart}};
  const u32 tiles = std::max(digits, 2U) * batch * limbs << (arguments.ring.log_degree - kLogTile);
  device_.launch_together(transforms_.is_float(plan_.basis[0])
                              ? short_switch_kernel<FloatArithmetic, V, Operand>
                              : short_switch_kernel<IntegerArithmetic, V, Operand>,
                          {tiles, kTileThreads, kSharedBytes}, arguments, operand);
}

#define CIPHERBENCH_SHORT_SWITCH(V)                                                               \
  template class ShortSwitch<V>;                                                                  \
  template void ShortSwitch<V>::run(const Polys&, const Ciphertexts<V>&, const Polys&,            \
                                    const Polys&, const SwitchFactors&) const;                    \
  template void ShortSwitch<V>::run(const Polys&, const Products<V>&, const Polys&, const Polys&, \
                                    const SwitchFactors&) const;
CIPHERBENCH_SHORT_SWITCH(View)
CIPHERBENCH_SHORT_SWITCH(PackedView)

}  // namespace cipherbench::tuned
