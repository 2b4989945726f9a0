// What Neo's three families of kernels share with TensorFHE's transform.
#pragma once

#include "steps.cuh"

namespace cipherbench::neo {

using View = cuda::BatchedView<u64>;
using tensorfhe::Launcher;
using tensorfhe::Scratch;
using tensorfhe::Step;
using tensorfhe::Tape;

}  // namespace cipherbench::neo
