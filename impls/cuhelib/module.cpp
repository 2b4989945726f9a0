// cipherbench._cuhelib: the binding to HElib, with our wrappers linked in.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "library.hpp"
#include "route.hpp"

namespace nb = nanobind;
using namespace nb::literals;
using namespace cipherbench;
using namespace cipherbench::cuhelib;

NB_MODULE(_cuhelib, m) {
  adapter::bind(m);
  const nb::exception<Unavailable> unavailable(m, "Unavailable", PyExc_RuntimeError);
  nb::class_<Route>(m, "Route")
      .def(
          "__init__",
          [](Route* self, const adapter::Library& library, const std::string& path,
             std::map<std::string, std::string> options, int threads) {
            new (self) Route(library.keys(), path, {threads, std::move(options)});
          },
          "library"_a, "path"_a, "options"_a, "threads"_a, nb::keep_alive<1, 2>())
      .def("check_wrappers", &Route::check_wrappers)
      .def("upload_keys", &Route::upload_keys)
      .def("calls", &Route::calls)
      .def("statistics", [](const Route& self) { return self.offloader().statistics(); })
      .def("begin_range",
           [](const Route& self, const char* name) { self.offloader().begin_range(name); })
      .def("end_range", [](const Route& self) { self.offloader().end_range(); });
}
