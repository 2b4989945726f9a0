#include <cooperative_groups.h>

#include <chrono>

#include "cipherbench/cuda/conversion.cuh"
#include "microbenchmarks.cuh"

namespace cipherbench::dsm {
namespace {

using namespace cuda;
using Results = std::map<std::string, double>;

constexpr unsigned kThreads = 256;
constexpr int kSchedulers = 4, kWarp = 32;
constexpr std::size_t kMiB = std::size_t{1} << 20;

// Arithmetic. A step takes a running value and an operand, as the engine's kernels would.

struct Add {
  __device__ static u128 step(const Modulus& m, u128 x, u64 y) { return m.add(x, y); }
};

struct Reduce {
  __device__ static u128 step(const Modulus& m, u128 x, u64 y) {
    u64 out[1];
    reduce_products(out, {u128{y} << 32 | static_cast<u64>(x)}, m);
    return out[0];
  }
};

struct Multiply {
  __device__ static u128 step(const Modulus& m, u128 x, u64 y) {
    u64 out[1];
    reduce_products(out, {u128{static_cast<u64>(x)} * y}, m);
    return out[0];
  }
};

/// Into 128 bits, with no reduction.
struct Accumulate {
  __device__ static u128 step(const Modulus& /*m*/, u128 x, u64 y) {
    return x + u128{static_cast<u64>(x)} * y;
  }
};

constexpr int kSteps = 10000;

/// `Chains` independent values take kSteps steps each, on operands from shared memory.
template <class Op, int Chains>
__global__ void __launch_bounds__(kThreads) arithmetic_kernel(const Prime* prime, u64* out) {
  __shared__ u64 operands[kThreads];
  const Modulus m = prime->modulus;
  for (u32 i = threadIdx.x; i < kThreads; i += blockDim.x) {
    operands[i] = m.reduce(0x9e3779b97f4a7c15 * (i + 1));
  }
  __syncthreads();
  u128 x[Chains];
  for (int k = 0; k < Chains; ++k) x[k] = operands[(threadIdx.x + k) % kThreads];
  const i64 start = clock64();
#pragma unroll 4
  for (u32 i = 0; i < kSteps; ++i) {
    const u64 y = operands[i % kThreads];
#pragma unroll
    for (u128& value : x) value = Op::step(m, value, y);
  }
  u64 digest = 0;
  for (const u128 value : x) digest ^= static_cast<u64>(value) + static_cast<u64>(value >> 64);
  out[1 + blockIdx.x * kThreads + threadIdx.x] = digest;
  if (threadIdx.x == 0) out[0] = clock64() - start;
}

constexpr int kPasses = 200;
constexpr int kSources = 2 * kTargets;

/// The transform's row pass, with its twiddles and exchanges, on values that stay in registers.
__global__ void __launch_bounds__(kTileThreads)
    pass_kernel(const __grid_constant__ DeviceRing ring, u64* out) {
  __shared__ u64 shared[RowTile<IntegerArithmetic>::kSharedValues];
  u64 v[kHeld];
  for (int k = 0; k < kHeld; ++k) v[k] = threadIdx.x + k;
#pragma unroll 1
  for (int i = 0; i < kPasses; ++i) {
    const RowTile<IntegerArithmetic> tile(ring, 0, i % 2 % (ring.limb_size / kTile), shared);
    tile.forward(v, /*again=*/true);
#pragma unroll
    for (u64& value : v) value = tile.arithmetic.to_residue(value);
  }
  u64 digest = 0;
  for (const u64 value : v) digest ^= value;
  out[1 + blockIdx.x * kTileThreads + threadIdx.x] = digest;
}

/// Base conversion's sums, with the loads of their weights, on sources in shared memory.
__global__ void __launch_bounds__(kConversionThreads)
    conversion_kernel(const Prime* table, const __grid_constant__ ConversionShape shape,
                      const SplitWord* __restrict__ matrix, u64* out) {
  __shared__ u64 sources[kSources][kConversionThreads];
  for (int i = 0; i < kSources; ++i)
    sources[i][threadIdx.x] = table->modulus.q / (2 + i + threadIdx.x);
#pragma unroll 1
  for (int i = 0; i < kPasses; ++i) {
    convert_group(
        table, shape, matrix, i % 2 * kTargets,
        [&](int source) { return sources[source][threadIdx.x]; },
        [&](int target, u64 value) { sources[target][threadIdx.x] = value; });
  }
  out[1 + blockIdx.x * kConversionThreads + threadIdx.x] = sources[0][threadIdx.x];
}

// Memory.

__global__ void spin_kernel(i64 cycles) {
  for (const i64 start = clock64(); clock64() - start < cycles;) continue;
}

__global__ void empty_kernel(const __grid_constant__ View /*a usual argument*/) {}

constexpr u32 kChunk = 4 * kThreads;

/// Copies the first half of the array to the second, past L1. A chunk's block differs in each turn.
__global__ void __launch_bounds__(kThreads) stream_kernel(ulonglong2* data, u32 chunks) {
  ulonglong2* from = data + blockIdx.x % chunks * kChunk + threadIdx.x;
  ulonglong2 v[4];
  for (int k = 0; k < 4; ++k) v[k] = __ldcg(from + k * kThreads);
  for (int k = 0; k < 4; ++k) __stcg(from + chunks * kChunk + k * kThreads, v[k]);
}

__global__ void link_kernel(u32* next, u32 stride) {
  next[blockIdx.x * stride] = (blockIdx.x + 1) % gridDim.x * stride;
}

/// Follows the links twice round, and times each round.
__global__ void chase_kernel(const u32* next, u32 steps, u64* out) {
  u32 at = 0;
  for (int round = 0; round < 2; ++round) {
    const i64 start = clock64();
    for (u32 i = 0; i < steps; ++i) at = __ldcg(next + at);
    out[2] = at;
    out[round] = clock64() - start;
  }
}

[[maybe_unused]] constexpr u32 kSharedPairs = 1024, kReads = 4096;

/// Reads the shared memory of the block `distance` further round the cluster. With `Chase`, one
/// thread does so, and each read waits for the last.
template <bool Chase>
__global__ void __launch_bounds__(kThreads) shared_kernel(u32 distance, u64* out) {
#if __CUDA_ARCH__ >= 900
  __shared__ uint4 links[kSharedPairs];
  const auto cluster = cooperative_groups::this_cluster();
  for (u32 i = threadIdx.x; i < kSharedPairs; i += kThreads) {
    links[i] = {(i + 33) % kSharedPairs, i, 2 * i, 3 * i};
  }
  cluster.sync();
  const auto run = [&](const uint4* from) {
    u32 at = 0;
    const i64 start = clock64();
    if (!Chase) {
#pragma unroll 8
      for (u32 i = 0; i < kReads; ++i) {
        const uint4 v = from[(threadIdx.x + i * 288) % kSharedPairs];
        at += v.x ^ v.y ^ v.z ^ v.w;
      }
    } else if (blockIdx.x == 0 && threadIdx.x == 0) {
      for (u32 i = 0; i < kReads; ++i) at = from[at].x;
    }
    out[1 + blockIdx.x * kThreads + threadIdx.x] = at;
    if (blockIdx.x == 0 && threadIdx.x == 0) out[0] = clock64() - start;
  };
  const u32 rank = (cluster.block_rank() + distance) % cluster.num_blocks();
  distance == 0 ? run(links) : run(cluster.map_shared_rank(links, rank));
  cluster.sync();
#endif
}

class Bench {
 public:
  Bench(const std::shared_ptr<Device>& device, const DeviceRing& ring)
      : owner_(device),
        device_(*device),
        ring_(ring),
        units_(device->attribute(cudaDevAttrMultiProcessorCount)),
        memory_(device, 256 * kMiB / sizeof(u64)),
        out_(device, 16 * kMiB / sizeof(u64) + 32 * units_ * kThreads) {}

