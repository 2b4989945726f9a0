#include "bconv.cuh"
#include "units.cuh"

namespace cipherbench::neo {
namespace {

/// A thread has one position, and a warp shares nothing with the others.
constexpr u32 kThreads = 128;
/// From one source to the next in shared memory; the 4 staggers their banks.
constexpr u32 kPitch = kThreads + 4;

struct Operands {
  const cuda::Prime* table;
  cuda::ConversionShape shape;
  View out, x;
  Ends ends;

  __device__ u32 poly(u32 block) const { return block / (x.limb_size / kThreads); }
  __device__ u32 start(u32 block) const { return block % (x.limb_size / kThreads) * kThreads; }

  /// Puts this thread's prepared sources in shared memory.
  __device__ __forceinline__ void preprocess(u64* sources, u32 block) const {
    u128 overshoot = 0;
#pragma unroll 4
    for (int i = 0; i < shape.sources; ++i) {
      const int prime = shape.from.at[i];
      const Modulus& m = table[prime].modulus;
      u64 y = x.limb(poly(block), prime)[start(block) + threadIdx.x];
      if (ends.prepare != nullptr) {
        y = m.add(m.times(y, ends.prepare[prime].integer), ends.prepare[prime].shift);
      }
      if (ends.top != nullptr && i + 1 < shape.sources) overshoot += u128{y} * ends.top[i];
      sources[i * kPitch + threadIdx.x] = y;
    }
    if (ends.top == nullptr) return;
    u64& last = sources[(shape.sources - 1) * kPitch + threadIdx.x];
    last = table[shape.from.at[shape.sources - 1]].modulus.reduce_wide(overshoot + last);
  }

