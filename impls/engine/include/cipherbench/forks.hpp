// What keeps the engine right in a process that fork() has copied from another.
//
// Before each fork, the forking thread waits for the engine's calls on other threads, and ends its
// OpenMP workers. The child has none of those threads, and would otherwise wait for them for ever.
#pragma once

#include "cipherbench/modular.hpp"

namespace cipherbench {

/// How many forks lie between this process and the one that loaded the engine.
u64 fork_depth();

/// While one exists, a fork on another thread waits. A thread holds at most one.
class ForkBarrier {
 public:
  ForkBarrier();
  ForkBarrier(const ForkBarrier&) = delete;
  ForkBarrier& operator=(const ForkBarrier&) = delete;
  ~ForkBarrier();
};

}  // namespace cipherbench
