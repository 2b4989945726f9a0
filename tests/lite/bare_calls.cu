// A kernel that makes lite::Memory's calls itself, without an accessor.
#include <cstdio>
#include <lite/device.cuh>
#include <lite/host.hpp>

__global__ void twice(const __grid_constant__ lite::DeviceDomain domain, float* data, int count) {
  const lite::Memory memory(domain);
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const auto lanes = lite::Lanes::where(i < count);
  if (lanes.included())
    data[i] = memory.encrypt(2 * memory.decrypt(data + i, lanes), data + i, lanes);
}

int main() {
  std::uint8_t key[32];
  float values[] = {1, 2, 3, 4}, *data = nullptr;
  if (std::fread(key, sizeof key, 1, stdin) != 1 || cudaMalloc(&data, sizeof values)) return 1;
  const lite::Domain domain(key, lite::Mode::xts, 4096);
  const auto address = reinterpret_cast<std::uintptr_t>(data);
  lite::transform<lite::Direction::encrypt>(domain, address, values, values, sizeof values);
  cudaMemcpy(data, values, sizeof values, cudaMemcpyHostToDevice);
  twice<<<1, 32>>>(lite::DeviceDomain(domain), data, 4);
  if (cudaMemcpy(values, data, sizeof values, cudaMemcpyDeviceToHost)) return 1;
  lite::transform<lite::Direction::decrypt>(domain, address, values, values, sizeof values);
  std::printf("%g %g %g %g\n", values[0], values[1], values[2], values[3]);
}
