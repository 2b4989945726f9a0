// The paper's four ways to copy between partitions, over its pool of streams.
#pragma once

#include <functional>

#include "cipherbench/cuda/device.cuh"
#include "layout.hpp"
#include "storage.hpp"

namespace cipherbench::multi_gpu {

class Exchange {
 public:
  enum class Way : std::uint8_t { peer, pinned, pageable, unified };
  /// The most that one exchange sends by any way but `peer`.
  static constexpr std::size_t kMostStagedBytes = std::size_t{256} << 20;

  /// Queues a partition's work on its own stream.
  using Compute = std::function<void(int, const std::function<void()>&)>;

  /// There is a device for each partition. Unless `strided`, each strip is a copy of its own.
  Exchange(std::vector<std::shared_ptr<cuda::Device>> devices, Way way, bool strided);
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange();

  /// The copies start after all work of all partitions, and their later work waits for them. Those
  /// within one partition are its own work. Throws std::bad_alloc past kMostStagedBytes.
  void run(const partitions::Shares& out, const partitions::Shares& x,
           std::span<const partitions::Segment> segments, const Compute& compute);

  /// Strips in memory. Lengths are in bytes.
  struct Strips {
    char* data;
    std::size_t pitch;
  };
  struct Copy {
    Strips to, from;
    std::size_t size, count;
  };

 private:
  /// A stream, and an event of its device.
  struct Lane {
    cuda::Device* device;
    cudaStream_t stream;
    cudaEvent_t event;
  };

  /// The stream that partition `own` keeps for its copies to and from `other`.
  const Lane& lane(std::size_t own, std::size_t other) const {
    return lanes_[own * devices_.size() + other];
  }
  static void follow(const Lane& waiting, const Lane& ahead);
  /// The pool's streams wait for all of the partitions' own, or the other way round.
  void join(bool from_own) const;
  void reserve(std::size_t bytes);
  void release() noexcept;

  std::vector<std::shared_ptr<cuda::Device>> devices_;
  Way way_;
  bool strided_;
  std::vector<Lane> lanes_;  ///< A partition's lane to itself is its own stream.
  char* staging_ = nullptr;
  std::size_t staging_bytes_ = 0;
};

}  // namespace cipherbench::multi_gpu
