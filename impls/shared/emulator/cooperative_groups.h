// The emulator's groups of blocks: the grid of a cooperative launch, and a cluster.
#pragma once

#include "cuda_runtime.h"

namespace cooperative_groups {

struct grid_group {
  void sync() const { emulator::grid_barrier(); }
};

struct cluster_group : grid_group {
  unsigned block_rank() const { return emulator::block_rank(); }

  template <class T>
  T* map_shared_rank(T* own, unsigned rank) const {
    const auto offset = reinterpret_cast<char*>(own) - emulator::dynamic_shared();
    return reinterpret_cast<T*>(emulator::dynamic_shared(rank) + offset);
  }
};

inline grid_group this_grid() { return {}; }
inline cluster_group this_cluster() { return {}; }

}  // namespace cooperative_groups
