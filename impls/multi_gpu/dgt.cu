// The engine's two passes take the N / 2 points, with Gaussian integers as their values.
#include "cipherbench/host_transform.hpp"
#include "dgt.cuh"

namespace cipherbench::multi_gpu {
namespace {

using namespace cuda;
using bfv32::below;
using bfv32::Constant;
using bfv32::Four;

/// What `ColumnTile` and `RowTile` ask of an arithmetic. A twiddle serves both parts of a value.
struct GaussianArithmetic {
  using Value = Gaussian;
  using Twiddle = Constant;

  __device__ explicit GaussianArithmetic(const Prime& p) : m(p) {}

  __device__ static Value from_residue(u64 x) { return same_bits<Value>(x); }
  __device__ static Value settle(Value x) { return x; }
  __device__ static Value tighten(Value x) { return x; }

  __device__ void forward(Value& a, Value& b, Twiddle w, int /*stage*/) const {
    m.forward(a.real, b.real, w);
    m.forward(a.imaginary, b.imaginary, w);
  }

  __device__ void inverse(Value& a, Value& b, Twiddle w) const {
    m.backward(a.real, b.real, w);
    m.backward(a.imaginary, b.imaginary, w);
  }

  /// x y / 2^32. The parts of x and of the result are below 2q, and those of y below q.
  __device__ Value product(Value x, Value y) const {
    return {m.montgomery(widen(x.real, y.real) + widen(x.imaginary, m.q - y.imaginary)),
            m.montgomery(widen(x.real, y.imaginary) + widen(x.imaginary, y.real))};
  }

  bfv32::Arithmetic m;
};

using Rows = RowTile<GaussianArithmetic>;

/// Coefficients j and j + N / 2 as one value, twisted.
struct Folded {
  bfv32::View x;
  const Prime* table;
  const Gaussian* twists;

  template <class Tile>
  __device__ void load(u64 (&values)[kHeld], u32 poly, int prime) const {
    const GaussianArithmetic arithmetic(table[prime]);
    const u32 half = x.limb_size / 2, first = Tile::position(blockIdx.y, threadIdx.x);
    const u32* limb = x.limb(poly, prime) + first;
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      const u32 j = Tile::position(0, k * kTileThreads);
      values[k] = same_bits<u64>(
          arithmetic.product({limb[j], limb[j + half]}, twists[prime * half + first + j]));
    }
  }
};

/// The NTT's values at positions j and j + N / 2 as one.
struct Split {
  bfv32::View x;
  const Constant* roots;

  __device__ void store(const Gaussian (&v)[kHeld], const Rows& tile, u32 poly, int prime) const {
    const bfv32::Arithmetic& m = tile.arithmetic.m;
#pragma unroll
    for (int first = 0; first < kHeld; first += Rows::kRun) {
      Four low, high;
#pragma unroll
      for (int k = 0; k < Rows::kRun; ++k) {
        Gaussian pair = v[first + k];
        m.forward(pair.real, pair.imaginary, roots[prime]);
        low.at[k] = m.exact(pair.real);
        high.at[k] = m.exact(pair.imaginary);
      }
      put(x.limb(poly, prime), tile.position(first), low);
      put(x.limb(poly, prime), tile.position(first) + x.limb_size / 2, high);
    }
  }

  /// Twice the value.
  __device__ void load(Gaussian (&v)[kHeld], const Rows& tile, u32 poly, int prime) const {
#pragma unroll
    for (int first = 0; first < kHeld; first += Rows::kRun) {
      const Four low = fetch<4>(x.limb(poly, prime), tile.position(first));
      const Four high = fetch<4>(x.limb(poly, prime), tile.position(first) + x.limb_size / 2);
#pragma unroll
      for (int k = 0; k < Rows::kRun; ++k) {
        v[first + k] = {high.at[k], low.at[k]};
        tile.arithmetic.m.backward(v[first + k].real, v[first + k].imaginary, roots[prime]);
      }
    }
  }
};

/// The inverse's column pass, which ends by untwisting and unfolding.
template <int LogPoints>
__global__ void __launch_bounds__(kTileThreads)
    unfold_columns_kernel(const __grid_constant__ DeviceRing ring,
                          const __grid_constant__ PrimeList primes,
                          const __grid_constant__ bfv32::View out,
                          const __grid_constant__ cuda::View staged, const Gaussian* twists) {
  using Tile = ColumnTile<GaussianArithmetic, LogPoints>;
  __shared__ u64 shared[Tile::kSharedValues];
  const int prime = primes.at[blockIdx.z];
  const Tile tile(ring, prime, shared, threadIdx.x);
  const u64* from = staged.limb(blockIdx.x, prime) + (blockIdx.y * kTile + threadIdx.x);
  Gaussian v[kHeld];
#pragma unroll
  for (int k = 0; k < kHeld; ++k) v[k] = same_bits<Gaussian>(from[k * kTileThreads]);
  tile.inverse(v);
  u32* limb = out.limb(blockIdx.x, prime);
#pragma unroll
  for (int k = 0; k < kHeld; ++k) {
    const u32 j = Tile::position(blockIdx.y, threadIdx.x) + Tile::position(0, k * kTileThreads);
    const Gaussian x = tile.arithmetic.product(v[k], twists[(prime << LogPoints) + j]);
    limb[j] = below(x.real, tile.arithmetic.m.q);
    limb[j + (1 << LogPoints)] = below(x.imaginary, tile.arithmetic.m.q);
  }
}

/// The cyclic transform's tree, for a root of order 2^log_points. The inverse reads it mirrored.
void fill_twiddles(Constant* tree, const Modulus& m, u64 root, int log_points, bool inverse) {
  const std::vector<u64> powers = twiddle_tree(m, root, log_points - 1);
  for (u32 node = 1; node < 1U << log_points; ++node) {
    const u32 level = std::bit_floor(node);
    tree[node] =
        Constant::of(m, inverse ? m.negate(powers[2 * level - 1 - node]) : powers[node - level]);
  }
}

/// `factor` times the powers of the Gaussian integer that splits into root and root^3.
void fill_twists(std::span<Gaussian> twists, const Modulus& m, u64 root, u64 s, u64 factor) {
  const Shoup steps[] = {m.shoup(root), m.shoup(m.power(root, 3))}, over_s = m.shoup(m.invert(s));
  u64 low = m.multiply(factor, m.invert(2)), high = low;
  for (Gaussian& twist : twists) {
    twist = {low_word(m.add(low, high)), low_word(m.times(m.subtract(low, high), over_s))};
    low = m.times(low, steps[0]);
    high = m.times(high, steps[1]);
  }
}

Grid grid_of(const DeviceRing& ring, const Polys& x) {
  return {dim3(x.count(), ring.limb_size / kTile, x.limbs()), kTileThreads};
}

}  // namespace

