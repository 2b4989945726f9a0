// The engine's transform passes and base conversion, with fragments at their ends.
#include "cipherbench/cuda/conversion.cuh"
#include "compression.cuh"

namespace cipherbench::compression {
namespace {

using A = cuda::IntegerArithmetic;
using cuda::Factor;
using cuda::list_of;
using cuda::View;
using Rows = cuda::RowTile<A>;

template <bool MaySeed>
struct RowSource {
  Items<Operand> x;
  const cuda::Prime* table;

  __device__ void load(u64 (&v)[kHeld], const Rows& tile, u32 poly, int prime) const {
    Fragment found;
    x.at[poly].load<MaySeed>(found,
                             {poly, prime, tile.position(0) >> kLogRow, table[prime].modulus});
#pragma unroll
    for (int k = 0; k < kHeld; ++k) v[k] = found.at[k];
  }
};

struct RowSink {
  Items<Stored> out;

  __device__ void store(const u64 (&v)[kHeld], const Rows& tile, u32 poly, int prime) const {
    Fragment result;
#pragma unroll
    for (int k = 0; k < kHeld; ++k) result.at[k] = tile.arithmetic.to_residue(v[k]);
    store_limb_fragment(out.at[poly].limb(prime), tile.position(0) >> kLogRow, result);
  }
};

__device__ __forceinline__ u32 tiled_row() { return blockIdx.y * kWarps + threadIdx.x / 32; }

struct TiledSource {
  Items<Operand> x;

  template <class Tile>
  __device__ void load(u64 (&residues)[kHeld], u32 poly, int prime) const {
    Fragment found;
    load_limb_fragment(found, x.at[poly].stored.limb(prime), tiled_row());
#pragma unroll
    for (int k = 0; k < kHeld; ++k) residues[k] = found.at[k];
  }
};

struct TiledSink {
  Items<Stored> out;

  template <class Tile>
  __device__ void store(const u64 (&residues)[kHeld], u32 poly, int prime) const {
    Fragment result;
#pragma unroll
    for (int k = 0; k < kHeld; ++k) result.at[k] = residues[k];
    store_limb_fragment(out.at[poly].limb(prime), tiled_row(), result);
  }
};

struct NaturalSource {
  Items<Operand> x;

  template <class Tile>
  __device__ void load(u64 (&residues)[kHeld], u32 poly, int prime) const {
    const PackedLimb limb = x.at[poly].stored.limb(prime);
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      residues[k] =
          load_value(limb, Tile::position(blockIdx.y, threadIdx.x + k * cuda::kTileThreads));
    }
  }
};

constexpr int kRow = 1 << kLogRow;
constexpr int kRowWarps = kRow / 32;

/// A block takes one row of eight results, and a thread one position. Warps bring the sources'
/// fragments into shared memory, and take the results from there, a limb each.
__global__ void __launch_bounds__(kRow, 3)
    convert_kernel(const cuda::Prime* table, const __grid_constant__ cuda::ConversionShape shape,
                   const __grid_constant__ Items<Stored> out,
                   const __grid_constant__ Items<Operand> x,
                   const cuda::SplitWord* __restrict__ matrix) {
  auto* results = reinterpret_cast<u64*>(cuda::dynamic_shared());
  u64* sources = results + kRowWarps * kRow;
  const int warp = threadIdx.x / 32;
  Fragment v;
  cuda::await_previous_kernel();
  for (int i = warp; i < shape.sources; i += kRowWarps) {
    load_limb_fragment(v, x.at[blockIdx.y].stored.limb(shape.from.at[i]), blockIdx.x);
#pragma unroll
    for (int k = 0; k < kHeld; ++k) sources[i * kRow + k * 32 + lane()] = v.at[k];
  }
  __syncthreads();
  const int start = blockIdx.z * kRowWarps, end = min(start + kRowWarps, shape.targets);
  for (int first = start; first < end; first += cuda::kTargets) {
    cuda::convert_group(
        table, shape, matrix, first, [&](int i) { return sources[i * kRow + threadIdx.x]; },
        [&](int j, u64 value) { results[(j - start) * kRow + threadIdx.x] = value; });
  }
  __syncthreads();
  if (start + warp >= end) return;
#pragma unroll
  for (int k = 0; k < kHeld; ++k) v.at[k] = results[warp * kRow + k * 32 + lane()];
  store_limb_fragment(out.at[blockIdx.y].limb(shape.to.at[start + warp]), blockIdx.x, v);
}

}  // namespace

Polys CompressionBackend::inverse_rows(const Polys& x) {
  const auto& tables = transforms().tables();
  Polys staged = words_like(x);
  in_launches(staged, x, [&](const Polys& to, const Polys& from, int /*first*/) {
    const Reading reading = read(from);
    const auto with = [&]<class Source>() {
      device()->launch(cuda::inverse_rows_kernel<A, Source>,
                       transforms().grid(to.count(), to.basis()), tables, list_of(to.basis()),
                       View(to), Source{reading.operands, tables.primes});
    };
    reading.seeded ? with.template operator()<RowSource<true>>()
                   : with.template operator()<RowSource<false>>();
  });
  return staged;
}

