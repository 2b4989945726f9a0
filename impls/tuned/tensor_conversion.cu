#include <algorithm>

#include "cipherbench/cuda/tensor_cores.cuh"
#include "tensor_conversion.cuh"

namespace cipherbench::tuned {
namespace {

using namespace cuda;
using Job = TensorConversion::Job;

constexpr int kTargets = TensorConversion::kTargets;
/// As many blocks as have room for their tiles on a multiprocessor.
constexpr int kBlocks = 6;
/// Source limbs in one matrix instruction, and instructions whose weights stay in registers.
constexpr int kDepth = 4;
constexpr int kSteps = 3;
/// Positions in one matrix instruction.
constexpr int kBand = 16;
/// A result has up to four pairs of bytes, and each pair its own instruction.
constexpr int kPairs = 4;
/// Values from one target's tile in shared memory to the next; the 4 staggers their banks.
constexpr int kTileStride = ColumnTile<IntegerArithmetic, kLogTile>::kSharedValues + 4;

/// mma.m16n8k32 on unsigned bytes. Lane 4g + t supplies limb t at positions 2g and 2g + 1, and
/// column g of the weights for that limb; it receives columns 2t and 2t + 1 at those positions.
__device__ __forceinline__ void multiply_bytes(u32 (&sums)[4], Pair<u64> y, u64 weights) {
  cuda::multiply_bytes(
      sums, {low_word(y.at[0]), low_word(y.at[1]), high_word(y.at[0]), high_word(y.at[1])},
      {low_word(weights), high_word(weights)});
}

/// (offset + the sum of pairs[i] 2^(16 i)) / 2^32 modulo q, positive and under 1.0001 q.
template <int Pairs>
__device__ __forceinline__ u64 merge(const u32 (&pairs)[Pairs], u64 offset, u64 q, u32 inverse) {
  const u64 low = offset + pairs[0] + widen(pairs[1], 1U << 16);
  u64 high = q + pairs[2] + high_word(low);
  if constexpr (Pairs == 4) high += widen(pairs[3], 1U << 16);
  const u32 multiple = low_word(low) * inverse;
  return high - widen(multiple, high_word(q)) - high_word(widen(multiple, low_word(q)));
}

struct Arguments {
  DeviceRing ring;
  PrimeList sources;
  View staged, prepared;
  const Job* jobs;
  const u64* fragments;  ///< Indexed [step][pair][lane] from a job's first.
};

/// Adds `Steps` instructions' worth of sources, from source `first`, to this warp's quarter of the
/// block's result tiles.
template <class Tile, int Pairs, int Steps, bool First>
__device__ __forceinline__ void convert_sources(const Arguments& a, const Job& job, int first,
                                                u64* tiles) {
  const u32 lane = threadIdx.x % 32;
  const u32 member = lane % 4;
  const u32 start = threadIdx.x / 32 * (kTile / 4) + lane / 4 * 2;
  const Prime& prime = a.ring.primes[job.primes[member]];
  const u64 q = prime.modulus.q;
  const u32 inverse = low_word(prime.montgomery);
  const u64 offset = First ? job.offsets[member] : 0;

  u64 weights[Steps][Pairs];
  const u64* from[Steps];
#pragma unroll
  for (int step = 0; step < Steps; ++step) {
    const u64* fragment = a.fragments + job.first_fragment + (first / kDepth + step) * kPairs * 32;
#pragma unroll
    for (int pair = 0; pair < Pairs; ++pair) weights[step][pair] = fragment[pair * 32 + lane];
    // Past the last source the weights are zero, so any limb will do.
    const int wanted = first + step * kDepth + member;
    const int source = job.first_source + (wanted < job.sources ? wanted : job.sources - 1);
    from[step] = a.prepared.limb(blockIdx.z, a.sources.at[source]) + blockIdx.y * kTile + start;
  }
  if constexpr (First) await_previous_kernel();

  u64* to = tiles + member * kTileStride + Tile::padded(start);
  constexpr int kAhead = Steps == 3 ? 2 : 4;  // Bands whose loads are in flight together.
#pragma unroll 2
  for (int outer = 0; outer < kTile / 4; outer += kAhead * kBand) {
    Pair<u64> y[kAhead][Steps];
#pragma unroll
    for (int band = 0; band < kAhead; ++band) {
#pragma unroll
      for (int step = 0; step < Steps; ++step) {
        y[band][step] = load_pair(from[step] + outer + band * kBand);
      }
    }
#pragma unroll
    for (int band = 0; band < kAhead; ++band) {
      u32 pairs[2][Pairs];
#pragma unroll
      for (int pair = 0; pair < Pairs; ++pair) {
        u32 sums[4] = {};  // Under 2^23: 96 products of bytes.
#pragma unroll
        for (int step = 0; step < Steps; ++step) {
          multiply_bytes(sums, y[band][step], weights[step][pair]);
        }
        pairs[0][pair] = sums[0] + (sums[1] << 8);
        pairs[1][pair] = sums[2] + (sums[3] << 8);
      }
      u64* result = to + Tile::padded(outer) + Tile::padded(band * kBand);
      Pair<u64> v{{merge(pairs[0], offset, q, inverse), merge(pairs[1], offset, q, inverse)}};
      if constexpr (!First) {
        const Pair<u64> before = load_pair(result);
        for (int i = 0; i < 2; ++i) v.at[i] = fold(v.at[i] + before.at[i], q);
      }
      store_pair(result, v.at[0], v.at[1]);
    }
  }
}

/// The grid is (jobs, column tile, polynomial).
template <class A, int LogDegree>
__global__ void __launch_bounds__(kTileThreads, kBlocks)
    convert_columns_kernel(const __grid_constant__ Arguments a) {
  using Tile = ColumnTile<A, LogDegree>;
  constexpr int kResultPairs = (A::kMaxBits + 15) / 16;
  alignas(16) __shared__ u64 tiles[kTargets * kTileStride];
  const u32 thread = threadIdx.x;
  const Job& job = a.jobs[blockIdx.x];

  int done = kSteps * kDepth;
  if (job.sources <= kDepth) {
    convert_sources<Tile, kResultPairs, 1, true>(a, job, 0, tiles);
  } else if (job.sources <= 2 * kDepth) {
    convert_sources<Tile, kResultPairs, 2, true>(a, job, 0, tiles);
  } else {
    convert_sources<Tile, kResultPairs, kSteps, true>(a, job, 0, tiles);
  }
  for (; done < job.sources; done += kSteps * kDepth) {
    convert_sources<Tile, kResultPairs, kSteps, false>(a, job, done, tiles);
  }
  __syncthreads();

  for (int target = 0; target < job.targets; ++target) {
    const int prime = job.primes[target];
    u64* shared = tiles + target * kTileStride;
    const Tile tile(a.ring, prime, shared, thread);
    typename A::Value v[kHeld];
#pragma unroll
    for (int k = 0; k < kHeld; ++k) {
      v[k] = A::from_residue(shared[Tile::padded(thread) + Tile::padded(k * kTileThreads)]);
    }
    tile.forward(v);
    u64* limb = a.staged.limb(job.conversion * gridDim.z + blockIdx.z, prime);
    store_tile(limb + blockIdx.y * kTile + thread, v);
  }
}

/// Appends the weights of a job, laid out as the lanes of `multiply_bytes` hold them.
void append_fragments(std::vector<u64>& fragments, const Ring& ring, const Conversion& c,
                      const Job& job) {
  constexpr int kChunk = kSteps * kDepth;
  fragments.resize(fragments.size() + (job.sources + kChunk - 1) / kChunk * kSteps * kPairs * 32);
  for (int target = 0; target < job.targets; ++target) {
    const Modulus& m = ring.modulus(job.primes[target]);
    const std::vector<u64>& row = c.matrix[position_in(c.to, job.primes[target])];
    for (int source = 0; source < job.sources; ++source) {
      u64 weight = m.multiply(row[source], u64{1} << 32);
      for (int in = 0; in < 8; ++in, weight = m.multiply(weight, 256)) {
        for (int out = 0; out < 8; ++out) {
          const int lane = 4 * (2 * target + out % 2) + source % kDepth;
          fragments[job.first_fragment + (source / kDepth * kPairs + out / 2) * 32 + lane] |=
              (weight >> 8 * out & 0xff) << 8 * in;
        }
      }
    }
  }
}

}  // namespace

TensorConversion::TensorConversion(const std::shared_ptr<Device>& device, const Ring& ring,
                                   const Transforms& transforms,
                                   const std::vector<const Conversion*>& conversions)
    : device_(*device), transforms_(transforms) {
  Basis sources;
  std::vector<u64> fragments;
  std::map<bool, std::vector<Job>> jobs;  // By whether the targets use FloatArithmetic.
  for (int index = 0; index < std::ssize(conversions); ++index) {
    const Conversion& c = *conversions[index];
    transforms.by_arithmetic(c.to, [&]<class A>(const Basis& primes) {
      for (int first = 0; first < std::ssize(primes); first += kTargets) {
        Job job{};
        job.conversion = index;
        job.first_source = sources.size();
        job.sources = c.from.size();
        job.targets = std::min<int>(kTargets, primes.size() - first);
        job.first_fragment = fragments.size();
        for (int target = 0; target < job.targets; ++target) {
          const int prime = job.primes[target] = primes[first + target];
          job.offsets[target] =
              ring.modulus(prime).multiply(c.offsets[position_in(c.to, prime)], u64{1} << 32);
        }
        append_fragments(fragments, ring, c, job);
        jobs[transforms.is_float(primes[0])].push_back(job);
      }
    });
    sources = joined(sources, c.from);
  }
  sources_ = list_of(sources);
  fragments_ = Buffer<u64>(device, fragments);
  for (const auto& [is_float, list] : jobs) {
    launches_.push_back(
        {list[0].primes[0], static_cast<int>(list.size()), Buffer<Job>(device, list)});
  }
}

void TensorConversion::run(const Polys& staged, const Polys& prepared) const {
  const DeviceRing& ring = transforms_.tables();
  for (const Launch& launch : launches_) {
    const Arguments arguments{ring,     sources_,           staged,
                              prepared, launch.jobs.data(), fragments_.data()};
    const Grid grid{dim3(launch.count, 1U << (ring.log_degree - kLogTile), prepared.count()),
                    kTileThreads};
    transforms_.by_arithmetic({launch.prime}, [&]<class A>(const Basis& /*primes*/) {
      with_log_degree(ring.log_degree, [&]<int LogDegree>() {
        device_.launch(convert_columns_kernel<A, LogDegree>, grid, arguments);
      });
    });
  }
}

}  // namespace cipherbench::tuned
