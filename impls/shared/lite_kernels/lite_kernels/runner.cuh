// The Runner of one policy.
#pragma once

#include <nvtx3/nvToolsExt.h>

#include "lite_kernels/launch.cuh"

namespace lite_kernels {

/// Its counted runs use the policy `Counting`.
template <class M, class Counting = M>
class PolicyRunner : public Runner {
 public:
  explicit PolicyRunner(std::uint64_t bytes) {
    attribute(cudaDevAttrMultiProcessorCount);  // Says so if there is no card.
    memory_ = zeroed<char>(bytes + lite::kMaxUnitBytes);
    counts_ = zeroed<unsigned long long>(kCounts);
    const auto start = reinterpret_cast<std::uintptr_t>(memory_.get());
    context_.arena = reinterpret_cast<Block*>(memory_.get() + -start % lite::kMaxUnitBytes);
    context_.blocks = bytes / sizeof(Block);
    context_.counts = counts_.get();
  }

  std::uint64_t address() const override {
    return reinterpret_cast<std::uintptr_t>(context_.arena);
  }

  void upload(std::uint64_t offset, std::span<const std::uint8_t> bytes) override {
    copy(part(offset, bytes.size()), bytes.data(), bytes.size(), cudaMemcpyHostToDevice);
  }

  void download(std::uint64_t offset, std::span<std::uint8_t> bytes) override {
    copy(bytes.data(), part(offset, bytes.size()), bytes.size(), cudaMemcpyDeviceToHost);
  }

  void fill(std::uint64_t offset, std::uint64_t bytes, std::uint8_t value) override {
    check(cudaMemsetAsync(part(offset, bytes), value, bytes, nullptr), "filling device memory");
  }

  void prepare(const Request& request, const lite::Domain& domain) override {
    plan_ = plan<M>(request, context_.arena);
    enter(request, domain, plan_.needs_locks);
  }

  void launch() override { plan_.launch(context_); }

  void launch_in_range(const std::string& name) override {
    nvtxRangePushA(name.c_str());
    launch();
    nvtxRangePop();
  }

  Figures count() override {
    const BenchmarkLaunch counting = plan<Counting>(request_, context_.arena);
    if (counting.counted[0] == nullptr) return {};
    unsigned long long counts[kCounts] = {};
    copy(counts_.get(), counts, sizeof counts, cudaMemcpyHostToDevice);
    const auto evictor = zeroed<char>(4LL * attribute(cudaDevAttrL2CacheSize));
    counting.launch(context_);
    copy(counts, counts_.get(), sizeof counts, cudaMemcpyDeviceToHost);
    Figures found;
    for (int i = 0; i < kCounts && counting.counted[i] != nullptr; ++i) {
      found[counting.counted[i]] = static_cast<double>(counts[i]);
    }
    return found;
  }

  Figures statistics() const override {
    Figures found = plan_.shape;
    found["locks"] = has_locks();
    return found;
  }

  void reencrypt(std::uint64_t, std::uint64_t, const lite::Domain&, bool) override {
    throw Unavailable("this variant does not re-encrypt");
  }

  void mark() override { marks_.add(); }
  std::vector<double> intervals() override { return marks_.intervals(); }

 protected:
  /// Takes a request and its domain, for kernels that may need locks in place of wide atomics.
  void enter(const Request& request, const lite::Domain& domain, bool needs_locks) {
    request_ = request;
    domain.check_range(address(), context_.blocks * sizeof(Block));
    const auto pages = domain.pages().addresses;
    pages_ = pages.empty() ? nullptr : zeroed<std::uint64_t>(pages.size());
    if (pages_) copy(pages_.get(), pages.data(), pages.size_bytes(), cudaMemcpyHostToDevice);
    const auto atomics = request.options.find("atomics");
    const bool asked = atomics != request.options.end() && atomics->second == "lock";
    locks_ = asked || needs_locks ? zeroed<unsigned>(lite::kLocks) : nullptr;
    context_.domain = lite::DeviceDomain(domain, pages_.get(), locks_.get());
  }

  bool has_locks() const { return locks_ != nullptr; }

  Block* part(std::uint64_t offset, std::uint64_t bytes) const {
    const bool fits =
        offset % sizeof(Block) == 0 && offset + bytes <= context_.blocks * sizeof(Block);
    if (!fits) throw std::invalid_argument("the bytes must start at a block, and lie in the arena");
    return context_.arena + offset / sizeof(Block);
  }

  Request request_;
  Context context_{};

 private:
  Allocation<char> memory_;
  Allocation<unsigned long long> counts_;
  Allocation<std::uint64_t> pages_;
  Allocation<unsigned> locks_;
  BenchmarkLaunch plan_;
  Marks marks_;
};

}  // namespace lite_kernels

#define CIPHERBENCH_RUNNER(...)                                                                    \
  extern "C" __attribute__((visibility("default"))) lite_kernels::Runner* cipherbench_make_runner( \
      std::uint64_t arena_bytes) {                                                                 \
    return new __VA_ARGS__(arena_bytes);                                                           \
  }
