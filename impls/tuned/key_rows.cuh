// The row kernel of a key switch. One block takes four rows of one limb through the digits' row
// passes, the inner product with the key, and its share of the division, all in registers.
#pragma once

#include "cipherbench/plans.hpp"
#include "operands.cuh"

namespace cipherbench::tuned {

constexpr std::uint8_t kNoDigit = 0xff;

/// A plan's digits, as a kernel's argument.
struct KeyDigits {
  static KeyDigits of(const KeySwitchPlan& plan) {
    KeyDigits digits{};
    for (const int prime : plan.extended) digits.own.at[prime] = kNoDigit;
    for (const KeySwitchPlan::Digit& digit : plan.digits) {
      for (const int prime : digit.raise.from) digits.own.at[prime] = digits.count;
      digits.key_indices.at[digits.count++] = digit.key_index;
    }
    return digits;
  }

  /// How many digits are raised to a limb with this own one.
  __device__ u32 others(u32 own_digit) const { return count - (own_digit == kNoDigit ? 0 : 1); }
  /// Which digit is the step-th of those.
  __device__ static u32 other(u32 own_digit, u32 step) {
    return step < own_digit ? step : step + 1;
  }

  template <class V>
  __device__ auto key_limb(const V& key, u32 digit, int part, int prime) const {
    return key.limb(2 * key_indices.at[digit] + part, prime);
  }

  cuda::PrimeList own;          ///< By prime; kNoDigit for a special prime.
  cuda::PrimeList key_indices;  ///< By digit.
  u32 count;
};

/// A plan's constants by prime, with the biases of one kind of operand folded in.
struct SwitchFactors {
  cuda::Buffer<cuda::Factor> prepare_digits;
  cuda::Buffer<cuda::Factor> lift;  ///< P, in the bias of the sums.
  cuda::Buffer<cuda::Factor> prepare_dropped;
  cuda::Buffer<cuda::Factor> lower;  ///< The division's, cancelling that bias. Zero where it drops.
};

template <class V>
struct KeyRows {
  cuda::DeviceRing ring;
  V out;
  View dropped;  ///< Staged.
  View raised;   ///< Staged digits, indexed [digit][item].
  V key;
  View corrections;  ///< Staged; two for each item.
  const cuda::Factor *lift, *lower;
  KeyDigits digits;
};

/// Blocks on a multiprocessor: fewer hide less latency, and a fifth gains nothing.
constexpr int kKeyBlocks = 4;

/// How a limb's sums leave the kernel.
enum class Ending : std::uint8_t {
  dropped,    ///< By the division. They leave staged, after the inverse row pass.
  kept,       ///< These run later, when their corrections are ready, and leave as finished results.
  undivided,  ///< They join a giant step's sum.
};

template <class A, class V, class Operand, Ending End>
__global__ void __launch_bounds__(cuda::kTileThreads, kKeyBlocks)
    key_rows_kernel(const __grid_constant__ KeyRows<V> args,
                    const __grid_constant__ cuda::PrimeList primes,
                    const __grid_constant__ Operand operand) {
  using Value = typename A::Value;
  constexpr int kRun = RowTile<A>::kRun;
  constexpr cuda::Reuse kOnce = cuda::Reuse::never;
  __shared__ u64 shared[RowTile<A>::kSharedValues];
  const u32 item = blockIdx.x;
  const int prime = primes.at[blockIdx.z];
  const u32 own = args.digits.own.at[prime];
  const RowTile<A> tile(args.ring, prime, blockIdx.y, shared);
  const A& m = tile.arithmetic;
  const auto key = [&](u32 digit, int part) {
    return args.digits.key_limb(args.key, digit, part, prime);
  };
  const auto raised = [&](u32 digit) { return args.raised.limb(digit * gridDim.x + item, prime); };
  const u32 steps = args.digits.others(own);
  const auto digit_at = [&](u32 step) { return KeyDigits::other(own, step); };

  cuda::await_previous_kernel();

  Value sums[2][kHeld] = {};
  if (own != kNoDigit) {
    const auto lift = A::twiddle(args.lift[prime]);
#pragma unroll
    for (int run = 0; run < 2; ++run) {
      const Parts<A> x = operand.read(tile, item, prime, run);
#pragma unroll
      for (int part = 0; part < 2; ++part) {
        Value k[kRun];
        tile.template load_run<kOnce>(k, key(own, part), run);
#pragma unroll
        for (int i = 0; i < kRun; ++i) {
          sums[part][run * kRun + i] =
              m.add(m.times(x.added[part][i], lift), m.product(x.switched[i], k[i]));
        }
      }
    }
  }

  for (u32 step = 0; step < steps; ++step) {
    Value v[kHeld];
    tile.template load_staged<kOnce>(v, raised(digit_at(step)));
    tile.forward(v, /*again=*/true);
#pragma unroll
    for (int part = 0; part < 2; ++part) {
      Value k[kHeld];
      tile.template load<kOnce>(k, key(digit_at(step), part));
#pragma unroll
      for (int i = 0; i < kHeld; ++i) sums[part][i] = m.add(sums[part][i], m.product(v[i], k[i]));
    }
    if (step % 8 == 7) {
#pragma unroll
      for (int i = 0; i < 2 * kHeld; ++i) {
        sums[i / kHeld][i % kHeld] = m.tighten(sums[i / kHeld][i % kHeld]);
      }
    }
  }

#pragma unroll
  for (int part = 0; part < 2; ++part) {
    Value v[kHeld];
    if constexpr (End == Ending::kept) {
      const auto lower = A::twiddle(args.lower[prime]);
      tile.template load_staged<kOnce>(v, args.corrections.limb(2 * item + part, prime));
      tile.forward(v, /*again=*/true);
#pragma unroll
      for (int i = 0; i < kHeld; ++i) v[i] = m.add_scaled(v[i], sums[part][i], lower);
      tile.template store<kOnce>(args.out.limb(2 * item + part, prime), v);
    } else if constexpr (End == Ending::undivided) {
      const auto sum = args.out.limb(2 * item + part, prime);
#pragma unroll
      for (int i = 0; i < kHeld; ++i) v[i] = m.unbias(sums[part][i]);
      operand.add_rest(v, tile, item, prime, part, sum);
      tile.store(sum, v);
    } else {
#pragma unroll
      for (int i = 0; i < kHeld; ++i) v[i] = m.tighten(sums[part][i]);
      tile.inverse(v, /*again=*/true);
      tile.store_staged(args.dropped.limb(2 * item + part, prime), v);
    }
  }
}

}  // namespace cipherbench::tuned
