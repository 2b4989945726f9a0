// A warp holds 256 values as a matrix M of 16 x 16, which is one vector of a pass or several side
// by side. A stage makes it the transpose of W M. The tensor cores return that in the layout in
// which they took M, so a pass's two stages need no exchange between lanes.
#include "radix16.cuh"
#include "roots.hpp"
#include "units.cuh"

namespace cipherbench::neo {
namespace {

constexpr u32 kRadix = 16, kValues = kRadix * kRadix;
constexpr u32 kThreads = kValues, kMatrices = 16;
/// In shared memory. Both are odd, so that no access has a bank conflict.
constexpr u32 kRowPitch = kRadix + 1, kMatrixPitch = kRadix * kRowPitch + 1;
/// The room for one constant matrix: four FP64 pieces of each entry.
constexpr u32 kMatrixBytes = kValues * 4 * sizeof(double);

/// Lane 4g + t holds entry (4t + s, 2g + h) of M as v[h][s]. Column 2g + h is column g + 8h in
/// shared memory.
constexpr u32 stored_column(u32 column) { return column / 2 + column % 2 * 8; }

/// One pass over a tile of up to kMatrices matrices, whose values are numbered as they lie in the
/// limb. Each place is linear in the bits of that number.
struct Pass {
  int log_length, log_vectors;  ///< Of the tile.
  int log_pitch;                ///< From a row of the limb to the next.
  bool columns;                 ///< Whether the vectors are columns of the limb, or rows.
  bool inverse;                 ///< It takes the stages in the other order, so M is transposed.

  CB_SHARED u32 in_limb(u32 value) const {
    return columns ? (value >> log_vectors << log_pitch) + (value & ((1U << log_vectors) - 1))
                   : value;
  }

