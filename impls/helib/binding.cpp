#include <NTL/BasicThreadPool.h>
#include <helib/log.h>
#include <helib/version.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include <sstream>

#include "library.hpp"

namespace cipherbench::adapter {

namespace nb = nanobind;
using namespace nb::literals;

void bind(nb::module_& m) {
  helib::helog.setLogToStderr();
  m.attr("version") = std::string(helib::version::libString());
  m.def("set_threads", &NTL::SetNumThreads);
  m.def("reset_timers", helib::resetAllTimers);
  m.def("timers", [] {
    std::ostringstream text;
    helib::printAllTimers(text);
    return text.str();
  });

  const nb::class_<Constant> constant(m, "Constant");

  nb::class_<Library>(m, "Library")
      .def(nb::init<long, long, long, long, long>(), "m"_a, "p"_a, "bits"_a, "digits"_a, "r"_a = 1)
      .def("with_new_keys", &Library::with_new_keys)
      .def("add_galois_key", &Library::add_galois_key)
      .def("constant", &Library::constant)
      .def("encrypt", &Library::encrypt)
      .def("decrypt", &Library::decrypt)
      .def_prop_ro("log_q", &Library::log_q)
      .def_prop_ro("log_pq", &Library::log_pq)
      .def_prop_ro("limbs", &Library::limbs)
      .def_prop_ro("key_limbs", &Library::key_limbs)
      .def_prop_ro("digits", &Library::digits)
      .def_prop_ro("security", &Library::security);

  // Without the GIL, so that the threads of digits and of a fork run side by side.
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::class_<Ctxt>(m, "Ctxt")
      .def(
          "copy", [](const Ctxt& x) { return x; }, released)
      .def("add", &Ctxt::addCtxt, released)
      .def(
          "scale", [](Ctxt& x, long factor) { x.multByConstant(factor); }, released)
      .def(
          "add_integer", [](Ctxt& x, long constant) { x.addConstant(constant); }, released)
      .def(
          "add_constant", [](Ctxt& x, Constant& c) { x.addConstant(*c.covering(x), c.size()); },
          released)
      .def(
          "multiply_constant",
          [](Ctxt& x, Constant& c) { x.multByConstant(*c.covering(x), c.size()); }, released)
      .def(
          "tensor", [](Ctxt& x, const Ctxt& y) { x.multLowLvl(y); }, released)
      .def(
          "relinearise", [](Ctxt& x) { x.reLinearize(); }, released)
      .def("automorphism", &Ctxt::smartAutomorph, released)
      .def(
          "settle", [](Ctxt& x) { x.bringToSet(x.naturalPrimeSet()); }, released)
      .def_prop_ro("limbs", [](const Ctxt& x) { return x.getPrimeSet().card(); })
      .def_prop_ro("capacity", &Ctxt::capacity)
      .def_prop_ro("is_correct", &Ctxt::isCorrect);
}

}  // namespace cipherbench::adapter
