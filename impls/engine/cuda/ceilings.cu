// What the card can do at best, for judging how close an operation comes.
#include <algorithm>

#include "cipherbench/cuda/backend.cuh"

namespace cipherbench::cuda {
namespace {

constexpr int kRounds = 2048;
constexpr int kButterfliesPerRound = 12;

/// Rounds of the transform's own butterflies that touch no memory.
template <class A>
__global__ void __launch_bounds__(kTileThreads)
    butterfly_kernel(const __grid_constant__ DeviceRing ring, int prime, u64* out) {
  await_previous_kernel();
  const A arithmetic(ring.primes[prime]);
  const auto round = Round<A, true>::under(ring.twiddles<A>(prime), kTileThreads + threadIdx.x, 7);
  typename A::Value v[kHeld];
  for (int k = 0; k < kHeld; ++k) v[k] = A::from_residue(threadIdx.x + k);
  for (int i = 0; i < kRounds; i += 2) {
    round.run(arithmetic, v, 0);
    round.run(arithmetic, v, 3);
  }
  u64 digest = 0;
  for (const auto value : v) digest ^= same_bits<u64>(value);
  out[blockIdx.x * kTileThreads + threadIdx.x] = digest;
}

template <class Work>
double best_seconds(Device& device, const Work& work) {
  constexpr int kRuns = 20;
  device.mark();
  for (int run = 0; run < kRuns; ++run) {
    work();
    device.mark();
  }
  const std::vector<double> seconds = device.intervals();
  return *std::min_element(seconds.begin(), seconds.end());
}

}  // namespace

std::map<std::string, double> CudaBackend::ceilings() {
  constexpr std::size_t kBytes = std::size_t{1} << 30;
  const Buffer<u64> from(device_, kBytes / sizeof(u64));
  const Buffer<u64> to(device_, kBytes / sizeof(u64));
  const double copy_seconds = best_seconds(*device_, [&] {
    check(cudaMemcpyAsync(to.data(), from.data(), kBytes, cudaMemcpyDeviceToDevice,
                          device_->stream()),
          "copying on the GPU");
  });

  const unsigned blocks = 48 * device_->attribute(cudaDevAttrMultiProcessorCount);
  const int prime = ring().prime_count() - 1;
  const double butterfly_seconds = best_seconds(*device_, [&] {
    transforms_.by_arithmetic({prime}, [&]<class A>(const Basis& /*primes*/) {
      device_->launch(butterfly_kernel<A>, {dim3(blocks), kTileThreads}, transforms_.tables(),
                      prime, to.data());
    });
  });
  const double butterflies = 1.0 * blocks * kTileThreads * kRounds * kButterfliesPerRound;
  return {{"copy_bytes_per_s", 2 * kBytes / copy_seconds},
          {"butterflies_per_s", butterflies / butterfly_seconds}};
}

}  // namespace cipherbench::cuda
