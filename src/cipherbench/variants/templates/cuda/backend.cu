// A backend that has its own element-wise kernel, and inherits the engine's other CUDA kernels.
// Every virtual function of cipherbench/backend.hpp can be overridden in the same way.
#include "cipherbench/cuda/backend.cuh"

namespace {

using namespace cipherbench;
using namespace cipherbench::cuda;

constexpr unsigned kThreads = 256;  // Divides every limb's size.

/// One thread for each residue, on a grid of (part of a limb, limb, polynomial). Each polynomial
/// of b meets `repeat` consecutive ones of a, and `out` may be a or b.
__global__ void multiply_kernel(const Prime* table, const __grid_constant__ PrimeList primes,
                                const __grid_constant__ View out, const __grid_constant__ View a,
                                const __grid_constant__ View b, u32 repeat) {
  await_previous_kernel();
  const u32 i = blockIdx.x * kThreads + threadIdx.x;
  const int prime = primes.at[blockIdx.y];
  const u32 poly = blockIdx.z;
  const Modulus m = table[prime].modulus;
  out.limb(poly, prime)[i] = m.multiply(a.limb(poly, prime)[i], b.limb(poly / repeat, prime)[i]);
}

class Variant final : public CudaBackend {
 public:
  /// `settings` has the options that variant.yaml declares.
  Variant(const Ring& ring, const Recipe& recipe, const Settings& settings)
      : CudaBackend(ring, recipe, settings, Arithmetic::fastest,
                    settings.flag("overlap_launches")) {}

  void combine(Operator op, const Polys& out, const Polys& a, const Polys& b) override {
    if (op != Operator::multiply) return CudaBackend::combine(op, out, a, b);
    const dim3 blocks(ring().limb_size() / kThreads, out.limbs(), out.count());
    // Unlike <<<...>>>, this checks and counts the launch, and also runs on the emulator.
    device()->launch(multiply_kernel, {blocks, kThreads}, transforms().tables().primes,
                     list_of(out.basis()), View(out), View(a), View(b),
                     static_cast<u32>(a.count() / b.count()));
  }
};

}  // namespace

CIPHERBENCH_EXPORT_BACKEND(Variant)
