// The four functions of cuFFT that cipherbench calls, on the CPU.
#include <map>
#include <mutex>

#include "cipherbench/embedding.hpp"

namespace {

using cipherbench::Complex;

constexpr int kInvalidPlan = 1;
constexpr int kInvalidValue = 4;

std::mutex turn;
std::map<int, int> lengths;
int next_plan = 1;

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

int cufftPlan1d(int* plan, int length, int type, int batch) {
  const std::scoped_lock lock(turn);
  if (type != 0x69 || batch != 1) return kInvalidValue;
  *plan = next_plan++;
  lengths[*plan] = length;
  return 0;
}

int cufftSetStream(int plan, void* /*stream*/) {
  const std::scoped_lock lock(turn);
  return lengths.contains(plan) ? 0 : kInvalidPlan;
}

int cufftExecZ2Z(int plan, const Complex* x, Complex* out, int direction) {
  const std::scoped_lock lock(turn);
  if (!lengths.contains(plan)) return kInvalidPlan;
  if (direction != -1 || x != out) return kInvalidValue;
  cipherbench::Dft(lengths[plan]).run(std::span(out, lengths[plan]));
  return 0;
}

int cufftDestroy(int plan) {
  const std::scoped_lock lock(turn);
  return lengths.erase(plan) == 1 ? 0 : kInvalidPlan;
}
}
#pragma GCC visibility pop