  CB_SHARED u32 in_shared(u32 value) const {
    const u32 vector = columns ? value & ((1U << log_vectors) - 1) : value >> log_length;
    const u32 term = columns ? value >> log_vectors : value & ((1U << log_length) - 1);
    const int log_rest = log_length - 4;
    const u32 across = vector << log_rest | (term & ((1U << log_rest) - 1));
    const u32 row = term >> log_rest, column = across % kRadix;
    return across / kRadix * kMatrixPitch +
           (inverse ? column * kRowPitch + row : row * kRowPitch + column);
  }
};

template <class Unit>
struct Work {
  Unit unit;
  const cuda::Prime* table;
  cuda::PrimeList primes;
  View out, x;
  u32 polys;
  Pass pass;
  u32 matrices, tiles, tile_step;
  u32 limb_steps[kMatrices], shared_steps[kMatrices];  ///< For each kThreads values.
  const std::uint8_t* constants;
  const u64 *inner, *outer;  ///< `outer` is null for none.
  u32 stage;                 ///< The one that unfused steps take.
};

template <class Unit, class Tape, class Value>
__device__ __forceinline__ void run_stage(const Unit& unit, const cuda::Prime& prime,
                                          const std::uint8_t* matrix, const Tape& tape, u32 turn,
                                          Value (&v)[2][4]) {
  using Constant = typename Unit::Constant;
  constexpr int kSteps = 4 / Unit::kSlots;
  const auto* w = reinterpret_cast<const Constant*>(matrix) + threadIdx.x % 32;
  Value result[2][4];
#pragma unroll
  for (int h = 0; h < 2; ++h) {
    __syncwarp();  // Or the compiler loads the matrices once and keeps them, which spills.
    typename Unit::Sums sums{};
#pragma unroll
    for (int j = 0; j < kSteps && (Tape::kSplits || Tape::kMultiplies); ++j) {
      const auto column = tape.pieces(((2 * turn + h) * kSteps + j) * sizeof(typename Unit::Data),
                                      [&] { return unit.data(v[h] + j * Unit::kSlots); });
      if constexpr (Tape::kMultiplies) {
        const Constant rows[2] = {w[2 * j * 32], w[(2 * j + 1) * 32]};
        unit.multiply(sums, rows, column);
      }
    }
    tape.pass(2 * turn + h, sums);
#pragma unroll
    for (int k = 0; k < 4; ++k) result[k / 2][k % 2 * 2 + h] = unit.merge(prime, sums, k);
  }
#pragma unroll
  for (int k = 0; k < 8; ++k) v[k / 4][k % 4] = result[k / 4][k % 4];
}

/// A merged value times a twiddle, fit to be split again.
template <class A>
__device__ __forceinline__ auto twiddled(const A& m, typename A::Value x, u64 twiddle) {
  const auto product = m.product(m.settle(x), cuda::same_bits<typename A::Value>(twiddle));
  if constexpr (std::is_same_v<A, FloatArithmetic>)
    return product;
  else
    return m.exact(product);
}

/// Blocks on a multiprocessor. The sums of eight FP64 products need the registers of two.
template <class Unit>
constexpr int kResident = sizeof(typename Unit::Sums) < 8 * 4 * sizeof(double) ? 3 : 2;

/// Blocks are ordered by limb, polynomial and tile. Each reads its whole tile before it writes any.
template <Step S, class Unit>
__global__ void __launch_bounds__(kThreads, kResident<Unit>)
    radix16_kernel(const __grid_constant__ Work<Unit> p, const __grid_constant__ Scratch scratch) {
  using A = typename Unit::Arithmetic;
  using Value = typename Unit::Value;
  __shared__ Value shared[kMatrices * kMatrixPitch];
  const Tape<S, typename Unit::Word> tape(scratch);
  const u32 poly = tape.block() / p.tiles % p.polys, lane = threadIdx.x % 32;
  const int index = p.primes.at[tape.block() / p.tiles / p.polys];
  const cuda::Prime prime = p.table[index];
  const A m(prime);
  const u32 position = tape.block() % p.tiles * p.tile_step + p.pass.in_limb(threadIdx.x);
  Value* staged = shared + p.pass.in_shared(threadIdx.x);
  cuda::await_previous_kernel();

  if constexpr (tape.kSplits) {
    const u64* from = p.x.limb(poly, index) + position;
    u64 residues[kMatrices];
#pragma unroll
    for (u32 k = 0; k < kMatrices; ++k) residues[k] = from[p.limb_steps[k]];
#pragma unroll
    for (u32 k = 0; k < kMatrices; ++k) staged[p.shared_steps[k]] = A::from_residue(residues[k]);
    __syncthreads();
  }

  const std::uint8_t* constants = p.constants + index * 4 * kMatrixBytes;
  const u64* inner = p.inner + index * 2 * kValues + lane;
#pragma unroll 1
  for (u32 turn = 0, matrix = threadIdx.x / 32; matrix < p.matrices;
       matrix += kThreads / 32, ++turn) {
    Value* own = shared + matrix * kMatrixPitch + lane % 4 * 4 * kRowPitch + lane / 4;
    Value v[2][4] = {};
#pragma unroll
    for (int k = 0; k < 8 && tape.kSplits; ++k)
      v[k / 4][k % 4] = own[k % 4 * kRowPitch + k / 4 * 8];
    run_stage(p.unit, prime, constants + p.stage * kMatrixBytes, tape, turn, v);
    if (S == Step::all || p.stage == 0) {
#pragma unroll
      for (int k = 0; k < 8; ++k) v[k / 4][k % 4] = twiddled(m, v[k / 4][k % 4], inner[k * 32]);
    }
    if constexpr (S == Step::all) run_stage(p.unit, prime, constants + kMatrixBytes, tape, turn, v);
#pragma unroll
    for (int k = 0; k < 8 && tape.kMerges; ++k)
      own[k % 4 * kRowPitch + k / 4 * 8] = v[k / 4][k % 4];
  }

  if constexpr (!tape.kMerges) return;
  u64* to = p.out.limb(poly, index) + position;
  __syncthreads();
  if (p.outer == nullptr) {
#pragma unroll
    for (u32 k = 0; k < kMatrices; ++k)
      to[p.limb_steps[k]] = m.to_residue(staged[p.shared_steps[k]]);
    return;
  }
  u64 twiddles[kMatrices];
  const u64* outer = p.outer + index * p.out.limb_size + position;
#pragma unroll
  for (u32 k = 0; k < kMatrices; ++k) twiddles[k] = outer[p.limb_steps[k]];
#pragma unroll
  for (u32 k = 0; k < kMatrices; ++k) {
    to[p.limb_steps[k]] = m.exact(twiddled(m, staged[p.shared_steps[k]], twiddles[k]));
  }
}

/// The factors of one pass, as exponents of the ring's root. Term (r, c) of a vector gives result
/// (u, v), where r and u are the top four bits of their places.
struct Exponents {
  int log_length, log_degree;
  bool negacyclic;

