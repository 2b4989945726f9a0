// What the irregular benchmarks share. A thread takes a vertex, and makes each access by itself.
#pragma once

#include "lite_kernels/ordinary/run.cuh"

namespace lite_kernels::ordinary {

/// In compressed rows.
struct Graph {
  template <class Access>
  explicit Graph(const Run<Access>& run)
      : starts(run.template array<int>("starts")),
        heads(run.template array<int>("heads")),
        vertices(run.size("vertices")) {}

  template <class Access>
  __device__ __forceinline__ Range arcs_of(const Access& memory, int vertex) const {
    return {memory.read(starts[vertex]), memory.read(starts[vertex + 1])};
  }

  Array<int> starts, heads;
  int vertices;
};

/// Gives the first elements of an array one value, but another to the element `odd_one`.
template <class Access, class T>
__global__ void fill_each(const __grid_constant__ Access memory, Array<T> array, int count, T value,
                          int odd_one, T odd_value) {
  const int i = thread_index();
  if (i < count) memory.write(array[i], i == odd_one ? odd_value : value);
}

template <class Access, class T>
void fill(Run<Access>& run, const Array<T>& array, int count, std::type_identity_t<T> value,
          int odd_one = -1, std::type_identity_t<T> odd_value = {}) {
  run.launch(fill_each<Access, T>, one_each(count), array, count, value, odd_one, odd_value);
}

template <class Access>
__global__ void copy_each(const __grid_constant__ Access memory, Array<int> from, Array<int> to,
                          int count) {
  const int i = thread_index();
  if (i < count) memory.write(to[i], memory.read(from[i]));
}

/// Calls round(1), round(2) and so on, for as long as a round writes its number to the flag.
template <class Access, class Round>
int until_done(Run<Access>& run, const Array<int>& flag, const Round& round) {
  fill(run, flag, 1, 0);
  int number = 0;
  do {
    round(++number);
  } while (run.is_raised(flag, number));
  return number;
}

}  // namespace lite_kernels::ordinary
