#include "narrow_backend.cuh"

namespace cipherbench::narrow {

NarrowBackend::NarrowBackend(const Ring& ring, const Recipe& recipe, const Settings& settings,
                             bool overlap_launches)
    : ViewBackend(ring, recipe, settings, Arithmetic::integer, overlap_launches) {}

NarrowBackend::~NarrowBackend() = default;

Polys NarrowBackend::allocate(const Basis& basis, int count) {
  return {std::make_shared<cuda::BatchedStorage<u32>>(device(), basis.size(), count,
                                                      ring().limb_size()),
          basis, count};
}

}  // namespace cipherbench::narrow
