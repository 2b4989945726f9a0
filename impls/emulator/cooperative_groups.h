// The grid's barrier, for a cooperative launch on the emulator.
#pragma once

#include "cuda_runtime.h"

namespace cooperative_groups {

struct grid_group {
  void sync() const { emulator::grid_barrier(); }
};

inline grid_group this_grid() { return {}; }

}  // namespace cooperative_groups
