#include "bfv32_backend.cuh"

namespace cipherbench::bfv32 {

Bfv32Backend::Bfv32Backend(const Ring& ring, const Recipe& recipe, const Settings& settings,
                           bool overlap_launches)
    : ViewBackend(ring, recipe, settings, Arithmetic::integer, overlap_launches) {}

Bfv32Backend::~Bfv32Backend() = default;

Polys Bfv32Backend::allocate(const Basis& basis, int count) {
  return {std::make_shared<cuda::BatchedStorage<u32>>(device(), basis.size(), count,
                                                      ring().limb_size()),
          basis, count};
}

}  // namespace cipherbench::bfv32
