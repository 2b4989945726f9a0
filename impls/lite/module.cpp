// The Python face of the host's encryption domain, and of a library of kernels: cipherbench._lite.
#include <dlfcn.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "lite/host.hpp"
#include "lite_kernels/runner.hpp"

namespace nb = nanobind;

namespace lite {
namespace {

template <class T>
using Bytes = nb::ndarray<T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

std::size_t common_size(const Bytes<const std::uint8_t>& from, const Bytes<std::uint8_t>& to) {
  detail::require(from.size() == to.size(), "out's length", to.size(), "the data's, in bytes");
  return from.size();
}

/// A domain with its own copy of the page table, and its method.
class Owner {
 public:
  Owner(const Bytes<const std::uint8_t>& key, Mode mode, std::uint64_t unit_bytes,
        std::uint64_t first, std::uint64_t page_bytes, std::vector<std::uint64_t> pages,
        Instructions instructions, int threads)
      : pages_(std::move(pages)),
        domain_({key.data(), key.size()}, mode, unit_bytes, {first, page_bytes, pages_}),
        method_{instructions, threads} {}
  Owner(const Owner&) = delete;

  const Domain& domain() const { return domain_; }

  template <Direction D>
  void run(std::uint64_t address, const Bytes<const std::uint8_t>& from,
           const Bytes<std::uint8_t>& to) const {
    const nb::gil_scoped_release released;
    transform<D>(domain_, address, from.data(), to.data(), common_size(from, to), method_);
  }

  void cross(const Owner& target, std::uint64_t target_address, std::uint64_t address,
             const Bytes<const std::uint8_t>& from, const Bytes<std::uint8_t>& to) const {
    const nb::gil_scoped_release released;
    reencrypt(domain_, address, target.domain_, target_address, from.data(), to.data(),
              common_size(from, to), method_);
  }

 private:
  std::vector<std::uint64_t> pages_;
  Domain domain_;
  Method method_;
};

lite_kernels::Runner* load_runner(const std::string& library, std::uint64_t arena_bytes) {
  // Never closed: the runner's code lies in it.
  void* const handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* const make = handle != nullptr ? dlsym(handle, "cipherbench_make_runner") : nullptr;
  if (make == nullptr) {
    throw lite_kernels::Unavailable(library + " is no library of LITE's kernels: " + dlerror());
  }
  return reinterpret_cast<lite_kernels::RunnerFactory>(make)(arena_bytes);
}

void bind_runner(const nb::module_& module) {
  using lite_kernels::Request;
  using lite_kernels::Runner;
  const nb::exception<lite_kernels::Unavailable> unavailable(module, "Unavailable");
  nb::class_<Runner>(module, "Runner")
      .def(nb::new_(&load_runner))
      .def_prop_ro("address", &Runner::address)
      .def("upload",
           [](Runner& self, std::uint64_t offset, const Bytes<const std::uint8_t>& from) {
             self.upload(offset, {from.data(), from.size()});
           })
      .def("download",
           [](Runner& self, std::uint64_t offset, const Bytes<std::uint8_t>& to) {
             self.download(offset, {to.data(), to.size()});
           })
      .def(
          "prepare",
          [](Runner& self, const std::string& benchmark, const decltype(Request::arrays)& arrays,
             const decltype(Request::sizes)& sizes, const decltype(Request::options)& options,
             const Owner& owner) {
            self.prepare({benchmark, arrays, sizes, options}, owner.domain());
          },
          nb::keep_alive<1, 6>())
      .def("fill", &Runner::fill)
      .def("launch", &Runner::launch)
      .def("launch_in_range", &Runner::launch_in_range)
      .def("count", &Runner::count)
      .def("statistics", &Runner::statistics)
      .def("reencrypt",
           [](Runner& self, std::uint64_t offset, std::uint64_t bytes, const Owner& other,
              bool inward) { self.reencrypt(offset, bytes, other.domain(), inward); })
      .def("mark", &Runner::mark)
      .def("intervals", &Runner::intervals);
}

}  // namespace
}  // namespace lite

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro chooses the signature.
NB_MODULE(_lite, module) {
  using namespace lite;
  nb::enum_<Mode>(module, "Mode")
      .value("ecb", Mode::ecb)
      .value("xe", Mode::xe)
      .value("xex", Mode::xex)
      .value("xts", Mode::xts);
  nb::enum_<Instructions>(module, "Instructions")
      .value("portable", Instructions::portable)
      .value("aesni", Instructions::aesni)
      .value("vaes", Instructions::vaes);
  module.def("best_instructions", best_instructions);
  module.attr("MAX_THREADS") = kMaxThreads;
  nb::class_<Owner>(module, "Domain")
      .def(nb::init<const Bytes<const std::uint8_t>&, Mode, std::uint64_t, std::uint64_t,
                    std::uint64_t, std::vector<std::uint64_t>, Instructions, int>())
      .def("encrypt", &Owner::run<Direction::encrypt>)
      .def("decrypt", &Owner::run<Direction::decrypt>)
      .def("reencrypt", &Owner::cross);
  bind_runner(module);
}