Polys CompressionBackend::inverse_tiled(const Polys& x, const Affine& prepare) {
  const Factor* factors = prepare_factors(x.basis(), prepare);
  Polys out = allocate(x.basis(), x.count());
  in_launches(out, inverse_rows(x), [&](const Polys& to, const Polys& staged, int /*first*/) {
    cuda::with_log_degree(transforms().tables().log_degree, [&]<int LogDegree>() {
      device()->launch(cuda::inverse_columns_kernel<A, LogDegree, TiledSink>,
                       transforms().grid(to.count(), to.basis()), transforms().tables(),
                       list_of(to.basis()), TiledSink{targets(to)}, View(staged), factors);
    });
  });
  return out;
}

template <class Source>
Polys CompressionBackend::forward_columns(const Polys& x) {
  Polys staged = words_like(x);
  in_launches(staged, x, [&](const Polys& to, const Polys& from, int /*first*/) {
    const Reading reading = read(from, /*may_seed=*/false);
    cuda::with_log_degree(transforms().tables().log_degree, [&]<int LogDegree>() {
      device()->launch(cuda::forward_columns_kernel<A, LogDegree, Source>,
                       transforms().grid(to.count(), to.basis()), transforms().tables(),
                       list_of(to.basis()), View(to), Source{reading.operands});
    });
  });
  return staged;
}

void CompressionBackend::forward_rows(const Polys& out, const Polys& staged, const Factor* factors,
                                      const Polys* addend) {
  const auto& tables = transforms().tables();
  if (out.limbs() == 0) return;
  in_launches(out, staged, [&](const Polys& to, const Polys& from, int first) {
    const Reading reading = addend != nullptr ? read(addend->range(first, to.count())) : Reading{};
    const auto with = [&]<bool Add, class Source>() {
      device()->launch(cuda::forward_rows_kernel<A, Add, RowSink, Source>,
                       transforms().grid(to.count(), to.basis()), tables, list_of(to.basis()),
                       RowSink{targets(to)}, View(from), factors,
                       Source{reading.operands, tables.primes});
    };
    if (reading.seeded) {
      with.operator()<true, RowSource<true>>();
    } else if (addend != nullptr) {
      with.operator()<true, RowSource<false>>();
    } else {
      with.operator()<false, RowSource<false>>();
    }
  });
}

void CompressionBackend::forward(const Polys& out, const Polys& x) {
  forward_rows(out, forward_columns<NaturalSource>(x));
}

void CompressionBackend::inverse(const Polys& out, const Polys& x) {
  const Polys words = words_like(out);
  transforms().passes().inverse_columns(words, inverse_rows(x), nullptr,
                                        cuda::Transforms::Order::natural);
  pack(out, words);
}

void CompressionBackend::convert(const Polys& out, const Polys& prepared,
                                 const Conversion& conversion) {
  const std::size_t bytes = (kRowWarps + conversion.from.size()) * kRow * sizeof(u64);
  if (std::cmp_greater(bytes, device()->attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin))) {
    const Polys sources = words_like(prepared), results = words_like(out);
    unpack(sources, prepared);
    CudaBackend::convert(results, sources, conversion);
    return pack(out, results);
  }
  device()->allow_shared(convert_kernel, bytes);
  in_launches(out, prepared, [&](const Polys& to, const Polys& from, int /*first*/) {
    const Reading reading = read(from, /*may_seed=*/false);
    const dim3 blocks(ring().limb_size() / kRow, to.count(), (to.limbs() - 1) / kRowWarps + 1);
    device()->launch(convert_kernel, {blocks, kRow, bytes}, transforms().tables().primes,
                     cuda::shape_of(ring(), conversion), targets(to), reading.operands,
                     matrix_of(conversion));
  });
}

void CompressionBackend::mod_up(const Polys& out, const Polys& x, const KeySwitchPlan& plan) {
  const Stage stage(*this, "mod_up");
  const Polys prepared = inverse_tiled(x.on(plan.digit_order), plan.prepare);
  for (int d = 0; d < std::ssize(plan.digits); ++d) {
    const Conversion& raise = plan.digits[d].raise;
    const Polys digit = out.range(d * x.count(), x.count());
    const Polys raised = allocate(raise.to, x.count());
    copy(digit.on(raise.from), x.on(raise.from));
    convert(raised, prepared.on(raise.from), raise);
    forward_rows(digit.on(raise.to), forward_columns<TiledSource>(raised));
  }
}

void CompressionBackend::divide(const Polys& out, const Polys& x, const Division& division) {
  const Stage stage(*this, "mod_down");
  const Conversion& correction = division.correction;
  const Polys corrected = allocate(out.basis(), out.count());
  convert(corrected, inverse_tiled(x.on(correction.from), correction.prepare), correction);
  const Polys staged = forward_columns<TiledSource>(corrected);
  forward_rows(out.on(division.kept), staged, kept_factors(division), &x);
  forward_rows(out.on(without(out.basis(), division.kept)), staged);
}

}  // namespace cipherbench::compression
