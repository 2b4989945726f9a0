#include <numeric>

#include "cyclic.cuh"

namespace cipherbench::tuned {

using namespace cuda;

/// A Source that works out a base conversion at the positions that are asked for.
struct ConvertedLimbs {
  template <class A, int Live>
  __device__ __forceinline__ void load(typename A::Value (&v)[kHeld], const A& m, u32 poly,
                                       int prime, const Positions<Live>& positions) const {
    conversions.convert<2>(v, m, poly / batch, prime, positions, [&](auto& y, int source) {
      prepared.load(y, m, poly % batch, source, positions);
    });
  }

  StoredLimbs prepared;
  u32 batch;
  Conversions conversions;
};

namespace {

struct KeyProduct {
  View out, key;
  StoredLimbs x;
  u32 parts;           ///< Of a ciphertext of x. The last is the one that was raised.
  const Factor* lift;  ///< P, by prime. It is zero on the special primes.
  u32 digit_count = 0;
  PrimeList key_indices{};
};

/// Calls visit(part, k) for both parts at each position.
template <int Live, class Visit>
__device__ __forceinline__ void each_sum(const Positions<Live>& positions, const Visit& visit) {
#pragma unroll
  for (int k = 0; k < kHeld; ++k) {
    if (!positions.has(k)) continue;
    visit(0, k);
    visit(1, k);
  }
}

/// Ends the transform of every digit, sums them against the key, and adds P times x's other parts.
/// The second chirp multiplies the sums, and not each digit.
template <class A, int LogDegree, int Live>
__global__ void __launch_bounds__(kTileThreads)
    key_columns_kernel(const __grid_constant__ Convolution<A> c,
                       const __grid_constant__ KeyProduct p) {
  using Tile = ColumnTile<A, LogDegree>;
  __shared__ u64 shared[Tile::kSharedValues];
  const int prime = c.primes.at[blockIdx.z];
  const Tile tile(c.ring, prime, shared, threadIdx.x);
  const A& m = tile.arithmetic;
  const auto positions =
      c.template positions<LogDegree, Live>(c.blocks.outputs, c.blocks.output_size);
  const u32 item = blockIdx.x;
  await_previous_kernel();
  using Values = typename A::Value[kHeld];
  Values sums[2] = {};
  const auto add_products = [&](u32 digit, const auto& load) {
    u64 keys[2][kHeld];
#pragma unroll
    for (int part = 0; part < 2; ++part)
      positions.load(keys[part], p.key.limb(2 * p.key_indices.at[digit] + part, prime));
    Values v;
    load(v);
    each_sum(positions, [&](int part, int k) {
      sums[part][k] = m.add(sums[part][k], m.product(v[k], A::from_residue(keys[part][k])));
      if (digit % 4 == 3) sums[part][k] = m.tighten(sums[part][k]);
    });
  };
#pragma unroll 1
  for (u32 digit = 0; digit < p.digit_count; ++digit) {
    const u32 poly = digit * c.own.batch + item;
    if (c.own.has(poly, prime)) continue;
    if (digit > 0) __syncthreads();
    add_products(digit, [&](Values& v) { c.columns_back(v, tile, poly, prime); });
  }
  typename A::Twiddle after[kHeld];
  positions.load(after, c.after(prime));
  each_sum(positions, [&](int part, int k) { sums[part][k] = m.times(sums[part][k], after[k]); });
  const u32 own = c.own.digit.at[prime];  // A special prime belongs to no digit.
  if (own != 0) {
    const u32 raised = (item + 1) * p.parts - 1;
    add_products(own - 1, [&](Values& v) { p.x.load(v, m, raised, prime, positions); });
  }
  Values others[2] = {};
#pragma unroll
  for (u32 part = 0; part < 2; ++part) {
    if (own != 0 && part + 1 < p.parts)
      p.x.load(others[part], m, item * p.parts + part, prime, positions);
  }
  const auto lift = A::twiddle(p.lift[prime]);
  each_sum(positions, [&](int part, int k) {
    p.out.limb(2 * item + part, prime)[positions.at[k]] =
        m.to_residue(m.add_scaled(m.unbias(sums[part][k]), others[part][k], lift));
  });
}

}  // namespace

bool Cyclic::can_fuse() const {
  Basis all(ring().prime_count());
  std::iota(all.begin(), all.end(), 0);
  return has_one_arithmetic(transforms(), all);
}

ConvertedLimbs Cyclic::converted(const Polys& prepared, const void* owner,
                                 const std::vector<const Conversion*>& conversions) {
  const ConversionTable& table =
      tables_.get(owner, [&] { return ConversionTable(device(), ring(), conversions); });
  return {{prepared}, static_cast<u32>(prepared.count()), table.conversions()};
}

Bluestein::Begun Cyclic::begin_digits(const Polys& x, const KeySwitchPlan& plan) {
  const Stage stage(*this, "mod_up");
  const Polys prepared = allocate(plan.digit_order, x.count());
  inverse_prepared(prepared, x, plan.prepare);
  const ConvertedLimbs digits = converted(prepared, &plan.digits, raises_of(plan));
  return bluestein()->begin_digits(digits, x.count(), plan);
}

void Cyclic::mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) {
  if (!can_fuse()) return CudaBackend::mod_up(out, x, plan);
  const Bluestein::Begun digits = begin_digits(x, plan);
  const Stage stage(*this, "mod_up");
  bluestein()->end(out, digits, {Bluestein::Ending::Kind::add, nullptr, x});
}

void Cyclic::divide(const Polys& out, const Polys& x, const Division& division) {
  if (!can_fuse()) return CudaBackend::divide(out, x, division);
  const Stage stage(*this, "mod_down");
  const Conversion& correction = division.correction;
  const Polys dropped = allocate(correction.from, x.count());
  inverse_prepared(dropped, x, correction.prepare);
  const ConvertedLimbs corrections = converted(dropped, &correction, {&correction});
  bluestein()->end(out, bluestein()->begin(out.basis(), out.count(), corrections, /*forward=*/true),
                   {Bluestein::Ending::Kind::add, kept_factors(division), x});
}

void Cyclic::switch_key(const Polys& out, const Polys& x, const Polys& key,
                        const KeySwitchPlan& plan) {
  if (!can_fuse()) return CudaBackend::switch_key(out, x, key, plan);
  const int batch = out.count() / 2, parts = x.count() / batch;
  const Polys sums = allocate(plan.extended, out.count());
  const auto lift = [&] { return transforms().factors(plan.basis, plan.lift); };
  KeyProduct product{sums, key, {x}, static_cast<u32>(parts), lifts_.get(&plan, lift).data()};
  for (const auto& digit : plan.digits)
    product.key_indices.at[product.digit_count++] = digit.key_index;
  {
    const Bluestein::Begun digits = begin_digits(x.part(parts - 1, parts), plan);
    const Stage stage(*this, "inner_product");
    bluestein()->each_last_launch(
        digits, batch,
        [&]<class A, int LogDegree, int Live>(const Grid& grid, const Convolution<A>& c) {
          device()->launch(key_columns_kernel<A, LogDegree, Live>, grid, c, product);
        });
  }
  divide(out, sums, plan.lower);
}

}  // namespace cipherbench::tuned
