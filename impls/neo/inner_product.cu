// A block takes 8 positions of one limb, and 16 items. It reorders its operands in shared memory so
// that positions are the outer dimension, and each warp multiplies one position's matrices.
#include "inner_product.cuh"
#include "units.cuh"

namespace cipherbench::neo {
namespace {

constexpr u32 kPositions = 8, kThreads = 32 * kPositions;
constexpr u32 kItems = KeyMatrix::kItems, kColumns = 8, kTerms = 4;
/// Of the rows in shared memory, which are padded so that no access has a bank conflict.
constexpr u32 kDigitPitch = kItems + 4, kKeyPitch = kColumns + 4, kResultPitch = kItems + 2;

CB_SHARED u32 padded(u32 count, u32 unit) { return (count + unit - 1) / unit * unit; }

/// The words of one position: its digits by term, a tile of its key by term, and their product.
CB_SHARED u32 position_pitch(u32 terms) {
  return padded(terms, kTerms) * (kDigitPitch + kKeyPitch) + kColumns * kResultPitch + 2;
}

template <class Unit>
struct Work : KeyMatrix {
  Unit unit;
  const cuda::Prime* table;
};

/// Blocks on a multiprocessor: it waits on its loads, so as many as leave its sums their registers.
template <class Unit>
constexpr int kResident = std::is_same_v<typename Unit::Arithmetic, FloatArithmetic> ? 4 : 2;

/// Blocks are ordered by limb, positions and items, so that neighbours find the key in L2.
template <Step S, class Unit>
__global__ void __launch_bounds__(kThreads, kResident<Unit>)
    inner_product_kernel(const __grid_constant__ Work<Unit> p,
                         const __grid_constant__ Scratch scratch) {
  using A = typename Unit::Arithmetic;
  using Data = typename Unit::Data;
  const Tape<S, typename Unit::Word> tape(scratch);
  const u32 first_item = tape.block() % p.item_tiles() * kItems;
  const u32 start = tape.block() / p.item_tiles() * kPositions;
  const u32 position = start % p.out.limb_size + threadIdx.x % kPositions;
  const int index = p.primes.at[start / p.out.limb_size];
  const cuda::Prime prime = p.table[index];
  const A m(prime);
  const u32 terms = padded(p.terms, kTerms), steps = terms / kTerms;
  const u32 keys = terms * kDigitPitch, results = keys + terms * kKeyPitch;
  // A thread moves values of one position, and multiplies those of its warp's.
  auto* shared = reinterpret_cast<u64*>(cuda::dynamic_shared());
  u64* moved = shared + threadIdx.x % kPositions * position_pitch(p.terms);
  u64* own = shared + threadIdx.x / 32 * position_pitch(p.terms);
  const u32 mover = threadIdx.x / kPositions, g = threadIdx.x % 32 / 4, t = threadIdx.x % 4;
  cuda::await_previous_kernel();

#pragma unroll 2
  for (u32 i = mover; i < terms * kItems && tape.kSplits; i += 32) {
    const u32 term = i / kItems, item = first_item + i % kItems;
    const bool valid = term < p.terms && item < p.batch;
    moved[term * kDigitPitch + i % kItems] = valid ? p.digit(term, item, index)[position] : 0;
  }

  for (u32 turn = 0; turn < 2 * padded(p.columns, kColumns) / kColumns; ++turn) {
    const u32 part = turn % 2, first_column = turn / 2 * kColumns;
#pragma unroll 3
    for (u32 i = mover; i < terms * kColumns && tape.kSplits; i += 32) {
      const u32 term = i / kColumns, column = first_column + i % kColumns;
      const bool valid = term < p.terms && column < p.columns;
      moved[keys + term * kKeyPitch + i % kColumns] =
          valid ? p.factor(term, column, part, index)[position] : 0;
    }
    if constexpr (S != Step::multiply) __syncthreads();

    typename Unit::Sums sums{};
    for (u32 step = 0; step < steps && S != Step::merge; ++step) {
      const u32 term = step * kTerms + t;
      const u32 key_offset =
          2 * steps * sizeof(Data) + (turn * steps + step) * sizeof(typename Unit::Constant);
      const auto column = tape.pieces(key_offset, [&] {
        return p.unit.constant(own + keys + term * kKeyPitch + g, prime.modulus);
      });
      if (S == Step::split && turn > 0) continue;
      const auto rows = tape.pieces(2 * step * sizeof(Data), [&] {
        const u64* x = own + term * kDigitPitch + g;
        const typename A::Value v[] = {A::from_residue(x[0]), A::from_residue(x[8])};
        return cuda::Pair<Data>{{p.unit.data(v), p.unit.data(v + 1)}};
      });
      if constexpr (tape.kMultiplies) p.unit.multiply(sums, rows.at, column);
    }
    tape.pass(turn, sums);
#pragma unroll
    for (int k = 0; k < 4 && tape.kMerges; ++k) {
      own[results + (2 * t + k % 2) * kResultPitch + g + k / 2 * 8] =
          m.to_residue(m.unbias(p.unit.merge(prime, sums, k)));
    }
    if constexpr (S != Step::multiply) __syncthreads();

#pragma unroll
    for (u32 i = mover; i < kColumns * kItems && tape.kMerges; i += 32) {
      const u32 column = first_column + i / kItems, item = first_item + i % kItems;
      if (column < p.columns && item < p.batch) {
        p.result(column, item, part, index)[position] =
            moved[results + i / kItems * kResultPitch + i % kItems];
      }
    }
  }
}

}  // namespace

double valid_fraction(const KeyMatrix& p) {
  return 1.0 * p.batch * p.terms * p.columns /
         (padded(p.batch, kItems) * padded(p.terms, kTerms) * padded(p.columns, kColumns));
}

std::size_t shared_bytes(const KeyMatrix& operands) {
  return kPositions * position_pitch(operands.terms) * sizeof(u64);
}

void key_matrix_on_tensor_cores(const Launcher& launcher, const KeyMatrix& p,
                                const Basis& auxiliary) {
  const Ring& ring = launcher.backend.ring();
  const u32 steps = padded(p.terms, kTerms) / kTerms;
  const u32 turns = 2 * padded(p.columns, kColumns) / kColumns;
  const dim3 blocks(p.item_tiles() * (ring.limb_size() / kPositions) * auxiliary.size());
  with_fp64_unit(
      Widths::of(ring, auxiliary, auxiliary, p.terms), [&]<class Unit>(const Unit& unit) {
        launcher.run(
            "IP", CB_STEPS(inner_product_kernel, Unit), {blocks, kThreads, shared_bytes(p)},
            steps * (2 * sizeof(typename Unit::Data) + turns * sizeof(typename Unit::Constant)),
            turns * sizeof(typename Unit::Sums), Work<Unit>{p, unit, launcher.table});
      });
}

}  // namespace cipherbench::neo