  Results run() {
    constexpr i64 kCycles = 50'000'000;
    clock_hz_ = kCycles / seconds([&] { device_.launch(spin_kernel, {1, 1}, kCycles); });
    found_ = {{"clock_hz", clock_hz_},
              {"units", units_},
              {"threads", device_.attribute(cudaDevAttrMaxThreadsPerMultiProcessor)}};
    arithmetic<Add>("add");
    arithmetic<Reduce>("reduce");
    arithmetic<Multiply>("multiply");
    arithmetic<Accumulate>("accumulate");
    const Grid grid{48 * units_, kTileThreads};
    found_["butterfly_cycles"] =
        issue_cycles(grid, kPasses * kLogRow * kHeld / 2, pass_kernel, ring_, out_.data());
    conversion(grid);
    launches();
    bandwidths();
    latencies();
    for (const u32 blocks : {1, 2, 4, 8}) shared_memory(blocks);
    return found_;
  }

 private:
  /// The median of five.
  template <class Work>
  double seconds(const Work& work) {
    work();
    device_.mark();
    for (int run = 0; run < 5; ++run) {
      work();
      device_.mark();
    }
    std::vector<double> times = device_.intervals();
    std::ranges::sort(times);
    return times[2];
  }

  /// The cycles that a kernel left in its first results.
  double cycles(int which = 0) const {
    u64 values[2];
    out_.read(values);
    return static_cast<double>(values[which]);
  }

  /// For which one of a multiprocessor's schedulers is taken by a warp's operation, on a full card.
  template <class Kernel, class... Arguments>
  double issue_cycles(const Grid& grid, double each, Kernel kernel, const Arguments&... arguments) {
    const double time = seconds([&] { device_.launch(kernel, grid, arguments...); });
    return time * clock_hz_ * units_ * kSchedulers / (each * grid.blocks.x * grid.threads / kWarp);
  }

