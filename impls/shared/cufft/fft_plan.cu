#include <dlfcn.h>

#include <mutex>
#include <shared_mutex>

#include "fft_plan.cuh"

namespace cipherbench::cuda {
namespace {

// cuFFT's names for these are CUFFT_Z2Z, CUFFT_FORWARD and CUFFT_ALLOC_FAILED.
constexpr int kDoubleComplex = 0x69;
constexpr int kForward = -1;
constexpr int kAllocationFailed = 2;

void* library() {
  static void* const handle = dlopen(CUFFT_LIBRARY, RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    throw Unavailable("measured norms need cuFFT: put " CUFFT_LIBRARY
                      " on LD_LIBRARY_PATH, or build again where it can be downloaded");
  }
  return handle;
}

/// Returns cuFFT's status, which is 0 for success.
template <class... Arguments>
int attempt(const char* name, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(dlsym(library(), name))(arguments...);
}

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  const int status = attempt(name, arguments...);
  if (status == kAllocationFailed) throw std::bad_alloc();
  if (status != 0)
    throw std::runtime_error(name + (" failed with status " + std::to_string(status)));
}

/// Threads that made and destroyed plans beside each other's transforms have hit an illegal access.
/// So transforms share this lock, and planning takes it alone and waits for the card.
std::shared_mutex& turn() {
  static auto* const shared = new std::shared_mutex;  // A plan may outlive the statics.
  return *shared;
}

}  // namespace

void FftPlan::require_library() { library(); }

FftPlan::FftPlan(int length, cudaStream_t stream) {
  const std::scoped_lock alone(turn());
  check(cudaDeviceSynchronize(), "waiting to plan a transform");
  call("cufftPlan1d", &handle_, length, kDoubleComplex, /*batch=*/1);
  call("cufftSetStream", handle_, stream);
  // Our streams do not wait for the default one, on which the plan may fill its tables.
  check(cudaDeviceSynchronize(), "planning a transform");
}

FftPlan::~FftPlan() {
  const std::scoped_lock alone(turn());
  cudaDeviceSynchronize();
  attempt("cufftDestroy", handle_);
}

void FftPlan::run(Complex* values) const {
  const std::shared_lock beside_others(turn());
  call("cufftExecZ2Z", handle_, values, values, kForward);
}

}  // namespace cipherbench::cuda
