#include <array>

#include "cipherbench/cuda/tensor_cores.cuh"
#include "matrix_transform.cuh"
#include "roots.hpp"
#include "segments.cuh"

namespace cipherbench::tensorfhe {
namespace {

using u8 = std::uint8_t;

constexpr u32 kThreads = 128;
/// The rows or columns of a limb that one block transforms.
constexpr u32 kVectors = 16;
/// Tiles of eight vectors that a warp takes. From seven segments on, two leave room for few warps.
template <int S>
constexpr int kWarpTiles = S < 7 ? 2 : 1;
/// An instruction's share of a constant matrix: 16 outputs by 32 terms.
constexpr u32 kOutputs = 16, kTerms = 32;

/// Of a vector's bytes in shared memory, so that a warp's reads miss each other's banks.
CB_SHARED u32 pitch(u32 length) { return length + 32; }

/// Constants are stored as a warp loads them. A lane has eight adjacent terms of two outputs.
std::size_t byte_position(u32 output, u32 term, int segment, u32 length, int segments) {
  const u32 tile = output / kOutputs * (length / kTerms) + term / kTerms;
  const u32 lane = output % 8 * 4 + term % kTerms / 8;
  const u32 word = term % 8 / 4 * 2 + output % kOutputs / 8;
  return ((std::size_t{tile} * segments + segment) * 32 + lane) * 16 + word * 4 + term % 4;
}

template <class Word>
struct Product {
  const cuda::Prime* table;
  cuda::PrimeList primes;
  u32 polys;
  cuda::BatchedView<Word> out, x;
  const u8* matrices;
  const Word* twiddles;  ///< Null for none.
  u32 prime_bytes;       ///< From one prime's matrix to the next.
  u32 length;            ///< Of a vector.
  u32 vector_step, term_step;
};

/// Four adjacent terms of a vector, with a word for each segment.
template <int S>
struct Segments {
  u32 at[S];
};

/// The sums of equal weight for one instruction's outputs, on each of a warp's tiles.
template <int S>
struct Sums {
  u32 at[kWarpTiles<S>][2 * S - 1][4];
};

/// The outputs of a vector that one warp works out.
template <int S>
CB_SHARED u32 warp_share(u32 length) {
  const u32 even = length * kVectors / (8 * kWarpTiles<S>) / (kThreads / 32);
  return even > kOutputs ? even : kOutputs;
}

struct alignas(16) Constants {
  u32 at[4];
};

struct alignas(8) Operands {
  u32 at[2];
};

/// Blocks are ordered by limb, polynomial and vectors. Each reads all of its vectors before it
/// writes any.
template <Step Own, class Word, int S>
__global__ void __launch_bounds__(kThreads, S == 4 || S == 7 ? 4 : 3)
    matrix_product_kernel(const __grid_constant__ Product<Word> p,
                          const __grid_constant__ Scratch scratch) {
  constexpr int kTiles = kWarpTiles<S>;
  const Tape<Own, u32> tape(scratch);
  const u32 limb_blocks = p.out.limb_size / p.length / kVectors;
  const u32 poly = tape.block() / limb_blocks % p.polys;
  const int index = p.primes.at[tape.block() / limb_blocks / p.polys];
  const cuda::Prime prime = p.table[index];
  const cuda::IntegerArithmetic arithmetic(prime);
  const u32 lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  const u32 first = tape.block() % limb_blocks * kVectors * p.vector_step;
  const auto bytes = [&](int segment, u32 vector, u32 term) {
    return cuda::dynamic_shared() + (segment * kVectors + vector) * pitch(p.length) + term;
  };
  cuda::await_previous_kernel();

  const u32 own = threadIdx.x / 4 % kVectors;
  const Word* from = p.x.limb(poly, index) + first + own * p.vector_step;
#pragma unroll 4
  for (u32 term = warp / 2 * 16 + lane % 4 * 4; term < p.length && Own != Step::merge; term += 32) {
    const auto segments = tape.pieces(term / 32 * sizeof(Segments<S>), [&] {
      u64 v[4];
#pragma unroll
      for (int k = 0; k < 4; ++k) v[k] = from[(term + k) * p.term_step];
      Segments<S> split;
#pragma unroll
      for (int s = 0; s < S; ++s) split.at[s] = segment(v, s);
      return split;
    });
#pragma unroll
    for (int s = 0; s < S && tape.kMultiplies; ++s) {
      *reinterpret_cast<u32*>(bytes(s, own, term)) = segments.at[s];
    }
  }
  if constexpr (Own == Step::split) return;
  if constexpr (tape.kMultiplies) __syncthreads();

  // A warp has a share of the outputs, whose constants it streams one step ahead.
  constexpr u32 kGroups = kVectors / (8 * kTiles);
  const u32 share = warp_share<S>(p.length);
  const u32 vectors = warp % kGroups * 8 * kTiles, start = warp / kGroups * share;
  if (start >= p.length) return;
  const auto* constants = reinterpret_cast<const Constants*>(
                              p.matrices + u64{p.prime_bytes} * index + start * p.length * S) +
                          lane;
  Constants next[S];
#pragma unroll
  for (int s = 0; s < S && tape.kMultiplies; ++s) next[s] = constants[s * 32];
  for (u32 outputs = start; outputs < start + share; outputs += kOutputs) {
    Sums<S> sums{};
    for (u32 term = lane % 4 * 8; term < p.length && tape.kMultiplies; term += kTerms) {
      Operands b[kTiles][S];
#pragma unroll
      for (int t = 0; t < kTiles * S; ++t) {
        b[t / S][t % S] =
            *reinterpret_cast<Operands*>(bytes(t % S, vectors + t / S * 8 + lane / 4, term));
      }
      constants += S * 32;
#pragma unroll
      for (int s = 0; s < S; ++s) {
#pragma unroll
        for (int t = 0; t < kTiles * S; ++t) {
          cuda::multiply_bytes(sums.at[t / S][t % S + s], next[s].at, b[t / S][t % S].at);
        }
        next[s] = constants[s * 32];
      }
    }
    tape.pass((outputs - start) / kOutputs, sums);
    if (!tape.kMerges) continue;
    const auto position = [&](int t) {
      const u32 output = outputs + t % 4 / 2 * 8 + lane / 4;
      const u32 vector = vectors + t / 4 * 8 + lane % 4 * 2 + t % 2;
      return first + vector * p.vector_step + output * p.term_step;
    };
    Word twiddles[kTiles * 4];
#pragma unroll
    for (int t = 0; t < kTiles * 4; ++t) {
      if (p.twiddles != nullptr) twiddles[t] = p.twiddles[index * p.out.limb_size + position(t)];
    }
#pragma unroll
    for (int t = 0; t < kTiles * 4; ++t) {
      u64 value = merged<S>(prime, [&](int i) { return sums.at[t / 4][i][t % 4]; });
      if (p.twiddles != nullptr) value = arithmetic.product(value, twiddles[t]);
      p.out.limb(poly, index)[position(t)] = arithmetic.exact(value);
    }
  }
}

template <class Word, int S>
void launch_product(const Launcher& launcher, const Product<Word>& p, u32 limbs) {
  const u32 blocks = p.out.limb_size / p.length / kVectors * p.polys * limbs;
  launcher.run("NTT", CB_STEPS(matrix_product_kernel, Word, S),
               {blocks, kThreads, S * kVectors * pitch(p.length)},
               p.length / 32 * sizeof(Segments<S>),
               warp_share<S>(p.length) / kOutputs * sizeof(Sums<S>), p);
}

template <class Word>
auto launch_for(int segments) {
  if constexpr (sizeof(Word) == 4) {
    return launch_product<Word, 4>;
  } else {
    const std::array each{launch_product<Word, 5>, launch_product<Word, 6>, launch_product<Word, 7>,
                          launch_product<Word, 8>};
    return each.at(segments - 5);
  }
}

}  // namespace

template <class Word>
MatrixTransform<Word>::MatrixTransform(const Launcher& launcher, int threads)
    : launcher_(launcher),
      ring_(launcher.backend.ring()),
      segments_(segments_of<Word>(widest_modulus(ring_))),
      log_rows_(log_rows(ring_)),
      log_columns_(ring_.log_transform_size() - log_rows_),
      forward_(factors(false, threads)),
      inverse_(factors(true, threads)) {}

template <class Word>
auto MatrixTransform<Word>::factors(bool inverse, int threads) const -> Factors {
  const u32 rows = 1U << log_rows_, columns = 1U << log_columns_, degree = rows * columns;
  const std::size_t primes = ring_.prime_count();
  const u32 step = kOutputs * kTerms;  // The last warp reads one past the end.
  std::vector<u8> w1((primes * rows * rows + step) * segments_);
  std::vector<u8> w3((primes * columns * columns + step) * segments_);
  std::vector<Word> w2(primes * degree);
#pragma omp parallel for num_threads(threads)
  for (std::size_t prime = 0; prime < primes; ++prime) {
    const Roots roots(ring_, prime, inverse, ring_.modulus(prime).radix.value);
    const int segments = segments_of<Word>(ring_.modulus(prime));
    // exponent(position in evaluation form, coefficient)
    const auto fill = [&](std::vector<u8>& table, u32 length, const auto& exponent) {
      u8* own = &table[prime * length * length * segments_];
      for (u32 output = 0; output < length; ++output) {
        for (u32 term = 0; term < length; ++term) {
          const u64 value = roots.power(inverse ? exponent(term, output) : exponent(output, term));
          for (int s = 0; s < segments; ++s) {
            own[byte_position(output, term, s, length, segments)] = value >> 8 * s;
          }
        }
      }
    };
    fill(w1, rows, [&](u32 u, u32 r) { return roots.odd(u) * r * columns; });
    fill(w3, columns, [&](u32 v, u32 c) { return 2 * rows * reverse_bits(v, log_columns_) * c; });
    for (u32 i = 0; i < degree; ++i) w2[prime * degree + i] = roots.twiddle(i);
  }
  return {{launcher_.device, w1}, {launcher_.device, w3}, {launcher_.device, w2}};
}

template <class Word>
void MatrixTransform<Word>::multiply(const Polys& out, const Polys& x, Along along,
                                     const Factors& factors, bool with_twiddles) const {
  const u32 rows = 1U << log_rows_, columns = 1U << log_columns_;
  const bool down = along == Along::columns;
  Product<Word> product{launcher_.table, {}, static_cast<u32>(out.count()), out, x};
  product.matrices = (down ? factors.columns : factors.rows).data();
  product.twiddles = with_twiddles ? factors.twiddles.data() : nullptr;
  product.length = down ? rows : columns;
  product.prime_bytes = product.length * product.length * segments_;
  product.vector_step = down ? 1 : columns;
  product.term_step = down ? columns : 1;
  std::map<int, Basis> by_segments;
  for (const int prime : out.basis()) {
    by_segments[segments_of<Word>(ring_.modulus(prime))].push_back(prime);
  }
  for (const auto& [segments, primes] : by_segments) {
    product.primes = cuda::list_of(primes);
    launch_for<Word>(segments)(launcher_, product, primes.size());
  }
}

template <class Word>
void MatrixTransform<Word>::forward(const Polys& out, const Polys& x) const {
  multiply(out, x, Along::columns, forward_, true);
  multiply(out, out, Along::rows, forward_, false);
}

template <class Word>
void MatrixTransform<Word>::inverse(const Polys& out, const Polys& x) const {
  multiply(out, x, Along::rows, inverse_, true);
  multiply(out, out, Along::columns, inverse_, false);
}

template class MatrixTransform<u32>;
template class MatrixTransform<u64>;

}  // namespace cipherbench::tensorfhe