  template <int Width>
  __device__ __forceinline__ void postprocess(cuda::Run<u64, Width> result, int prime, u32 block,
                                              u32 offset) const {
    const u32 position = start(block) + offset;
    if (ends.kept != nullptr && ends.kept[prime].integer.value != 0) {
      const Modulus& m = table[prime].modulus;
      const auto own = cuda::fetch<Width>(x.limb(poly(block), prime), position);
#pragma unroll
      for (int i = 0; i < Width; ++i) {
        result.at[i] = m.add(result.at[i], m.times(own.at[i], ends.kept[prime].integer));
      }
    }
    cuda::put(out.limb(poly(block), prime), position, result);
  }
};

__global__ void __launch_bounds__(kThreads)
    bconv_cuda_kernel(const __grid_constant__ Operands p,
                      const cuda::SplitWord* __restrict__ matrix) {
  auto* sources = reinterpret_cast<u64*>(cuda::dynamic_shared());
  cuda::await_previous_kernel();
  p.preprocess(sources, blockIdx.x);
  for (int first = 0; first < p.shape.targets; first += cuda::kTargets) {
    cuda::convert_group(
        p.table, p.shape, matrix, first, [&](int i) { return sources[i * kPitch + threadIdx.x]; },
        [&](int j, u64 value) {
          p.postprocess<1>({{value}}, p.shape.to.at[j], blockIdx.x, threadIdx.x);
        });
  }
}

template <class Unit>
struct Work : Operands {
  Unit unit;
  u32 steps, tiles;                          ///< Of 4 sources, and of 8 results.
  const typename Unit::Constant* fragments;  ///< Indexed [tile][step][lane].
  const u64* offsets;
};

/// A warp's 32 positions are two halves of 16 rows, of which lane 4g + t has 2g and 2g + 1.
template <Step S, class Unit>
__global__ void __launch_bounds__(kThreads)
    bconv_kernel(const __grid_constant__ Work<Unit> p, const __grid_constant__ Scratch scratch) {
  using A = typename Unit::Arithmetic;
  using Data = typename Unit::Data;
  auto* sources = reinterpret_cast<u64*>(cuda::dynamic_shared());
  const Tape<S, typename Unit::Word> tape(scratch);
  const u32 lane = threadIdx.x % 32;
  cuda::await_previous_kernel();
  if constexpr (tape.kSplits) {
    p.preprocess(sources, tape.block());
    __syncwarp();
  }
  for (u32 turn = 0; turn < (S == Step::split ? 2 : 2 * p.tiles); ++turn) {
    const u32 tile = turn / 2, half = turn % 2;
    const u32 offset = threadIdx.x - lane + half * 16 + lane / 4 * 2;
    typename Unit::Sums sums{};
    for (u32 step = 0; step < p.steps && S != Step::merge; ++step) {
      // Past the last source the weights are zero, so any will do.
      const u32 source = min(4 * step + lane % 4, static_cast<u32>(p.shape.sources - 1));
      const auto rows = tape.pieces((2 * step + half) * 2 * sizeof(Data), [&] {
        const auto y = cuda::load_pair(sources + source * kPitch + offset);
        const typename A::Value v[] = {A::from_residue(y.at[0]), A::from_residue(y.at[1])};
        return cuda::Pair<Data>{{p.unit.data(v), p.unit.data(v + 1)}};
      });
      if constexpr (tape.kMultiplies) {
        p.unit.multiply(sums, rows.at, p.fragments[(tile * p.steps + step) * 32 + lane]);
      }
    }
    tape.pass(turn, sums);
#pragma unroll
    for (int column = 0; column < 2 && tape.kMerges; ++column) {
      const int target = 8 * tile + lane % 4 * 2 + column;
      if (target >= p.shape.targets) break;
      const cuda::Prime& prime = p.table[p.shape.to.at[target]];
      cuda::Run<u64, 2> result;
#pragma unroll
      for (int row = 0; row < 2; ++row) {
        const u64 sum = A(prime).to_residue(p.unit.merge(prime, sums, 2 * row + column));
        result.at[row] = prime.modulus.add(sum, p.offsets[target]);
      }
      p.postprocess(result, p.shape.to.at[target], tape.block(), offset);
    }
  }
}

cuda::Grid grid_of(const Ring& ring, const Polys& out, const Conversion& c) {
  return {dim3(ring.limb_size() / kThreads * out.count()), kThreads,
          c.from.size() * kPitch * sizeof(u64)};
}

template <class Unit>
std::vector<double> fragments_of(const Unit& unit, const Ring& ring, const Conversion& c, u32 steps,
                                 u32 tiles) {
  std::vector<double> words;
  for (u32 i = 0; i < tiles * steps * 32; ++i) {
    const u32 source = i / 32 % steps * 4 + i % 4, target = i / 32 / steps * 8 + i % 32 / 4;
    typename Unit::Constant pieces{};
    if (source < c.from.size() && target < c.to.size()) {
      const Modulus& m = ring.modulus(c.to[target]);
      const u64 weight = m.multiply(c.matrix[target][source], Unit::Arithmetic::bias(m));
      pieces = unit.constant(&weight, m);
    }
    words.insert(words.end(), std::begin(pieces.at), std::end(pieces.at));
  }
  return words;
}

}  // namespace

void BConv::on_cuda_cores(const Polys& out, const Polys& x, const Conversion& conversion,
                          const Ends& ends, const cuda::SplitWord* matrix) const {
  const Ring& ring = launcher_.backend.ring();
  launcher_.launch(bconv_cuda_kernel, grid_of(ring, out, conversion),
                   Operands{launcher_.table, cuda::shape_of(ring, conversion), out, x, ends},
                   matrix);
}

void BConv::on_tensor_cores(const Polys& out, const Polys& x, const Conversion& conversion,
                            const Ends& ends) {
  const Ring& ring = launcher_.backend.ring();
  const Operands operands{launcher_.table, cuda::shape_of(ring, conversion), out, x, ends};
  const u32 steps = (conversion.from.size() + 3) / 4, tiles = (conversion.to.size() + 7) / 8;
  const Widths widths = Widths::of(ring, conversion.from, conversion.to, operands.shape.sources);
  with_fp64_unit(widths, [&]<class Unit>(const Unit& unit) {
    const Tables& tables = tables_.get(&conversion, [&] {
      return Tables{{launcher_.device, fragments_of(unit, ring, conversion, steps, tiles)},
                    {launcher_.device, conversion.offsets}};
    });
    const auto* fragments = reinterpret_cast<typename Unit::Constant*>(tables.fragments.data());
    launcher_.run("BConv", CB_STEPS(bconv_kernel, Unit), grid_of(ring, out, conversion),
                  4 * steps * sizeof(typename Unit::Data), 2 * tiles * sizeof(typename Unit::Sums),
                  Work<Unit>{operands, unit, steps, tiles, fragments, tables.offsets.data()});
  });
}

}  // namespace cipherbench::neo
