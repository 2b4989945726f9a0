#include "lane.cuh"

namespace cipherbench::cuhelib {

using cuda::check;

Lane::Lane(const Ring& ring, const cuda::Transforms& transforms)
    : device_(std::make_shared<cuda::Device>(/*overlap_launches=*/false)),
      transforms_(transforms.on(device_)) {
  for (auto& storage : scratch_) {
    storage = std::make_shared<cuda::DeviceStorage>(device_, /*limbs=*/2, ring.limb_size());
  }
}

void Lane::reserve(std::size_t words) {
  if (words <= words_) return;
  void* pinned = nullptr;
  check(cudaMallocHost(&pinned, words * sizeof(u64)), "allocating pinned memory");
  host_.reset(static_cast<u64*>(pinned));
  card_ = {device_, words};
  words_ = words;
}

void Lane::copy(u64* to, const u64* from, std::size_t words, cudaMemcpyKind kind) const {
  check(cudaMemcpyAsync(to, from, words * sizeof(u64), kind, device_->stream()),
        "copying between the host and the GPU");
}

void Lane::upload(std::size_t first, std::size_t words) const {
  copy(card() + first, host() + first, words, cudaMemcpyHostToDevice);
}

void Lane::download(std::size_t words) const {
  copy(host(), card(), words, cudaMemcpyDeviceToHost);
  device_->synchronize();
}

const cuda::FftPlan& Lane::plan(int length) {
  return plans_.try_emplace(length, length, device_->stream()).first->second;
}

void LanePool::Return::operator()(Lane* lane) const {
  const std::scoped_lock lock(pool->turn_);
  pool->idle_.push_back(lane);
}

LanePool::Loan LanePool::borrow() {
  const std::scoped_lock lock(turn_);
  if (idle_.empty()) {
    idle_.push_back(lanes_.emplace_back(std::make_unique<Lane>(ring_, transforms_)).get());
  }
  Loan loan(idle_.back(), {this});
  idle_.pop_back();
  return loan;
}

std::map<std::string, double> LanePool::statistics() const {
  std::map<std::string, double> sums;
  for (const auto& lane : lanes_) {
    const std::map<std::string, double> own = lane->device().statistics();
    for (const char* name : {"launches", "peak_device_bytes"}) sums[name] += own.at(name);
  }
  return sums;
}

}  // namespace cipherbench::cuhelib
