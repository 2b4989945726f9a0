// LITE's benchmarks under our policy, and the GPU's half of a crossing between domains.
#include "encrypted.cuh"
#include "lite_kernels/runner.cuh"

namespace lite_kernels {
namespace {

__global__ void __launch_bounds__(32 * Kernel::kWarps)
    cross(const __grid_constant__ lite::DeviceDomain source,
          const __grid_constant__ lite::DeviceDomain target, lite::Layout layout, Block* data,
          std::uint64_t blocks) {
  const lite::SharedTables tables(dynamic_shared(), layout);
  lite::reencrypt(lite::Memory(source, tables), data, lite::Memory(target, tables), data, blocks);
}

class TunedRunner : public PolicyRunner<Encrypted<false>> {
 public:
  using PolicyRunner::PolicyRunner;

  void reencrypt(std::uint64_t offset, std::uint64_t bytes, const lite::Domain& other,
                 bool inward) override {
    const Encrypted<false>::Settings tables(request_,
                                            attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin));
    if (blocks_ == 0) blocks_ = largest_grid(cross, Kernel::kWarps, tables.shared_bytes());
    const lite::DeviceDomain outer(other), &inner = context_.domain;
    lite_kernels::launch(cross, blocks_, Kernel::kWarps, tables.shared_bytes(),
                         inward ? outer : inner, inward ? inner : outer, tables.layout,
                         part(offset, bytes), bytes / sizeof(Block));
  }

 private:
  int blocks_ = 0;
};

}  // namespace
}  // namespace lite_kernels

CIPHERBENCH_RUNNER(lite_kernels::TunedRunner)
