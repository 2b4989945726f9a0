// cipherbench._offloader: cuhelib's steps on NumPy's arrays, for testing them without HElib.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/unique_ptr.h>
#include <nanobind/stl/vector.h>

#include "loader.hpp"

namespace nb = nanobind;
using namespace cipherbench;
using namespace cipherbench::cuhelib;

namespace {

template <class T, int Dimensions>
using Array = nb::ndarray<T, nb::ndim<Dimensions>, nb::c_contig, nb::device::cpu>;

template <class T>
std::span<T> span_of(const Array<T, 1>& values) {
  return {values.data(), values.size()};
}

template <class Word>
Matrices<Word> matrices_of(const Offloader& offloader, const Basis& primes,
                           const Array<Word, 2>& rows) {
  require(rows.shape(1) == offloader.degree(), "a row has a value for each unit");
  Matrices<Word> found{primes, {}};
  for (std::size_t row = 0; row < rows.shape(0); ++row) found.rows.push_back(&rows(row, 0));
  return found;
}

void in_turn(int count, const std::function<void(int)>& task) {
  for (int i = 0; i < count; ++i) task(i);
}

}  // namespace

// Each step writes to its first array. Matrices have a line for each polynomial and prime.
NB_MODULE(_offloader, m) {
  const nb::class_<ResidentKey> key(m, "ResidentKey");
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::class_<Offloader>(m, "Offloader")
      .def(
          "forward",
          [](Offloader& self, int prime, const Array<u64, 1>& row, const Array<const u64, 1>& x) {
            self.forward(prime, span_of(row), span_of(x));
          },
          released)
      .def(
          "inverse",
          [](Offloader& self, int prime, const Array<u64, 1>& x, const Array<const u64, 1>& row) {
            self.inverse(prime, span_of(x), span_of(row));
          },
          released)
      .def(
          "dft",
          [](Offloader& self, const Array<Complex, 1>& out, const Array<const Complex, 1>& x) {
            self.dft(span_of(out), span_of(x));
          },
          released)
      .def(
          "combine",
          [](Offloader& self, Operator op, const Basis& primes, const Array<u64, 2>& a,
             const Array<const u64, 2>& b) {
            self.combine(op, matrices_of(self, primes, a), matrices_of(self, primes, b), in_turn);
          },
          released)
      .def(
          "keep",
          [](Offloader& self, const Basis& primes, const Array<const u64, 2>& rows) {
            return self.keep(matrices_of(self, primes, rows));
          },
          nb::keep_alive<0, 1>())
      .def(
          "key_product",
          [](Offloader& self, const Basis& primes, const Array<u64, 2>& sums,
             const Array<const u64, 2>& digits, const ResidentKey& key) {
            self.key_product(matrices_of(self, primes, sums), matrices_of(self, primes, digits),
                             key, in_turn);
          },
          released)
      .def("statistics", &Offloader::statistics);
  m.def("load",
        [](const std::string& library, u32 order, std::vector<u64> primes, std::vector<u64> roots,
           std::map<std::string, std::string> options, int threads) {
          return load_offloader(library, {order, std::move(primes), std::move(roots)},
                                {threads, std::move(options)});
        });
}