  template <class Op>
  void arithmetic(const std::string& name) {
    constexpr int kChains = 4;
    found_[name + "_cycles"] =
        issue_cycles({24 * units_, kThreads}, kChains * kSteps, arithmetic_kernel<Op, kChains>,
                     ring_.primes, out_.data());
    device_.launch(arithmetic_kernel<Op, 1>, {1, kWarp}, ring_.primes, out_.data());
    found_[name + "_latency_cycles"] = cycles() / kSteps;
  }

  /// A result's cycles for one source and for kSources give those of each term, and the rest.
  void conversion(const Grid& grid) {
    std::vector<SplitWord> weights((kSources + 1) * kSources);
    for (std::size_t i = 0; i < weights.size(); ++i)
      weights[i] = split(0x9e3779b97f4a7 * (i + 1) >> 7);
    const Buffer<SplitWord> matrix(owner_, weights);
    const auto of = [&](int sources) {
      return issue_cycles(grid, kPasses * kTargets, conversion_kernel, ring_.primes,
                          ConversionShape{{}, {}, sources, kSources, 16}, matrix.data(),
                          out_.data());
    };
    const double one = of(1), term = (of(kSources) - one) / (kSources - 1);
    found_["convert_term_cycles"] = term;
    found_["convert_result_cycles"] = one - term;
  }

  /// A spinning kernel holds the others back, so that the host and the card are timed apart.
  void launches() {
    constexpr int kLaunches = 500;
    for (int run = 0; run < 2; ++run) {
      device_.launch(spin_kernel, {1, 1}, i64{20'000'000});
      device_.mark();
      const auto start = std::chrono::steady_clock::now();
      for (int i = 0; i < kLaunches; ++i) device_.launch(empty_kernel, {units_, kThreads}, View());
      const std::chrono::duration<double> host = std::chrono::steady_clock::now() - start;
      device_.mark();
      found_["host_launch_s"] = host.count() / kLaunches;
      found_["launch_s"] = device_.intervals()[0] / kLaunches;
    }
  }

  /// Read plus written, while so many MiB are in use.
  double bytes_per_s(u32 mebibytes) {
    constexpr u32 kBlocks = 1 << 17, kBlockBytes = 2 * kChunk * sizeof(ulonglong2);
    const auto chunks = static_cast<u32>(mebibytes * kMiB / kBlockBytes);
    auto* data = reinterpret_cast<ulonglong2*>(memory_.data());
    return 1.0 * kBlocks * kBlockBytes /
           seconds([&] { device_.launch(stream_kernel, {kBlocks, kThreads}, data, chunks); });
  }

  /// L2 holds the most for which a byte's time is nearer to its own than to DRAM's.
  void bandwidths() {
    const double l2 = found_["l2_bytes_per_s"] = bytes_per_s(12);
    const double dram = found_["dram_bytes_per_s"] = bytes_per_s(256);
    u32 held = 12;
    while (held < 254 && 2 / bytes_per_s(held + 2) < 1 / l2 + 1 / dram) held += 2;
    found_["l2_bytes"] = held * kMiB;
  }

  /// The first round finds nothing in L2, as `bytes_per_s` has been through it, and the second all.
  void latencies() {
    constexpr u32 kLinks = 2048, kStride = 1056;
    auto* next = reinterpret_cast<u32*>(out_.data() + 4);
    device_.launch(link_kernel, {kLinks, 1}, next, kStride);
    bytes_per_s(256);
    device_.launch(chase_kernel, {1, 1}, next, kLinks, out_.data());
    found_["dram_latency_cycles"] = cycles(0) / kLinks;
    found_["l2_latency_cycles"] = cycles(1) / kLinks;
  }

  /// Of the next block in clusters of this size, or with 1 of the block's own.
  void shared_memory(u32 blocks) {
    const std::string name = "cluster_" + std::to_string(blocks);
    const u32 distance = blocks > 1 ? 1 : 0;
    device_.launch(shared_kernel<true>, {blocks, kThreads, 0, blocks}, distance, out_.data());
    found_[name + "_latency_cycles"] = cycles() / kReads;
    const Grid grid{32 * units_, kThreads, 0, blocks};
    found_[name + "_bytes_per_s"] =
        1.0 * grid.blocks.x * kThreads * kReads * sizeof(uint4) /
        seconds([&] { device_.launch(shared_kernel<false>, grid, distance, out_.data()); });
  }

  std::shared_ptr<Device> owner_;
  Device& device_;
  const DeviceRing& ring_;
  unsigned units_;
  Buffer<u64> memory_, out_;
  double clock_hz_ = 0;
  Results found_;
};

}  // namespace

Results microbenchmarks(const std::shared_ptr<Device>& device, const DeviceRing& ring) {
  return Bench(device, ring).run();
}

}  // namespace cipherbench::dsm