DgtBackend::DgtBackend(const Ring& ring, const Recipe& recipe, const Settings& settings)
    : Bfv32Backend(ring, recipe, settings, /*overlap_launches=*/false),
      forward_(tables(/*inverse=*/false, settings.threads)),
      inverse_(tables(/*inverse=*/true, settings.threads)) {}

DgtBackend::Tables DgtBackend::tables(bool inverse, int threads) const {
  const std::size_t points = ring().limb_size() / 2, primes = ring().prime_count();
  std::vector<Constant> twiddles(primes * points), roots(primes);
  std::vector<Gaussian> twists(primes * points);
#pragma omp parallel for num_threads(threads)
  for (int prime = 0; prime < ring().prime_count(); ++prime) {
    const Modulus& m = ring().modulus(prime);
    const u64 s = m.power(ring().root(prime), points);
    const u64 root = inverse ? m.invert(ring().root(prime)) : ring().root(prime);
    roots[prime] = Constant::of(m, inverse ? m.invert(s) : s);
    fill_twiddles(&twiddles[prime * points], m, m.power(root, 4), std::countr_zero(points),
                  inverse);
    fill_twists({&twists[prime * points], points}, m, root, s,
                (u64{1} << 32) / (inverse ? 2 * points : 1));
  }
  return {{device(), twiddles}, {device(), twists}, {device(), roots}};
}

DeviceRing DgtBackend::half_ring(const Tables& tables) const {
  DeviceRing half = DeviceRing::of(ring().log_transform_size() - 1, ring().limb_size() / 2);
  half.primes = transforms().tables().primes;
  half.integer_twiddles = tables.twiddles.data();
  return half;
}

Polys DgtBackend::staged_like(const Polys& x) const {
  return {std::make_shared<DeviceStorage>(device(), x.count() * x.basis().size(),
                                          ring().limb_size() / 2),
          x.basis(), x.count()};
}

void DgtBackend::forward(const Polys& out, const Polys& x) {
  const DeviceRing half = half_ring(forward_);
  const Polys staged = staged_like(out);
  const PrimeList primes = list_of(out.basis());
  with_log_degree(half.log_degree, [&]<int LogPoints>() {
    device()->launch(forward_columns_kernel<GaussianArithmetic, LogPoints, Folded>,
                     grid_of(half, out), half, primes, cuda::View(staged),
                     Folded{x, half.primes, forward_.twists.data()});
  });
  device()->launch(forward_rows_kernel<GaussianArithmetic, false, Split, int>, grid_of(half, out),
                   half, primes, Split{out, forward_.roots.data()}, cuda::View(staged), nullptr, 0);
}

void DgtBackend::inverse(const Polys& out, const Polys& x) {
  const DeviceRing half = half_ring(inverse_);
  const Polys staged = staged_like(out);
  const PrimeList primes = list_of(out.basis());
  device()->launch(inverse_rows_kernel<GaussianArithmetic, Split>, grid_of(half, out), half, primes,
                   cuda::View(staged), Split{x, inverse_.roots.data()});
  with_log_degree(half.log_degree, [&]<int LogPoints>() {
    device()->launch(unfold_columns_kernel<LogPoints>, grid_of(half, out), half, primes,
                     bfv32::View(out), cuda::View(staged), inverse_.twists.data());
  });
}

}  // namespace cipherbench::multi_gpu
