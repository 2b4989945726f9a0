// What "GME: GPU-based Microarchitectural Extensions to Accelerate Homomorphic Encryption" leaves
// to future work: its network between compute units, tried on Hopper's distributed shared memory.
#include "cipherbench/cuda/backend.cuh"
#include "cluster_transform.cuh"
#include "microbenchmarks.cuh"

namespace cipherbench::dsm {
namespace {

class DsmBackend final : public CudaBackend {
 public:
  DsmBackend(const Ring& ring, const Recipe& recipe, const Settings& settings)
      : CudaBackend(ring, recipe, settings, Arithmetic::fastest, /*overlap_launches=*/true),
        one_launch_(settings.text("launches") == "1" && ring.is_power_of_two() &&
                    ring.log_transform_size() >= kLeastLogDegree) {
#ifdef __CUDACC__
    if (!device()->overlaps_launches()) {
      throw Unavailable("clusters need a card and a build of compute capability 9.0 or more");
    }
#endif
  }

  void forward(const Polys& out, const Polys& x) override {
    if (!one_launch_) return CudaBackend::forward(out, x);
    transforms().by_arithmetic(out.basis(), [&]<class A>(const Basis& primes) {
      with_log_degree(ring().log_transform_size(), [&]<int LogDegree>() {
        if constexpr (LogDegree >= kLeastLogDegree) {
          constexpr u32 kGroups = 2;  // With 4 or 8, more warps wait at each barrier.
          using S = Shape<LogDegree, kGroups>;
          const auto kernel = cluster_forward_kernel<A, LogDegree, kGroups>;
          const Grid grid{dim3(S::kBlocks * out.count(), primes.size()), kGroups * kTileThreads,
                          S::kSharedBytes, S::kBlocks};
          device()->allow_shared(kernel, S::kSharedBytes);
          device()->launch(kernel, grid, transforms().tables(), list_of(primes), View(out),
                           View(x));
        }
      });
    });
  }

  std::string description() const override {
    return CudaBackend::description() + (one_launch_ ? ", a limb to a cluster" : "");
  }

#ifdef __CUDACC__
  std::map<std::string, double> ceilings() override {
    auto found = CudaBackend::ceilings();
    // The microbenchmarks' kernels do not wait for each other by themselves.
    const auto in_turn = std::make_shared<Device>(/*overlap_launches=*/false);
    const Transforms integer(in_turn, ring(), /*use_float=*/false, /*threads=*/4);
    found.merge(microbenchmarks(in_turn, integer.tables()));
    return found;
  }
#endif

 private:
  bool one_launch_;
};

}  // namespace
}  // namespace cipherbench::dsm

CIPHERBENCH_EXPORT_BACKEND(cipherbench::dsm::DsmBackend)
