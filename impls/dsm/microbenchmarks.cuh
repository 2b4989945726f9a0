// What describes a card to GME's simulator, and what its distributed shared memory can do.
#pragma once

#include "cipherbench/cuda/tile.cuh"

namespace cipherbench::dsm {

/// docs/gme.md lists the names. The arithmetic is that of 64-bit integers, on the ring's first
/// prime.
std::map<std::string, double> microbenchmarks(const std::shared_ptr<cuda::Device>& device,
                                              const cuda::DeviceRing& ring);

}  // namespace cipherbench::dsm
