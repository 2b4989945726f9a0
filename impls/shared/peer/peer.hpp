// Gives Python one GPU library's operations, and a clock on that library's stream.
// `Library` in cipherbench/measure/peers/library.py says what each method must do.
#pragma once

#include <cuda_runtime_api.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "peer_build.hpp"

// Like nanobind's own names, these stay within their module.
#pragma GCC visibility push(hidden)
namespace cipherbench::peer {

namespace nb = nanobind;

inline void require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// The fields of a Python `Setup`. An adapter reads any others from `fields`.
struct Setup {
  explicit Setup(nb::handle given) : fields(given) {}

  template <class T>
  T get(const char* name) const {
    return nb::cast<T>(fields.attr(name));
  }

  nb::handle fields;
  std::string scheme = get<std::string>("scheme");
  int degree = get<int>("degree");
  std::uint64_t plain_modulus = get<std::uint64_t>("plain_modulus");
  std::vector<std::uint64_t> chain = get<std::vector<std::uint64_t>>("chain");
  std::vector<std::uint64_t> special = get<std::vector<std::uint64_t>>("special");
  int limbs = get<int>("limbs");
  double scale = get<double>("scale");
  int steps = get<int>("steps");
  bool bootstraps = get<bool>("bootstraps");
};

/// All that is taken on the card. It is the peak for a library whose pool gives nothing back.
inline std::size_t bytes_in_use() {
  std::size_t available = 0, total = 0;
  require(cudaMemGetInfo(&available, &total));
  return total - available;
}

/// A library with the kit's `Clock`.
template <class Library>
class Timed : public Library {
 public:
  explicit Timed(nb::handle setup) : Library(Setup(setup)) {}

  void mark() {
    if (marked_ == events_.size()) require(cudaEventCreate(&events_.emplace_back()));
    require(cudaEventRecord(events_[marked_++], Library::stream()));
  }

  std::vector<double> intervals() {
    require(cudaDeviceSynchronize());
    std::vector<double> seconds;
    for (std::size_t i = 1; i < marked_; ++i) {
      float ms = 0;
      require(cudaEventElapsedTime(&ms, events_[i - 1], events_[i]));
      seconds.push_back(ms / 1e3);
    }
    marked_ = 0;
    return seconds;
  }

 private:
  std::vector<cudaEvent_t> events_;
  std::size_t marked_ = 0;
};

/// Lets Python hold a value. Two classes of one module may have a type in common.
template <class T>
void hold(nb::handle scope, const char* name) {
  if (!nb::type<T>().is_valid()) nb::class_<T>(scope, name);
}

/// What holds a library's memory must go before that library.
using FromItsPool = nb::keep_alive<0, 1>;

/// A library's `Message` is its own vector of slots on the host, each laid out as a `Slot`.
template <class Library>
nb::class_<Timed<Library>> bind(nb::module_& module, const char* name) {
  using Slot = typename Library::Slot;
  using Message = typename Library::Message;
  using Self = Timed<Library>;
  static_assert(sizeof(Slot) == sizeof(typename Message::value_type));
  struct Slots {  // Or nanobind would turn a std::vector into a list.
    Message values;
  };

  module.attr("version") = kPeerVersion;
  module.attr("build_type") = kPeerBuildType;
  module.attr("compiler") = kPeerCompiler;
  module.attr("flags") = kPeerFlags;
  nb::class_<Self> library(module, name);
  hold<Slots>(library, "Message");
  hold<typename Library::Keys>(library, "Keys");
  hold<typename Library::Plain>(library, "Plain");
  hold<typename Library::Cipher>(library, "Cipher");

  auto message = [](Self&, const nb::ndarray<const Slot, nb::ndim<1>, nb::c_contig>& row) {
    Slots slots{Message(row.size())};
    std::memcpy(static_cast<void*>(slots.values.data()), row.data(), row.nbytes());
    return slots;
  };
  auto values = [](Self&, Slots& slots) {
    require(cudaDeviceSynchronize());
    return nb::ndarray<nb::numpy, Slot>(slots.values.data(), {slots.values.size()}).cast();
  };
  auto encode = [](Self& self, Slots& slots) { return self.encode(slots.values); };
  auto decrypt = [](Self& self, typename Library::Cipher& x) { return Slots{self.decrypt(x)}; };
  return library.def(nb::init<nb::handle>())
      .def("mark", &Self::mark)
      .def("intervals", &Self::intervals)
      .def("peak_bytes", &Library::peak_bytes)
      .def("message", message, FromItsPool())
      .def("values", values)
      .def("new_keys", &Library::new_keys, FromItsPool())
      .def("use", &Library::use)
      .def("encode", encode, FromItsPool())
      .def("lowered", &Library::lowered, FromItsPool())
      .def("encrypt", &Library::encrypt, FromItsPool())
      .def("decrypt", decrypt, FromItsPool())
      .def("copy", &Library::copy, FromItsPool())
      .def("limbs", &Library::limbs)
      .def("hadd", &Library::hadd, FromItsPool())
      .def("padd", &Library::padd, FromItsPool())
      .def("pmult", &Library::pmult, FromItsPool())
      .def("hmult", &Library::hmult, FromItsPool())
      .def("hrotate", &Library::hrotate, FromItsPool());
}

}  // namespace cipherbench::peer
#pragma GCC visibility pop