  u32 rest() const { return 1U << (log_length - 4); }
  u32 scaled(u32 exponent) const { return exponent << (log_degree - log_length); }
  u32 frequency(u32 u) const { return 2 * reverse_bits(u, 4) + (negacyclic ? 1 : 0); }

  u32 top(u32 u, u32 r) const { return scaled(frequency(u) * r * rest()); }
  u32 twiddle(u32 u, u32 c) const { return scaled(frequency(u) * (c % rest())); }
  u32 bottom(u32 v, u32 c) const {
    return scaled(32 * reverse_bits(v % rest(), log_length - 4) * (c % rest()));
  }
};

/// entry(result, term) as the lanes load it.
template <class Unit, class Entry>
void write_matrix(std::uint8_t* memory, const Unit& unit, const Modulus& m, const Entry& entry) {
  auto* fragments = reinterpret_cast<typename Unit::Constant*>(memory);
  for (u32 i = 0; i < kValues / Unit::kSlots; ++i) {
    const u32 lane = i % 32, half = i / 32 % 2, step = i / 64;
    u64 slots[Unit::kSlots];
    for (u32 s = 0; s < Unit::kSlots; ++s) {
      slots[s] = entry(lane / 4 * 2 + half, lane % 4 * 4 + step * Unit::kSlots + s);
    }
    fragments[i] = unit.constant(slots, m);
  }
}

template <class A>
u64 as_twiddle(const Modulus& m, u64 value) {
  if constexpr (std::is_same_v<A, FloatArithmetic>)
    return cuda::same_bits<u64>(A::twiddle(m, value));
  else
    return value;
}

}  // namespace

Radix16Transform::Radix16Transform(const Launcher& launcher, bool fp64, int threads)
    : launcher_(launcher),
      ring_(launcher.backend.ring()),
      fp64_(fp64),
      tables_{tables(false, threads), tables(true, threads)} {}

template <class Body>
void Radix16Transform::with_unit(int prime, const Body& body) const {
  fp64_ ? with_fp64_unit(Widths::of(ring_, {prime}, {prime}, kRadix), body)
        : with_int8_unit(ring_.modulus(prime), body);
}

auto Radix16Transform::tables(bool inverse, int threads) const -> Tables {
  const std::size_t primes = ring_.prime_count(), degree = ring_.limb_size();
  const int log_degree = ring_.log_transform_size(), log_rows = tensorfhe::log_rows(ring_);
  std::vector<std::uint8_t> matrices(primes * 4 * kMatrixBytes);
  std::vector<u64> inner(primes * 2 * kValues), outer(primes * degree);
#pragma omp parallel for num_threads(threads)
  for (std::size_t prime = 0; prime < primes; ++prime) {
    with_unit(prime, [&]<class Unit>(const Unit& unit) {
      using A = typename Unit::Arithmetic;
      const Modulus& m = ring_.modulus(prime);
      const tensorfhe::Roots roots(ring_, prime, inverse, A::bias(m));
      for (u32 i = 0; i < degree; ++i)
        outer[prime * degree + i] = as_twiddle<A>(m, roots.twiddle(i));
      for (const bool columns : {false, true}) {
        const Exponents e{columns ? log_rows : log_degree - log_rows, log_degree, columns};
        const auto top = [&](u32 u, u32 r) { return roots.power(e.top(u, r)); };
        const auto bottom = [&](u32 v, u32 c) {  // Vectors side by side do not mix.
          return v / e.rest() == c / e.rest() ? roots.power(e.bottom(v, c)) : 0;
        };
        const std::size_t pass = 2 * prime + columns;
        write_matrix(&matrices[2 * pass * kMatrixBytes], unit, m, [&](u32 result, u32 term) {
          return inverse ? bottom(term, result) : top(result, term);
        });
        write_matrix(&matrices[(2 * pass + 1) * kMatrixBytes], unit, m, [&](u32 result, u32 term) {
          const u32 to = stored_column(result), from = stored_column(term);
          return inverse ? top(from, to) : bottom(to, from);
        });
        for (u32 i = 0; i < kValues; ++i) {
          const u32 row = stored_column(i % 4 * 4 + i / 32 % 4), column = i % 32 / 4 * 2 + i / 128;
          const u32 exponent = inverse ? e.twiddle(row, column) : e.twiddle(column, row);
          inner[pass * kValues + i] = as_twiddle<A>(m, roots.power(exponent));
        }
      }
    });
  }
  const auto& device = launcher_.device;
  return {{device, matrices}, {device, inner}, {device, outer}};
}

void Radix16Transform::run(const Polys& out, const Polys& x, bool inverse) const {
  const Tables& tables = tables_[inverse];
  const int log_degree = ring_.log_transform_size(), log_rows = tensorfhe::log_rows(ring_);
  const int log_tile = std::min(log_degree, std::countr_zero(kMatrices * kValues));
  std::map<int, Basis> by_width;
  for (const int prime : out.basis())
    by_width[std::bit_width(ring_.modulus(prime).q)].push_back(prime);

  const auto run_passes = [&]<class Unit>(const Unit& unit, const Basis& primes) {
    Work<Unit> p{};
    p.unit = unit;
    p.table = launcher_.table;
    p.primes = cuda::list_of(primes);
    p.out = out;
    p.x = x;
    p.polys = out.count();
    p.matrices = (1U << log_tile) / kValues;
    p.tiles = 1U << (log_degree - log_tile);
    const u32 stages = launcher_.fuse ? 1 : 2, turns = kMatrices / (kThreads / 32);
    for (int number = 0; const bool columns : {!inverse, inverse}) {
      const int log_length = columns ? log_rows : log_degree - log_rows;
      p.pass = {log_length, log_tile - log_length, log_degree - log_rows, columns, inverse};
      p.tile_step = 1U << (columns ? p.pass.log_vectors : log_tile);
      for (u32 k = 0; k < kMatrices; ++k) {  // A small tile's values are moved more than once.
        p.limb_steps[k] = p.pass.in_limb(k % p.matrices * kThreads);
        p.shared_steps[k] = p.pass.in_shared(k % p.matrices * kThreads);
      }
      p.constants = tables.matrices.data() + columns * 2 * kMatrixBytes;
      p.inner = tables.inner.data() + columns * kValues;
      for (p.stage = 0; p.stage < stages; ++p.stage, p.x = out) {
        p.outer = columns != inverse && p.stage + 1 == stages ? tables.outer.data() : nullptr;
        launcher_.run("NTT " + std::to_string(++number), CB_STEPS(radix16_kernel, Unit),
                      {dim3(p.tiles * p.polys * primes.size()), kThreads},
                      turns * 8 / Unit::kSlots * sizeof(typename Unit::Data),
                      turns * 2 * sizeof(typename Unit::Sums), p);
      }
    }
  };
  for (const auto& same : by_width) {
    with_unit(same.second[0], [&](const auto& unit) { run_passes(unit, same.second); });
  }
}

}  // namespace cipherbench::neo
