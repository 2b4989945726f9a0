#include "cipherbench/forks.hpp"

#include <omp.h>
#include <pthread.h>

#include <memory>
#include <shared_mutex>

namespace cipherbench {
namespace {

u64 depth = 0;
std::shared_mutex calls;
/// A backend that forks within a call must not wait for that call to end.
thread_local bool in_call = false;

void before_fork() {
  if (!in_call) calls.lock();
  omp_pause_resource_all(omp_pause_soft);  // Each process starts new workers when it needs them.
}

void in_parent() {
  if (!in_call) calls.unlock();
}

void in_child() {
  ++depth;
  std::construct_at(&calls);  // The old one belongs to threads of the parent.
  if (in_call) calls.lock_shared();
}

[[maybe_unused]] const int registered = pthread_atfork(before_fork, in_parent, in_child);

}  // namespace

u64 fork_depth() { return depth; }

ForkBarrier::ForkBarrier() {
  calls.lock_shared();
  in_call = true;
}

ForkBarrier::~ForkBarrier() {
  in_call = false;
  calls.unlock_shared();
}

}  // namespace cipherbench
