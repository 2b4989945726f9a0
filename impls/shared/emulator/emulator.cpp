// The scheduler behind cuda_runtime.h.
#undef _FORTIFY_SOURCE  // Its longjmp refuses to change stacks.

#include <setjmp.h>
#include <ucontext.h>

#include <bit>
#include <cstdio>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda_runtime.h"

namespace emulator {
namespace {

constexpr unsigned kWarp = 32;
constexpr unsigned kNamedBarriers = 16;
constexpr unsigned kMaxThreads = 1024;
constexpr std::size_t kStackBytes = std::size_t{64} << 10;

struct Barrier {
  unsigned waiting = 0;
  unsigned generation = 0;
};

/// Contexts start a coroutine; _longjmp, which needs no system call, switches between them.
struct Thread {
  std::unique_ptr<char[]> stack = std::make_unique_for_overwrite<char[]>(kStackBytes);
  jmp_buf resume{};
  bool started = false;
  bool done = false;
  const Barrier* blocked_on = nullptr;
  unsigned blocked_at = 0;
  unsigned partners = 0;
  Barrier exchanged;
  Offers offers{};
};

/// The rows of A, the columns of B, and C.
template <class Operand, unsigned kDepth, class Sum>
struct Matrices {
  Operand a[16][kDepth];
  Operand b[8][kDepth];
  Sum c[16][8];
};

struct Warp {
  unsigned offering = 0;
  Offers offers{};
  Matrices<std::uint8_t, 32, std::uint32_t> bytes{};
  Matrices<double, 4, double> reals{};
};

struct Block {
  std::array<Barrier, kNamedBarriers + kMaxThreads / kWarp> barriers;
  std::array<Warp, kMaxThreads / kWarp> warps;
  std::vector<char> shared;
};

/// Of the blocks that are running: all of a cooperative launch or a cluster, and otherwise one.
std::vector<std::unique_ptr<Thread>> threads;
std::vector<Block> blocks;
unsigned current = 0;
Barrier whole_grid, next_pass;
const std::function<void()>* current_kernel = nullptr;
jmp_buf scheduler;

Block& own_block() { return blocks[current / blockDim.x]; }
Warp& own_warp() { return own_block().warps[threadIdx.x / kWarp]; }
Barrier& own_warp_barrier() { return own_block().barriers[kNamedBarriers + threadIdx.x / kWarp]; }

void yield() {
  if (_setjmp(threads[current]->resume) == 0) _longjmp(scheduler, 1);
}

void await(const Barrier& barrier) {
  Thread& thread = *threads[current];
  thread.blocked_on = &barrier;
  thread.blocked_at = barrier.generation;
  yield();
  thread.blocked_on = nullptr;
}

void arrive(Barrier& barrier, unsigned count) {
  if (++barrier.waiting < count) return await(barrier);
  barrier = {0, barrier.generation + 1};
}

void serve() {
  for (;;) {
    (*current_kernel)();
    threads[current]->done = true;
    yield();
  }
}

/// Runs a thread until it ends or blocks.
void resume(unsigned index) {
  current = index;
  threadIdx.x = index % blockDim.x;
  if (blocks.size() > 1) blockIdx.x = blockIdx.x / blocks.size() * blocks.size() + block_rank();
  if (_setjmp(scheduler) != 0) return;
  Thread& thread = *threads[current];
  if (thread.started) _longjmp(thread.resume, 1);
  thread.started = true;
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {thread.stack.get(), 0, kStackBytes};
  makecontext(&context, serve, 0);
  setcontext(&context);
}

bool can_run(const Thread& thread) {
  return !thread.done &&
         (thread.blocked_on == nullptr || thread.blocked_on->generation != thread.blocked_at);
}

// Each warp runs as far as it can before the next starts, so a missing block barrier shows.
void run_blocks(std::size_t shared_bytes) {
  const unsigned count = blocks.size() * blockDim.x;
  for (Block& block : blocks) block.shared.assign(shared_bytes, '\xa5');
  for (unsigned i = 0; i < count; ++i) threads[i]->done = false;
  for (unsigned left = count; left > 0; ++next_pass.generation) {
    bool progress = false;
    for (unsigned first = 0; first < count; first += kWarp) {
      for (bool moved = true; moved; progress |= moved) {
        moved = false;
        for (unsigned i = first; i < first + kWarp; ++i) {
          if (!can_run(*threads[i])) continue;
          resume(i);
          moved = true;
          left -= threads[i]->done ? 1 : 0;
        }
      }
    }
    if (!progress) fail("threads wait at a barrier that others never reach");
  }
}

std::uint32_t multiply_add(std::uint8_t a, std::uint8_t b, std::uint32_t c) { return a * b + c; }
double multiply_add(double a, double b, double c) { return std::fma(a, b, c); }

/// C += AB, once each lane has put in its fragments of A and B. The last to arrive does it for all.
template <class Operand, unsigned kDepth, class Sum>
void accumulate(Matrices<Operand, kDepth, Sum>& m, Sum (&c)[4]) {
  const auto own = [&m, lane = lane()](unsigned i) -> Sum& {
    return m.c[lane / 4 + i / 2 * 8][2 * (lane % 4) + i % 2];
  };
  for (unsigned i = 0; i < 4; ++i) own(i) = c[i];
  if (own_warp_barrier().waiting == kWarp - 1) {
    for (unsigned row = 0; row < 16; ++row) {
      for (unsigned column = 0; column < 8; ++column) {
        Sum sum = m.c[row][column];
        for (unsigned k = 0; k < kDepth; ++k) sum = multiply_add(m.a[row][k], m.b[column][k], sum);
        m.c[row][column] = sum;
      }
    }
  }
  warp_barrier();
  for (unsigned i = 0; i < 4; ++i) c[i] = own(i);
}

}  // namespace

void fail(const char* fault) {
  std::fprintf(stderr, "emulated kernel: %s\n", fault);
  std::abort();
}

void run(dim3 grid, dim3 block, const std::function<void()>& kernel, std::size_t shared_bytes,
         unsigned together) {
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  blocks.resize(together);
  while (threads.size() < blocks.size() * block.x) threads.push_back(std::make_unique<Thread>());
  current_kernel = &kernel;
  gridDim = grid;
  blockDim = block;
  for (blockIdx.z = 0; blockIdx.z < grid.z; ++blockIdx.z) {
    for (blockIdx.y = 0; blockIdx.y < grid.y; ++blockIdx.y) {
      for (unsigned x = 0; x < grid.x; x += blocks.size()) {
        blockIdx.x = x;
        run_blocks(shared_bytes);
      }
    }
  }
}

char* dynamic_shared() { return own_block().shared.data(); }

char* dynamic_shared(unsigned rank) { return blocks.at(rank).shared.data(); }

unsigned block_rank() { return current / blockDim.x; }

void barrier(unsigned id, unsigned count) { arrive(own_block().barriers.at(id), count); }

void warp_barrier() { arrive(own_warp_barrier(), kWarp); }

void grid_barrier() { arrive(whole_grid, blocks.size() * blockDim.x); }

void let_others_run() { await(next_pass); }

const Offers& exchange(unsigned mask, std::uint64_t offer) {
  const unsigned lane = threadIdx.x % kWarp, first = current - lane;
  if ((mask >> lane & 1) == 0) fail("a lane calls with a mask that leaves it out");
  Warp& warp = own_warp();
  Thread& self = *threads[current];
  self.partners = mask;
  warp.offers[lane] = offer;
  warp.offering |= 1U << lane;
  bool complete = (warp.offering & mask) == mask;
  for (unsigned rest = mask; complete && rest != 0; rest &= rest - 1) {
    complete = threads[first + std::countr_zero(rest)]->partners == mask;
  }
  if (!complete) {
    await(self.exchanged);
    return self.offers;
  }
  warp.offering &= ~mask;
  for (unsigned rest = mask; rest != 0; rest &= rest - 1) {
    Thread& partner = *threads[first + std::countr_zero(rest)];
    partner.offers = warp.offers;
    ++partner.exchanged.generation;
  }
  return self.offers;
}

void mma_m16n8k32(std::uint32_t (&c)[4], std::array<std::uint32_t, 4> a,
                  std::array<std::uint32_t, 2> b) {
  auto& m = own_warp().bytes;
  const unsigned group = lane() / 4, k = 4 * (lane() % 4);
  for (unsigned i = 0; i < 4; ++i) std::memcpy(&m.a[group + i % 2 * 8][k + i / 2 * 16], &a[i], 4);
  for (unsigned i = 0; i < 2; ++i) std::memcpy(&m.b[group][k + i * 16], &b[i], 4);
  accumulate(m, c);
}

void mma_m16n8k4(double (&c)[4], std::array<double, 2> a, double b) {
  auto& m = own_warp().reals;
  const unsigned group = lane() / 4, k = lane() % 4;
  for (unsigned i = 0; i < 2; ++i) m.a[group + i * 8][k] = a[i];
  m.b[group][k] = b;
  accumulate(m, c);
}

}  // namespace emulator
