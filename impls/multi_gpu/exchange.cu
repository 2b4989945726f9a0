#include <new>

#include "bfv32_words.cuh"
#include "exchange.cuh"

namespace cipherbench::multi_gpu {
namespace {

using bfv32::Four;
using cuda::check;
using partitions::Place;
using partitions::Segment;
using partitions::Shares;
using Copy = Exchange::Copy;

constexpr unsigned kThreads = 256;
constexpr std::size_t kMostRows = 65535;

__global__ void __launch_bounds__(kThreads) copy_kernel(const __grid_constant__ Copy copy) {
  const std::size_t offset = (blockIdx.x * kThreads + threadIdx.x) * sizeof(Four);
  if (offset >= copy.size) return;
  for (std::size_t strip = blockIdx.y; strip < copy.count; strip += gridDim.y) {
    *reinterpret_cast<Four*>(copy.to.data + strip * copy.to.pitch + offset) =
        *reinterpret_cast<const Four*>(copy.from.data + strip * copy.from.pitch + offset);
  }
}

/// By the multiprocessors, whose accesses make unified memory migrate.
void launch_copy(const cuda::Device& device, cudaStream_t stream, const Copy& copy) {
  const dim3 blocks((copy.size / sizeof(Four) + kThreads - 1) / kThreads,
                    std::min(copy.count, kMostRows));
  const cudaLaunchConfig_t config{blocks, dim3(kThreads), 0, stream, nullptr, 0};
  const cuda::OnGpu current(device.ordinal());
  check(cudaLaunchKernelEx(&config, copy_kernel, copy), "launching a copy");
}

void host_copy(const cuda::Device& device, cudaStream_t stream, const Copy& c) {
  const cuda::OnGpu current(device.ordinal());
  check(cudaMemcpy2DAsync(c.to.data, c.to.pitch, c.from.data, c.from.pitch, c.size, c.count,
                          cudaMemcpyDefault, stream),
        "copying through the host");
}

Exchange::Strips strips_at(const Shares& shares, const Place& place, int prime) {
  const bfv32::View view(partitions::share_of(shares, place.partition));
  return {reinterpret_cast<char*>(view.limb(0, prime) + place.position),
          place.pitch * view.step * sizeof(u32)};
}

}  // namespace

Exchange::Exchange(std::vector<std::shared_ptr<cuda::Device>> devices, Way way, bool strided)
    : devices_(std::move(devices)), way_(way), strided_(strided) {
  for (const auto& own : devices_) {
    const cuda::OnGpu current(own->ordinal());
    for (const auto& other : devices_) {
      Lane& lane = lanes_.emplace_back(Lane{own.get(), own->stream(), nullptr});
      check(cudaEventCreateWithFlags(&lane.event, cudaEventDisableTiming), "creating an event");
      if (other == own) continue;
      check(cudaStreamCreateWithFlags(&lane.stream, cudaStreamNonBlocking), "creating a stream");
      if (way == Way::peer) own->open_to(other->ordinal());
    }
  }
}

// Errors are ignored: at exit the runtime may be gone already.
Exchange::~Exchange() {
  release();
  for (const Lane& lane : lanes_) {
    cudaEventDestroy(lane.event);
    if (lane.stream != lane.device->stream()) cudaStreamDestroy(lane.stream);
  }
}

void Exchange::release() noexcept {
  for (const Lane& lane : lanes_) cudaStreamSynchronize(lane.stream);
  if (way_ == Way::pinned) cudaFreeHost(staging_);
  if (way_ == Way::pageable) std::free(staging_);
  if (way_ == Way::unified) cudaFree(staging_);
  staging_ = nullptr;
  staging_bytes_ = 0;
}

void Exchange::reserve(std::size_t bytes) {
  if (way_ == Way::peer || bytes <= staging_bytes_) return;
  if (bytes > kMostStagedBytes) throw std::bad_alloc();
  release();
  void* data = way_ == Way::pageable ? std::malloc(bytes) : nullptr;
  if (way_ == Way::pinned) check(cudaHostAlloc(&data, bytes, cudaHostAllocPortable), "pinning");
  if (way_ == Way::unified) check(cudaMallocManaged(&data, bytes), "allocating unified memory");
  if (data == nullptr) throw std::bad_alloc();
  staging_ = static_cast<char*>(data);
  staging_bytes_ = bytes;
}

void Exchange::follow(const Lane& waiting, const Lane& ahead) {
  check(cudaEventRecord(ahead.event, ahead.stream), "recording an event");
  check(cudaStreamWaitEvent(waiting.stream, ahead.event), "waiting for another stream");
}

void Exchange::join(bool from_own) const {
  const Lane& hub = lanes_[0];
  const auto is_own = [](const Lane& lane) { return lane.stream == lane.device->stream(); };
  for (const Lane& lane : std::span(lanes_).subspan(1)) {
    if (is_own(lane) == from_own) follow(hub, lane);
  }
  check(cudaEventRecord(hub.event, hub.stream), "recording an event");
  for (const Lane& lane : std::span(lanes_).subspan(1)) {
    if (is_own(lane) == from_own) continue;
    check(cudaStreamWaitEvent(lane.stream, hub.event), "waiting for another stream");
  }
}

void Exchange::run(const Shares& out, const Shares& x, std::span<const Segment> segments,
                   const Compute& compute) {
  const std::size_t count = devices_.size();
  std::vector<std::vector<Copy>> routes(count * count);  // Indexed [source][target].
  std::size_t sent = 0;
  for (const auto& [prime, from, to, size, strips] : segments) {
    Copy copy{strips_at(out, to, prime), strips_at(x, from, prime), size * sizeof(u32),
              strided_ ? strips : 1};
    if (from.partition != to.partition) sent += copy.size * strips;
    for (std::size_t done = 0; done < strips; done += copy.count) {
      routes[from.partition * count + to.partition].push_back(copy);
      copy.to.data += copy.to.pitch;
      copy.from.data += copy.from.pitch;
    }
  }
  reserve(sent);

  // Calls step(source's lane, target's lane, copy, its place in the staging memory).
  const auto each_sent = [&](const auto& step) {
    for (std::size_t route = 0, offset = 0; route < routes.size(); ++route) {
      const std::size_t from = route / count, to = route % count;
      for (const Copy& copy : from != to ? routes[route] : std::span<const Copy>()) {
        step(lane(from, to), lane(to, from), copy, offset);
        offset += copy.size * copy.count;
      }
    }
  };

  join(/*from_own=*/true);
  for (std::size_t i = 0; i < count; ++i) {
    compute(static_cast<int>(i), [&] {
      for (const Copy& copy : routes[i * count + i]) {
        launch_copy(*devices_[i], devices_[i]->stream(), copy);
      }
    });
  }
  if (way_ == Way::peer) {
    each_sent([](const Lane& source, const Lane& target, const Copy& c, std::size_t /*offset*/) {
      cudaMemcpy3DPeerParms copy{};
      copy.srcPtr = {c.from.data, c.from.pitch, c.from.pitch, c.count};
      copy.dstPtr = {c.to.data, c.to.pitch, c.to.pitch, c.count};
      copy.srcDevice = source.device->ordinal();
      copy.dstDevice = target.device->ordinal();
      copy.extent = {c.size, c.count, 1};
      const cuda::OnGpu current(source.device->ordinal());
      check(cudaMemcpy3DPeerAsync(&copy, source.stream), "copying to another GPU");
    });
  } else {
    const auto move = way_ == Way::unified ? launch_copy : host_copy;
    each_sent([&](const Lane& source, const Lane& /*target*/, const Copy& c, std::size_t offset) {
      move(*source.device, source.stream, {{staging_ + offset, c.size}, c.from, c.size, c.count});
    });
    for (std::size_t route = 0; route < routes.size(); ++route) {
      const Lane& source = lanes_[route];
      if (route / count == route % count) continue;
      // The host itself reads pageable memory, when the copy is queued.
      if (way_ == Way::pageable) check(cudaStreamSynchronize(source.stream), "waiting for a copy");
      follow(lane(route % count, route / count), source);
    }
    each_sent([&](const Lane& /*source*/, const Lane& target, const Copy& c, std::size_t offset) {
      move(*target.device, target.stream, {c.to, {staging_ + offset, c.size}, c.size, c.count});
    });
  }
  join(/*from_own=*/false);
}

}  // namespace cipherbench::multi_gpu
